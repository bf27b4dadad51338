// Functions of a whole row, for rows of any length. One that is longer than E1 may be goes through the device
// in stretches, whose results are then reconciled.
#pragma once

#include "nnpa/runtime/lowering/device_call.hpp"

namespace nnpa::lowering {

void softmax_rows(const DeviceCall& call, const isa::TensorView& input, const isa::TensorView& output,
                  isa::SoftmaxActivation activation);

/// The least or the greatest value of each row.
void reduce_rows(const DeviceCall& call, const isa::TensorView& input, const isa::TensorView& output,
                 isa::ReduceOp reduction);

/// MOMENTS and LAYERNORM, for tensors with one row in each entry of E4.
void normalize_rows(const DeviceCall& call, const isa::TensorView& input, const isa::TensorView& output,
                    const isa::Parameters& parameters);

}  // namespace nnpa::lowering
