// Checks, allocates and poisons ztensors.
#include "ztensor.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "buffers.hpp"
#include "descriptors.hpp"
#include "nnpa/firmware/isa/poison.hpp"

namespace nnpa::zdnn {
namespace {

bool is_device_type(zdnn_data_types type) {
  return type == ZDNN_DLFLOAT16 || type == ZDNN_BINARY_FP32 || type == ZDNN_BINARY_INT8 ||
         type == ZDNN_BINARY_INT32;
}

bool is_tiled_format(zdnn_data_formats format) {
  return format == ZDNN_FORMAT_4DFEATURE || format == ZDNN_FORMAT_4DKERNEL || format == ZDNN_FORMAT_4DWEIGHTS;
}

void check_format(const zdnn_tensor_desc& desc, const char* name) {
  if (!is_tiled_format(desc.format))
    fail(ZDNN_INVALID_FORMAT, fmt::format("{} has the unknown format {}", name, +desc.format));
}

void check_type(const zdnn_tensor_desc& desc, const char* name) {
  if (!is_device_type(desc.type))
    fail(ZDNN_INVALID_TYPE, fmt::format("{} has type {}, which is no device type", name, +desc.type));
}

/// What a tiled tensor of this format can hold.
void check_type_for_format(const zdnn_tensor_desc& desc, const char* name) {
  const bool is_feature = desc.format == ZDNN_FORMAT_4DFEATURE;
  const bool fits = (desc.type == ZDNN_DLFLOAT16 && desc.format != ZDNN_FORMAT_4DWEIGHTS) ||
                    (desc.type == ZDNN_BINARY_INT8 && desc.format != ZDNN_FORMAT_4DKERNEL) ||
                    (desc.type == ZDNN_BINARY_INT32 && is_feature);
  if (!fits) {
    fail(ZDNN_INVALID_TYPE,
         fmt::format("{} has type {}, which format {} cannot hold", name, +desc.type, +desc.format));
  }
}

void check_limits(Library& library, const isa::TensorView& view, const char* name, zdnn_status too_wide,
                  zdnn_status too_large) {
  const isa::QueryBlock& device = library.simulation().driver().capabilities();
  const isa::Dims& dims = view.dims;
  const isa::Dims limits = device.limits();
  if (dims.e4 > limits.e4 || dims.e3 > limits.e3 || dims.e2 > limits.e2 || dims.e1 > limits.e1) {
    fail(too_wide, fmt::format("{} is {}, and the limits are {}", name, to_string(dims), to_string(limits)));
  }
  // The count of bytes can wrap; this product cannot.
  const double elements = 1.0 * dims.e4 * dims.e3 * dims.e2 * dims.e1;
  if (elements > static_cast<double>(device.max_tensor_bytes) || view.bytes() > device.max_tensor_bytes) {
    fail(too_large,
         fmt::format("{} is {}, which takes over {} bytes", name, to_string(dims), device.max_tensor_bytes));
  }
}

const zdnn_tensor_desc& descriptor_of(const zdnn_ztensor* tensor, const char* name) {
  if (required(tensor, name)->transformed_desc == nullptr) {
    fail_fatally(ZDNN_INVALID_BUFFER, fmt::format("{} has no transformed descriptor", name));
  }
  return *tensor->transformed_desc;
}

isa::TensorView with_buffer(isa::TensorView view, const zdnn_ztensor& tensor, const char* name, bool fatal) {
  if (tensor.buffer == nullptr)
    throw Failure(ZDNN_INVALID_BUFFER, fmt::format("{} has no buffer", name), fatal);
  if (tensor.buffer_size < view.bytes()) {
    throw Failure(ZDNN_INVALID_BUFFER,
                  fmt::format("{} is {} and needs {} bytes, but its buffer_size is {}", name,
                              to_string(view.dims), view.bytes(), tensor.buffer_size),
                  fatal);
  }
  view.data = static_cast<std::byte*>(tensor.buffer);
  return view;
}

zdnn_status allocate(Library& library, zdnn_ztensor* tensor) {
  const std::uint64_t bytes = view_of(valid_descriptor(library, tensor, "the tensor")).bytes();
  std::byte* const buffer = allocate_buffer(bytes);
  if (library.environment().poison) isa::poison(buffer, 0, bytes);
  tensor->buffer = buffer;
  tensor->buffer_size = bytes;
  return ZDNN_OK;
}

}  // namespace

std::string to_string(isa::Dims dims) {
  return fmt::format("{}x{}x{}x{}", dims.e4, dims.e3, dims.e2, dims.e1);
}

isa::TensorView view_of(const zdnn_tensor_desc& desc) {
  // A code that does not fit a byte must not turn into a valid one.
  const auto byte = [](int code) { return std::min(static_cast<unsigned>(code), 0xFFU); };
  return {static_cast<isa::Layout>(byte(desc.format)), static_cast<isa::DataType>(byte(desc.type)),
          dims_of(desc)};
}

const zdnn_tensor_desc& valid_descriptor(Library& library, const zdnn_ztensor* tensor, const char* name) {
  const zdnn_tensor_desc& desc = descriptor_of(tensor, name);
  check_format(desc, name);
  // Of a wrong type and a wrong layout, zDNN reports the type, except in a feature tensor.
  if (desc.format != ZDNN_FORMAT_4DFEATURE) check_type_for_format(desc, name);
  const bool has_gates = desc.format == ZDNN_FORMAT_4DFEATURE && gate_count(desc.layout) > 0;
  if (!has_gates && desc.layout != (desc.format == ZDNN_FORMAT_4DKERNEL ? ZDNN_HWCK : ZDNN_NHWC)) {
    fail(ZDNN_INVALID_LAYOUT,
         fmt::format("{} has layout {}, which format {} cannot hold", name, +desc.layout, +desc.format));
  }
  check_type_for_format(desc, name);
  check_limits(library, view_of(desc), name, ZDNN_INVALID_SHAPE, ZDNN_INVALID_SHAPE);
  if (dims_of(desc).elements() == 0)
    fail(ZDNN_INVALID_SHAPE, fmt::format("{} has a dimension of zero", name));
  return desc;
}

isa::TensorView host_view(Library& library, const zdnn_ztensor* tensor, const char* name) {
  const isa::TensorView described = view_of(valid_descriptor(library, tensor, name));
  if (reinterpret_cast<std::uintptr_t>(tensor->buffer) % isa::kPageBytes != 0) {
    fail(ZDNN_INVALID_BUFFER, fmt::format("the buffer of {} is not aligned to 4096 bytes", name));
  }
  return with_buffer(described, *tensor, name, false);
}

isa::TensorView operand_view(Library& library, const zdnn_ztensor* tensor, const char* name) {
  const zdnn_tensor_desc& desc = descriptor_of(tensor, name);
  if (library.environment().precheck) {
    check_type(desc, name);
    check_format(desc, name);
  }
  // An unknown type has no size to check. The device refuses it before it touches any memory.
  isa::TensorView view = view_of(desc);
  if (!is_device_type(desc.type)) {
    view.data = static_cast<std::byte*>(tensor->buffer);
    return view;
  }
  check_limits(library, view, name, ZDNN_EXCEEDS_MDIS, ZDNN_EXCEEDS_MTS);
  return with_buffer(view, *tensor, name, true);
}

void complete(Library& library, zdnn_ztensor& tensor) {
  tensor.is_transformed = true;
  if (!library.environment().poison || !library.simulation().computes_values()) return;
  isa::TensorView view = view_of(*tensor.transformed_desc);
  view.data = static_cast<std::byte*>(tensor.buffer);
  isa::poison_padding(view);
}

}  // namespace nnpa::zdnn

using namespace nnpa;
using namespace nnpa::zdnn;

uint64_t zdnn_getsize_ztensor(const zdnn_tensor_desc* device) {
  if (device == nullptr) return 0;
  // zDNN's manual sizes work areas with a descriptor in which only the dimensions are set.
  const isa::Layout layout = device->format == ZDNN_FORMAT_4DWEIGHTS && device->type == ZDNN_BINARY_INT8
                                 ? isa::Layout::weights
                                 : isa::Layout::feature;
  const isa::DataType type = is_device_type(device->type) ? view_of(*device).type : isa::DataType::float16;
  return isa::TensorView{layout, type, dims_of(*device)}.bytes();
}

void zdnn_init_ztensor(zdnn_tensor_desc* host, zdnn_tensor_desc* device, zdnn_ztensor* tensor) {
  zdnn_init_quantized_ztensor(host, device, 0, 0, tensor);
}

void zdnn_init_quantized_ztensor(zdnn_tensor_desc* host, zdnn_tensor_desc* device, float scale, float offset,
                                 zdnn_ztensor* tensor) {
  if (tensor == nullptr) return;
  // A caller with storage of its own may have set the buffer already.
  *tensor = {.pre_transformed_desc = host,
             .transformed_desc = device,
             .buffer_size = tensor->buffer_size,
             .buffer = tensor->buffer,
             .rec_scale = scale != 0 ? 1 / scale : 0,
             .offset = offset};
}

zdnn_status zdnn_init_ztensor_with_malloc(zdnn_tensor_desc* host, zdnn_tensor_desc* device,
                                          zdnn_ztensor* tensor) {
  zdnn_init_ztensor(host, device, tensor);
  return run_call(__func__, [&](Library& library) { return allocate(library, tensor); });
}

zdnn_status zdnn_init_quantized_ztensor_with_malloc(zdnn_tensor_desc* host, zdnn_tensor_desc* device,
                                                    float scale, float offset, zdnn_ztensor* tensor) {
  zdnn_init_quantized_ztensor(host, device, scale, offset, tensor);
  return run_call(__func__, [&](Library& library) { return allocate(library, tensor); });
}

zdnn_status zdnn_allochelper_ztensor(zdnn_ztensor* tensor) {
  return run_call(__func__, [&](Library& library) { return allocate(library, tensor); });
}

zdnn_status zdnn_free_ztensor_buffer(const zdnn_ztensor* tensor) {
  return run_call(__func__, [&](Library& library) {
    if (required(tensor, "the tensor")->buffer == nullptr)
      fail(ZDNN_INVALID_BUFFER, "the tensor has no buffer");
    auto* const buffer = static_cast<std::byte*>(tensor->buffer);
    const std::optional<std::uint64_t> bytes = free_buffer(buffer);
    if (!bytes) {
      fail_fatally(
          ZDNN_INVALID_BUFFER,
          "the buffer was freed before, or neither came from this library nor has the address of its "
          "block from malloc just below it");
    }
    if (library.has_simulation()) library.simulation().simulator().discard(buffer, *bytes);
    return ZDNN_OK;
  });
}

void zdnn_reset_ztensor(zdnn_ztensor* tensor) {
  if (tensor != nullptr) tensor->is_transformed = false;
}

bool zdnn_is_quantized_ztensor(zdnn_ztensor* tensor) { return tensor != nullptr && tensor->rec_scale != 0; }
