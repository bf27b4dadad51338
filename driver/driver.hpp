// Submits instructions to a device. Nothing here reads or writes a tensor on the host.
#pragma once

#include <cstddef>
#include <cstdint>

#include "nnpa/driver/tiled_tensor.hpp"
#include "nnpa/firmware/isa/device.hpp"
#include "nnpa/firmware/isa/instruction.hpp"

namespace nnpa::driver {

enum class RnnCell : std::uint8_t { lstm, gru };
enum class RnnDirection : std::uint8_t { forward, backward, bidirectional };

/// A recurrent layer of t steps, batch b, f features, s units, g gates and d directions. Gates are in
/// the device's order (LSTM: forget, input, cell, output; GRU: update, reset, hidden), each padded to
/// P = 64 * ceil(s / 64) columns with zeros.
struct RnnCall {
  RnnCell cell{};
  RnnDirection direction{};
  isa::TensorView input;           ///< (t, 1, b, f)
  isa::TensorView h0, c0;          ///< (d, 1, b, s); c0 for LSTM only
  isa::TensorView weights;         ///< (d, 1, f, g P)
  isa::TensorView biases;          ///< (d, 1, 1, g P)
  isa::TensorView hidden_weights;  ///< (d, 1, s, g P)
  isa::TensorView hidden_biases;   ///< (d, 1, 1, g P)
  isa::TensorView hn;              ///< (t or 1, 1, b, s), or (t or 1, 1, b, 2 P) when bidirectional
  isa::TensorView cf;              ///< As hn with E4 = 1; LSTM only
  std::byte* work_area = nullptr;  ///< rnn_work_bytes, page aligned
};

/// Reads only the call's cell, direction and dimensions.
std::uint64_t rnn_work_bytes(const RnnCall& call);

/// What an int8 matmul needs besides its operands. Scales are reciprocal, and are rounded to cells.
struct Quantization {
  float rec_scale_a = 1, rec_scale_b = 1, rec_scale_y = 1;
  /// For a 16-bit A, which the device quantizes on the fly.
  float offset_a = 0;
  std::int8_t clip_min = -128, clip_max = 127;
};

struct MatmulCall {
  isa::TensorView a, b, c, output;
  isa::MatmulOp op = isa::MatmulOp::add;
  bool transpose_a = false, transpose_b = false;
};

/// The instruction that Driver::matmul submits.
isa::Instruction matmul_instruction(const MatmulCall& call);

class Driver {
 public:
  /// Queries the device, which must outlive the driver.
  explicit Driver(isa::Device& device);

  const isa::QueryBlock& capabilities() const { return capabilities_; }
  const isa::Extensions& extensions() const { return extensions_; }
  /// A scalar parameter in the device's cell format.
  std::uint16_t cell(float value) const { return isa::encode_cell(extensions_.cell_format, value); }

  /// Repeats the instruction until it is no longer partial. Supplies a save area if it needs one and has
  /// none.
  isa::Completion submit(const isa::Instruction& instruction);

  /// The instruction that quantized_matmul submits.
  isa::Instruction quantized_matmul_instruction(const MatmulCall& call,
                                                const Quantization& quantization) const;

  /// These pick the plain or a broadcast function from the operands' E4.
  isa::Completion matmul(const MatmulCall& call);
  isa::Completion quantized_matmul(const MatmulCall& call, const Quantization& quantization);

  /// Stops at the first instruction that is rejected or violates the range.
  isa::Completion rnn(const RnnCall& call);

 private:
  isa::Device* device_;
  isa::QueryBlock capabilities_;
  isa::Extensions extensions_;
  TiledTensor save_area_;
};

}  // namespace nnpa::driver
