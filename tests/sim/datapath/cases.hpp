// Random instructions with their tensors, and what a plain reading of each function says they give.
#pragma once

#include <array>
#include <cstdint>
#include <functional>
#include <vector>

#include "nnpa/sim/datapath/datapath.hpp"
#include "sim/kernels/support.hpp"

namespace nnpa::datapath {

using kernels::Index;
using kernels::Random;

struct Position {
  Index e4 = 0, e3 = 0, e2 = 0, e1 = 0;
};

void for_each_position(isa::Dims dims, const std::function<void(Position)>& visit);

/// Every tensor function.
std::vector<isa::Function> tensor_functions();

class Case {
 public:
  /// The seed also picks the cell format. Padding, and the outputs, start full of non-numbers.
  Case(isa::Function function, int seed);
  Case(const Case&) = delete;

  isa::Instruction instruction;
  isa::Extensions extensions;

  double read(const isa::TensorView& tensor, Position at) const;
  void write(const isa::TensorView& tensor, Position at, float value) const;
  double input(int index, Position at) const { return read(instruction.inputs[index], at); }
  double scalar(std::uint16_t cell) const { return isa::decode_cell(extensions.cell_format, cell); }

  /// Makes one element of a floating-point input a non-number.
  void spoil();
  void clear_outputs();
  /// The outputs' whole buffers.
  std::vector<std::byte> output_bytes() const;

 private:
  isa::TensorView allocate(isa::Dims dims, isa::DataType type = {}, isa::Layout layout = {});
  isa::TensorView filled(isa::Dims dims, float low, float high, isa::DataType type = {},
                         isa::Layout layout = {});
  std::uint32_t size(Index most) { return static_cast<std::uint32_t>(random_.between(1, most)); }
  std::uint16_t cell(float value) const { return isa::encode_cell(extensions.cell_format, value); }
  isa::Dims any_dims();

  void make_elementwise();
  void make_reduction();
  void make_recurrent();
  void make_window();
  void make_matmul();
  void make_transform();

  Random random_;
  std::vector<std::vector<std::byte>> buffers_;
};

/// A result before its one rounding, and how far fp32 arithmetic may stray from it.
struct Exact {
  double value = 0, slack = 0;
};

Exact exact_result(const Case& test, int output, Position at);

}  // namespace nnpa::datapath
