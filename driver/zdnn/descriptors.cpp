// Fills in host descriptors, and derives the device's from them.
#include "descriptors.hpp"

#include <algorithm>
#include <array>
#include <cstdarg>
#include <limits>

#include "host_types.hpp"
#include "library.hpp"
#include "ztensor.hpp"

namespace nnpa::zdnn {
namespace {

/// Zero for what is not a host layout.
int rank_of(zdnn_data_layouts layout) {
  switch (layout) {
    case ZDNN_1D: return 1;
    case ZDNN_2D:
    case ZDNN_2DS: return 2;
    case ZDNN_3D:
    case ZDNN_3DS: return 3;
    case ZDNN_4D:
    case ZDNN_4DS:
    case ZDNN_NHWC:
    case ZDNN_NCHW:
    case ZDNN_HWCK: return 4;
    default: return 0;
  }
}

/// `count` padded runs of `cells`. A size that would wrap stays beyond every limit.
std::uint32_t joined_width(std::uint64_t count, std::uint64_t cells) {
  return std::min<std::uint64_t>(count * padded_width(cells), std::numeric_limits<std::uint32_t>::max());
}

zdnn_tensor_desc descriptor(zdnn_data_layouts layout, zdnn_data_formats format, zdnn_data_types type,
                            isa::Dims dims) {
  return {layout, format, type, dims.e4, dims.e3, dims.e2, dims.e1};
}

void require_float(const zdnn_tensor_desc& host) {
  if (!is_float(host.type)) fail(ZDNN_INVALID_TYPE, "the host type must be FP32, FP16 or BFLOAT");
}

zdnn_data_layouts joined_layout(const zdnn_tensor_desc& host, zdnn_concat_info info) {
  const std::uint32_t usage = CONCAT_USAGE(info);
  if (usage > USAGE_HIDDEN_BIASES) fail(ZDNN_INVALID_CONCAT_INFO, "the usage is unknown");
  if (host.layout != (usage >= USAGE_BIASES ? ZDNN_2DS : ZDNN_3DS)) {
    fail(ZDNN_INVALID_LAYOUT, "gate weights must be ZDNN_3DS, and gate biases ZDNN_2DS");
  }
  if (CONCAT_RNN_TYPE(info) > RNN_TYPE_GRU) fail(ZDNN_INVALID_CONCAT_INFO, "the RNN type is unknown");
  if (CONCAT_PREV_LAYER(info) > PREV_LAYER_BIDIR)
    fail(ZDNN_INVALID_CONCAT_INFO, "the previous layer is unknown");
  const bool split = usage == USAGE_WEIGHTS && CONCAT_PREV_LAYER(info) == PREV_LAYER_BIDIR;
  if (CONCAT_RNN_TYPE(info) == RNN_TYPE_LSTM) return split ? ZDNN_BIDIR_FICO : ZDNN_FICO;
  return split ? ZDNN_BIDIR_ZRH : ZDNN_ZRH;
}

}  // namespace

int gate_count(zdnn_data_layouts layout) {
  if (layout == ZDNN_FICO || layout == ZDNN_BIDIR_FICO) return 4;
  return layout == ZDNN_ZRH || layout == ZDNN_BIDIR_ZRH ? 3 : 0;
}

bool follows_bidirectional_layer(zdnn_data_layouts layout) {
  return layout == ZDNN_BIDIR_FICO || layout == ZDNN_BIDIR_ZRH;
}

isa::Dims device_dims(const zdnn_tensor_desc& host) {
  switch (host.layout) {
    case ZDNN_1D: return {1, 1, 1, host.dim1};
    case ZDNN_2D: return {1, 1, host.dim2, host.dim1};
    case ZDNN_2DS: return {host.dim2, 1, 1, host.dim1};
    case ZDNN_3D: return {1, host.dim3, host.dim2, host.dim1};
    case ZDNN_3DS: return {host.dim3, 1, host.dim2, host.dim1};
    case ZDNN_4D:
    case ZDNN_NHWC:
    case ZDNN_HWCK: return dims_of(host);
    case ZDNN_NCHW: return {host.dim4, host.dim2, host.dim1, host.dim3};
    case ZDNN_4DS:
      return {host.dim4, 1, host.dim2, host.dim3 == 1 ? host.dim1 : joined_width(host.dim3, host.dim1)};
    default: fail(ZDNN_INVALID_LAYOUT, "layout " + std::to_string(host.layout) + " is not a host layout");
  }
}

isa::Dims joined_gate_dims(const zdnn_tensor_desc& host, zdnn_data_layouts joined) {
  if (host.layout != ZDNN_2DS && host.layout != ZDNN_3DS)
    fail(ZDNN_INVALID_LAYOUT, "a gate must be ZDNN_2DS or ZDNN_3DS");
  isa::Dims dims = device_dims(host);
  dims.e1 = joined_width(gate_count(joined), dims.e1);
  if (follows_bidirectional_layer(joined)) {
    if (dims.e2 % 2 != 0)
      fail(ZDNN_INVALID_SHAPE, "weights after a bidirectional layer need an even number of rows");
    dims.e2 = joined_width(2, dims.e2 / 2);
  }
  return dims;
}

zdnn_tensor_desc quantized_descriptor(const zdnn_tensor_desc& host, zdnn_quantized_transform_types kind) {
  if (host.layout == ZDNN_4DS || host.layout == ZDNN_NCHW || host.layout == ZDNN_HWCK) {
    fail(ZDNN_INVALID_LAYOUT, "a quantized tensor cannot be ZDNN_4DS, ZDNN_NCHW or ZDNN_HWCK");
  }
  const isa::Dims dims = device_dims(host);
  if (host.type != INT8) require_float(host);
  switch (kind) {
    case QUANTIZED_DLFLOAT16: return descriptor(ZDNN_NHWC, ZDNN_FORMAT_4DFEATURE, ZDNN_DLFLOAT16, dims);
    case QUANTIZED_INT8: return descriptor(ZDNN_NHWC, ZDNN_FORMAT_4DFEATURE, ZDNN_BINARY_INT8, dims);
    case QUANTIZED_WEIGHTS_INT8: return descriptor(ZDNN_NHWC, ZDNN_FORMAT_4DWEIGHTS, ZDNN_BINARY_INT8, dims);
  }
  fail(ZDNN_INVALID_TRANSFORM_TYPE, std::to_string(kind) + " is not a kind of quantized transform");
}

}  // namespace nnpa::zdnn

using namespace nnpa;
using namespace nnpa::zdnn;

void zdnn_init_pre_transformed_desc(zdnn_data_layouts layout, zdnn_data_types type, zdnn_tensor_desc* host,
                                    ...) {
  if (host == nullptr) return;
  std::array<std::uint32_t, 4> dims{1, 1, 1, 1};
  va_list arguments;
  va_start(arguments, host);
  for (std::size_t i = dims.size() - rank_of(layout); i < dims.size(); ++i)
    dims[i] = va_arg(arguments, std::uint32_t);
  va_end(arguments);
  *host = descriptor(layout, ZDNN_FORMAT_4DFEATURE, type, {dims[0], dims[1], dims[2], dims[3]});
}

zdnn_status zdnn_generate_transformed_desc(const zdnn_tensor_desc* host, zdnn_tensor_desc* device) {
  return run_call(__func__, [&](Library&) {
    const bool kernel = required(host, "the host descriptor")->layout == ZDNN_HWCK;
    *required(device, "the device descriptor") =
        descriptor(kernel ? ZDNN_HWCK : ZDNN_NHWC, kernel ? ZDNN_FORMAT_4DKERNEL : ZDNN_FORMAT_4DFEATURE,
                   host->type == INT32 ? ZDNN_BINARY_INT32 : ZDNN_DLFLOAT16, device_dims(*host));
    // As in zDNN, the dimensions are filled in even for a type that is refused.
    if (host->type != INT32) require_float(*host);
    return ZDNN_OK;
  });
}

zdnn_status zdnn_generate_quantized_transformed_desc(const zdnn_tensor_desc* host,
                                                     zdnn_quantized_transform_types kind,
                                                     zdnn_tensor_desc* device) {
  return run_call(__func__, [&](Library&) {
    *required(device, "the device descriptor") =
        quantized_descriptor(*required(host, "the host descriptor"), kind);
    return ZDNN_OK;
  });
}

zdnn_status zdnn_generate_transformed_desc_concatenated(const zdnn_tensor_desc* host, zdnn_concat_info info,
                                                        zdnn_tensor_desc* device) {
  return run_call(__func__, [&](Library&) {
    require_float(*required(host, "the host descriptor"));
    const zdnn_data_layouts layout = joined_layout(*host, info);
    *required(device, "the device descriptor") =
        descriptor(layout, ZDNN_FORMAT_4DFEATURE, ZDNN_DLFLOAT16, joined_gate_dims(*host, layout));
    return ZDNN_OK;
  });
}
