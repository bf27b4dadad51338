// Parts of a tiled tensor that is over a limit of the device, as tensors in their own right.
#pragma once

#include <algorithm>
#include <optional>

#include "nnpa/runtime/lowering/device_call.hpp"

namespace nnpa::lowering {

/// Where there is a choice, the host copies about this much at a time. The device then finds the copy in the
/// cache, and the cost of starting an instruction is still small beside its work.
inline std::uint64_t staging_bytes(const isa::QueryBlock& device) {
  return std::min(std::uint64_t{16} << 20, device.max_tensor_bytes);
}

/// A box of cells. It starts at a stick, and may reach beyond its tensor along E3 and E2.
struct Box {
  /// Its first cell.
  std::int64_t e4 = 0, e3 = 0, e2 = 0, e1 = 0;
  isa::Dims size;
};

/// Covers `whole` with boxes of size `step`, in the order of their addresses. The last along each dimension
/// takes what is left.
template <typename Visit>
void for_each_box(isa::Dims whole, isa::Dims step, const Visit& visit) {
  const auto left = [&](std::uint32_t isa::Dims::* axis, std::int64_t first) {
    return static_cast<std::uint32_t>(std::min<std::int64_t>(step.*axis, whole.*axis - first));
  };
  for (std::int64_t e4 = 0; e4 < whole.e4; e4 += step.e4) {
    for (std::int64_t e1 = 0; e1 < whole.e1; e1 += step.e1) {
      for (std::int64_t e3 = 0; e3 < whole.e3; e3 += step.e3) {
        for (std::int64_t e2 = 0; e2 < whole.e2; e2 += step.e2) {
          const isa::Dims size{left(&isa::Dims::e4, e4), left(&isa::Dims::e3, e3), left(&isa::Dims::e2, e2),
                               left(&isa::Dims::e1, e1)};
          visit(Box{e4, e3, e2, e1, size});
        }
      }
    }
  }
}

/// A scratch tensor for one turn of a loop. Its memory goes back to the call, for the next turn.
class Temporary {
 public:
  Temporary(const DeviceCall& call, isa::Dims dims, isa::DataType type = isa::DataType::float16);
  Temporary(const Temporary&) = delete;
  Temporary& operator=(const Temporary&) = delete;
  ~Temporary() { call_->buffers_[index_].in_use = false; }

  const isa::TensorView& view() const { return view_; }

 private:
  const DeviceCall* call_;
  std::size_t index_ = 0;
  isa::TensorView view_;
};

/// A descriptor has no strides, so the device can take a box where it lies only if its cells are contiguous
/// and start a page. The host copies any other box to or from a temporary.
class Part {
 public:
  Part(const DeviceCall& call, const isa::TensorView& whole, const Box& box);

  const isa::TensorView& view() const { return view_; }
  /// Gives the view, ready to be read. Cells beyond the tensor hold `fill`.
  const isa::TensorView& load(float fill = 0) const;
  /// Makes what was written to the view part of the whole tensor.
  void store() const;

 private:
  void charge(bool stores) const;

  const DeviceCall* call_;
  isa::TensorView whole_, view_;
  Box box_;
  std::optional<Temporary> copy_;
};

/// Has `compute` write each of `count` terms to the tensor that it is given, and combines them into `output`
/// with an element-wise function.
void fold_terms(const DeviceCall& call, isa::Function function, std::uint32_t count,
                const isa::TensorView& output,
                const std::function<void(std::uint32_t, const isa::TensorView&)>& compute);

}  // namespace nnpa::lowering
