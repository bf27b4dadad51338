// Functions of a whole row, for rows of any length. One that is longer than E1 may be goes through the device
// in stretches, whose results are then reconciled.
#pragma once

#include "nnpa/runtime/lowering/device_call.hpp"

namespace nnpa::lowering {

/// The stretches into which rows of `columns` elements are cut. There is one if they fit the device.
struct Stretches {
  std::uint32_t length, count;

  Stretches(const isa::QueryBlock& device, std::uint32_t columns)
      : length(even_step(columns, device.limits().e1, isa::kStickCells)),
        count(isa::ceil_div(columns, length)) {}

  /// One stretch of a tensor whose E4 is one.
  isa::TensorView of(const isa::TensorView& entry, std::uint32_t index) const {
    return column_slice(entry, index * length, length);
  }
};

/// A cell of a matrix, for the host.
std::uint16_t* cell_at(const isa::TensorView& view, std::uint64_t row, std::uint64_t column);
double value_at(const DeviceCall& call, const isa::TensorView& view, std::uint64_t row, std::uint64_t column);

/// The least or the greatest value of each row.
void reduce_rows(const DeviceCall& call, const isa::TensorView& input, const isa::TensorView& output,
                 isa::ReduceOp reduction);

/// MOMENTS and LAYERNORM, for tensors with one row in each entry of E4.
void normalize_rows(const DeviceCall& call, const isa::TensorView& input, const isa::TensorView& output,
                    const isa::Parameters& parameters);

}  // namespace nnpa::lowering
