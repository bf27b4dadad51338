// How a host layout maps onto the device's four dimensions.
#pragma once

#include <zdnn.h>

#include <cstdint>

#include "nnpa/firmware/isa/tensor.hpp"

namespace nnpa::zdnn {

/// Whole sticks' worth of 16-bit cells.
constexpr std::uint64_t padded_width(std::uint64_t cells) { return isa::round_up(cells, isa::kStickCells); }

/// 4 or 3 for a layout of joined gates, else 0.
int gate_count(zdnn_data_layouts layout);
bool follows_bidirectional_layer(zdnn_data_layouts layout);

/// These throw Failure for a layout that does not qualify.
isa::Dims device_dims(const zdnn_tensor_desc& host);
isa::Dims joined_gate_dims(const zdnn_tensor_desc& host, zdnn_data_layouts joined);
/// Also for types that do not fit `kind`.
zdnn_tensor_desc quantized_descriptor(const zdnn_tensor_desc& host, zdnn_quantized_transform_types kind);

}  // namespace nnpa::zdnn
