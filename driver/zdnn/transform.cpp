// Moves data between host arrays and ztensors, on the host or through TRANSFORM as zDNN would.
#include <fmt/core.h>

#include <cfenv>
#include <cstdarg>
#include <cstring>
#include <vector>

#include "descriptors.hpp"
#include "host_types.hpp"
#include "nnpa/driver/tiling.hpp"
#include "operation.hpp"
#include "transfer.hpp"
#include "ztensor.hpp"

namespace nnpa::zdnn {
namespace {

using driver::Overflow;
using sim::HostKernel;

void read_floats(zdnn_data_types type, const void* array, std::uint64_t first, std::uint64_t count,
                 float* values) {
  if (type == FP32) {
    std::copy_n(static_cast<const float*>(array) + first, count, values);
    return;
  }
  const std::uint16_t* const bits = static_cast<const std::uint16_t*>(array) + first;
  for (std::uint64_t i = 0; i < count; ++i) values[i] = widen(type, bits[i]);
}

/// The array as floats, by way of `storage` unless it is FP32 already.
const float* as_floats(const Transfer& transfer, const void* array, std::vector<float>& storage) {
  if (transfer.host.type == FP32) return static_cast<const float*>(array);
  storage.resize(transfer.view.dims.elements());
  read_floats(transfer.host.type, array, 0, storage.size(), storage.data());
  return storage.data();
}

/// Sets the gates side by side, with zeros in every gap.
std::vector<float> join_gates(const Transfer& transfer, zdnn_data_layouts layout, va_list arrays) {
  const isa::Dims gate = device_dims(transfer.host);
  const isa::Dims& joined = transfer.view.dims;
  const std::uint64_t second_half = follows_bidirectional_layer(layout) ? gate.e2 / 2 : gate.e2;
  std::vector<float> values(joined.elements());
  for (int index = 0; index < gate_count(layout); ++index) {
    const void* const array = required(va_arg(arrays, const void*), "the data of a gate");
    for (std::uint64_t row = 0; row < std::uint64_t{gate.e4} * gate.e2; ++row) {
      const std::uint64_t e2 = row % gate.e2;
      const std::uint64_t to =
          row / gate.e2 * joined.e2 + (e2 < second_half ? e2 : e2 - second_half + joined.e2 / 2);
      read_floats(transfer.host.type, array, row * gate.e1, gate.e1,
                  &values[to * joined.e1 + index * padded_width(gate.e1)]);
    }
  }
  return values;
}

[[noreturn]] void fail_conversion(std::uint64_t count) {
  fail_on_bad_values(ZDNN_CONVERT_FAILURE,
                     fmt::format("{} of the values are infinite, too large or not numbers", count));
}

zdnn_status tile_on_host(const Transfer& transfer, const float* values, bool saturate) {
  transfer.charge(HostKernel::tile);
  if (!transfer.simulation.computes_values()) return ZDNN_OK;
  const std::uint64_t non_finite =
      driver::tile(values, transfer.strides(), transfer.view, transfer.simulation.cell_format(),
                   saturate ? Overflow::saturate : Overflow::to_ninf)
          .non_finite;
  if (non_finite == 0) return ZDNN_OK;
  if (!saturate || transfer.host.type == FP16) fail_conversion(non_finite);
  return ZDNN_ELEMENT_RANGE_VIOLATION;
}

void require_untransformed(const zdnn_ztensor* tensor) {
  if (required(tensor, "the tensor")->is_transformed)
    fail(ZDNN_INVALID_STATE, "the tensor is transformed already; reset it first");
}

/// Like zDNN, leaves the caller's floating-point flags to tell of this conversion alone.
zdnn_status run_transform(const char* function, const zdnn_ztensor* tensor, CallBody body) {
  const zdnn_status status = run_operation(function, tensor, [&](Library& library) {
    const zdnn_status outcome = body(library);
    // The conversion is complete. Throwing only gives its status a reason.
    if (outcome == ZDNN_ELEMENT_RANGE_VIOLATION)
      fail_on_bad_values(outcome, "some of the values are infinite, too large or not numbers");
    return outcome;
  });
  std::feclearexcept(FE_ALL_EXCEPT);
  if (status == ZDNN_CONVERT_FAILURE) std::feraiseexcept(FE_INVALID);
  return status;
}

zdnn_status transform_floats(const char* function, zdnn_ztensor* tensor, bool saturate, va_list arrays) {
  return run_transform(function, tensor, [&](Library& library) {
    require_untransformed(tensor);
    const zdnn_tensor_desc& desc = valid_descriptor(library, tensor, "the tensor");
    if (desc.format == ZDNN_FORMAT_4DWEIGHTS)
      fail(ZDNN_INVALID_FORMAT, "weights need the quantized transform");
    if (!is_float(host_descriptor(*tensor).type) || desc.type != ZDNN_DLFLOAT16) {
      fail(ZDNN_INVALID_TYPE, "the transform goes from FP32, FP16 or BFLOAT to ZDNN_DLFLOAT16");
    }
    if (saturate && gate_count(desc.layout) > 0)
      fail(ZDNN_INVALID_LAYOUT, "gates have no saturating transform");
    const Transfer transfer = checked_transfer(library, *tensor);

    std::vector<float> storage;
    if (gate_count(desc.layout) > 0) storage = join_gates(transfer, desc.layout, arrays);
    const float* const values =
        storage.empty() ? as_floats(transfer, required(va_arg(arrays, const void*), "the data"), storage)
                        : storage.data();
    // The gap between two directions is real input to the next layer.
    if (transfer.host.layout == ZDNN_4DS) std::memset(transfer.view.data, 0, transfer.view.bytes());
    const zdnn_status status =
        transfer.suits_device(saturate)
            ? transfer.on_device(values, {.transform_op = isa::TransformOp::to_float16, .saturate = saturate})
            : tile_on_host(transfer, values, saturate);
    complete(library, *tensor);
    return status;
  });
}

zdnn_status quantize_on_device(const Transfer& transfer, const zdnn_ztensor& tensor, const void* array,
                               std::int8_t clip_min, std::int8_t clip_max) {
  require_clip_range(clip_min, clip_max);
  const driver::Driver& driver = transfer.simulation.driver();
  std::vector<float> storage;
  const float* const values = as_floats(transfer, array, storage);
  if (!storage.empty())
    transfer.simulation.charge_layout("widen", {HostKernel::arithmetic, storage.size(), 6 * storage.size()},
                                      {});
  if (transfer.host.type == FP16) {
    for (float& value : storage)
      value = isa::decode_cell(transfer.simulation.cell_format(), driver.cell(value));
  }
  return transfer.on_device(values, {.rec_scale_a = driver.cell(tensor.rec_scale),
                                     .offset_a = driver.cell(tensor.offset),
                                     .clip_min = clip_min,
                                     .clip_max = clip_max,
                                     .transform_op = isa::TransformOp::to_int8});
}

zdnn_quantized_transform_types quantized_kind(const zdnn_tensor_desc& desc) {
  if (desc.layout != ZDNN_NHWC)
    fail(ZDNN_INVALID_LAYOUT, "a quantized tensor's transformed layout must be ZDNN_NHWC");
  const bool weights = desc.format == ZDNN_FORMAT_4DWEIGHTS;
  if (desc.type == ZDNN_BINARY_INT8) return weights ? QUANTIZED_WEIGHTS_INT8 : QUANTIZED_INT8;
  if (desc.type != ZDNN_DLFLOAT16) fail(ZDNN_INVALID_TYPE, "no quantized transform gives this type");
  return QUANTIZED_DLFLOAT16;
}

void untile_on_host(const Transfer& transfer, void* array) {
  const zdnn_data_types type = transfer.host.type;
  if (type == INT32) {
    driver::untile(transfer.view, static_cast<std::int32_t*>(array), transfer.strides());
    return;
  }
  std::vector<float> storage(type == FP32 ? 0 : transfer.view.dims.elements());
  std::uint64_t failed =
      driver::untile(transfer.view, type == FP32 ? static_cast<float*>(array) : storage.data(),
                     transfer.strides(), transfer.simulation.cell_format())
          .non_finite;
  for (std::size_t i = 0; i < storage.size(); ++i) {
    static_cast<std::uint16_t*>(array)[i] = narrow(type, storage[i]);
    if (type == FP16 && std::abs(storage[i]) > isa::kBinary16Max) ++failed;
  }
  if (failed > 0) fail_conversion(failed);
}

}  // namespace
}  // namespace nnpa::zdnn

using namespace nnpa;
using namespace nnpa::zdnn;

zdnn_status zdnn_transform_ztensor(zdnn_ztensor* tensor, ...) {
  va_list arrays;
  va_start(arrays, tensor);
  const zdnn_status status = transform_floats(__func__, tensor, false, arrays);
  va_end(arrays);
  return status;
}

zdnn_status zdnn_transform_ztensor_with_saturation(zdnn_ztensor* tensor, ...) {
  va_list arrays;
  va_start(arrays, tensor);
  const zdnn_status status = transform_floats(__func__, tensor, true, arrays);
  va_end(arrays);
  return status;
}

zdnn_status zdnn_transform_quantized_ztensor(zdnn_ztensor* tensor, bool saturate, int8_t clip_min,
                                             int8_t clip_max, const void* data) {
  return run_transform(__func__, tensor, [&](Library& library) {
    require_untransformed(tensor);
    const auto kind = quantized_kind(valid_descriptor(library, tensor, "the tensor"));
    quantized_descriptor(host_descriptor(*tensor), kind);
    if (kind == QUANTIZED_WEIGHTS_INT8 && host_descriptor(*tensor).type != INT8) {
      fail(ZDNN_INVALID_TYPE, "quantized weights must be INT8 on the host");
    }
    if (kind == QUANTIZED_DLFLOAT16 && host_descriptor(*tensor).type == INT8)
      fail(ZDNN_INVALID_TYPE, "QUANTIZED_DLFLOAT16 is made from FP32, FP16 or BFLOAT");
    const Transfer transfer = checked_transfer(library, *tensor);
    required(data, "the data");
    zdnn_status status = ZDNN_OK;
    if (transfer.host.type == INT8) {
      transfer.charge(HostKernel::tile);
      driver::tile(static_cast<const std::int8_t*>(data), transfer.strides(), transfer.view);
    } else if (kind == QUANTIZED_INT8) {
      status = quantize_on_device(transfer, *tensor, data, clip_min, clip_max);
    } else if (transfer.host.type == FP32) {
      status = transfer.on_device(data, {.transform_op = isa::TransformOp::to_float16, .saturate = saturate});
    } else {
      std::vector<float> storage;
      status = tile_on_host(transfer, as_floats(transfer, data, storage), false);
    }
    complete(library, *tensor);
    return status;
  });
}

zdnn_status zdnn_transform_origtensor(const zdnn_ztensor* tensor, void* data) {
  return run_transform(__func__, tensor, [&](Library& library) {
    const zdnn_tensor_desc& desc = valid_descriptor(library, tensor, "the tensor");
    const zdnn_data_types host_type = host_descriptor(*tensor).type;
    if (desc.format != ZDNN_FORMAT_4DFEATURE)
      fail(ZDNN_INVALID_FORMAT, "only a feature tensor can be transformed back");
    if (desc.layout != ZDNN_NHWC) fail(ZDNN_INVALID_LAYOUT, "joined gates cannot be transformed back");
    if (!(desc.type == ZDNN_DLFLOAT16 ? is_float(host_type)
                                      : desc.type == ZDNN_BINARY_INT32 && host_type == INT32)) {
      fail(ZDNN_INVALID_TYPE,
           "the transform goes from ZDNN_DLFLOAT16 to FP32, FP16 or BFLOAT, or from ZDNN_BINARY_INT32 to "
           "INT32");
    }
    const Transfer transfer = checked_transfer(library, *tensor);
    if (transfer.host.layout == ZDNN_4DS && transfer.host.dim3 > 2)
      fail(ZDNN_INVALID_SHAPE, "a recurrent output has one or two directions");
    if (!tensor->is_transformed) fail(ZDNN_INVALID_STATE, "the tensor is not transformed");
    required(data, "the data");

    const bool computes = transfer.simulation.computes_values();
    if (!computes) std::memset(data, 0, transfer.view.dims.elements() * element_bytes(host_type));
    if (transfer.suits_device(false))
      return transfer.on_device(data, {.transform_op = isa::TransformOp::to_float32});
    transfer.charge(HostKernel::untile);
    if (computes) untile_on_host(transfer, data);
    return ZDNN_OK;
  });
}
