// Questions about the library's version and about what the device has.
#include <algorithm>
#include <cstdarg>
#include <cstring>
#include <limits>

#include "host_types.hpp"
#include "library.hpp"

namespace nnpa::zdnn {
namespace {

/// Without a device, nothing is installed.
isa::QueryBlock capabilities() {
  isa::QueryBlock block;
  with_library([&](Library& library) {
    if (library.has_simulation()) block = library.simulation().driver().capabilities();
  });
  return block;
}

template <std::size_t Bytes>
bool contains_mask(const isa::CodeSet<Bytes>& set, std::uint32_t mask) {
  std::uint32_t installed = 0;
  for (const std::uint8_t byte : set.bytes) installed = installed << 8 | byte;
  return (mask & ~installed) == 0;
}

template <std::size_t Bytes>
bool contains_all(const isa::CodeSet<Bytes>& set, int count, va_list codes) {
  for (int i = 0; i < count; ++i) {
    if (!set.contains(va_arg(codes, unsigned))) return false;
  }
  return true;
}

template <typename Integer>
Integer extreme(bool largest) {
  return largest ? std::numeric_limits<Integer>::max() : std::numeric_limits<Integer>::min();
}

zdnn_status store_limit(zdnn_data_types device_type, zdnn_data_types host_type, bool largest, void* limit) {
  const auto store = [&](auto value) { std::memcpy(required(limit, "limit"), &value, sizeof value); };
  if (device_type == ZDNN_BINARY_INT32 && host_type == INT32) {
    store(extreme<std::int32_t>(largest));
  } else if (device_type == ZDNN_BINARY_INT8 && host_type == INT8) {
    store(extreme<std::int8_t>(largest));
  } else if (is_float(host_type) && (device_type == ZDNN_DLFLOAT16 || device_type == ZDNN_BINARY_INT8)) {
    const float shared = host_type == FP16 ? isa::kBinary16Max : isa::kDlfloat16Max;
    float value = largest ? shared : -shared;
    if (device_type == ZDNN_BINARY_INT8) value = extreme<std::int8_t>(largest);
    if (host_type == FP32) {
      store(value);
    } else {
      store(narrow(host_type, value));
    }
  } else {
    fail(ZDNN_INVALID_TYPE, "there is no conversion between the two types");
  }
  return ZDNN_OK;
}

}  // namespace
}  // namespace nnpa::zdnn

using namespace nnpa;
using namespace nnpa::zdnn;

zdnn_status zdnn_refresh_nnpa_query_result() {
  // A device's answer never changes.
  return run_call(__func__, [](Library& library) {
    library.simulation();
    return ZDNN_OK;
  });
}

uint32_t zdnn_get_library_version() { return ZDNN_VERNUM; }

char* zdnn_get_library_version_str() {
  static char version[] = ZDNN_VERSION " (nnpa-sim " NNPA_VERSION ")";
  return version;
}

uint32_t zdnn_get_max_runnable_version() {
  const isa::QueryBlock block = capabilities();
  if (!block.formats.contains(NNPA_PARMBLKFORMAT_0)) return 0;
  return block.formats.contains(NNPA_PARMBLKFORMAT_1) ? 0x0101FF : 0x0100FF;
}

bool zdnn_is_version_runnable(uint32_t version) {
  return version >> 16 == ZDNN_VER_MAJOR && version <= zdnn_get_max_runnable_version();
}

bool zdnn_is_nnpa_installed() { return capabilities().functions.contains(isa::Function::query); }

bool zdnn_is_nnpa_function_installed(int count, ...) {
  va_list codes;
  va_start(codes, count);
  const bool installed = contains_all(capabilities().functions, count, codes);
  va_end(codes);
  return installed;
}

bool zdnn_is_nnpa_parmblk_fmt_installed(int count, ...) {
  va_list codes;
  va_start(codes, count);
  const bool installed = contains_all(capabilities().formats, count, codes);
  va_end(codes);
  return installed;
}

bool zdnn_is_nnpa_datatype_installed(uint16_t mask) { return contains_mask(capabilities().data_types, mask); }

bool zdnn_is_nnpa_layout_fmt_installed(uint32_t mask) { return contains_mask(capabilities().layouts, mask); }

bool zdnn_is_nnpa_conversion_installed(nnpa_data_type type, uint16_t mask) {
  return type == NNPA_DATATYPE_1 && contains_mask(capabilities().conversions, mask);
}

uint32_t zdnn_get_nnpa_max_dim_idx_size() { return capabilities().max_dimension; }

uint32_t zdnn_get_max_for_dim(uint8_t dimension) {
  const isa::Dims limits = capabilities().limits();
  const std::array by_dimension{0U, limits.e1, limits.e2, limits.e3, limits.e4};
  return dimension < by_dimension.size() ? by_dimension[dimension] : 0;
}

uint64_t zdnn_get_nnpa_max_tensor_size() { return capabilities().max_tensor_bytes; }

zdnn_status zdnn_get_max_limit(zdnn_data_types device_type, zdnn_data_types host_type, void* limit) {
  return run_call(__func__, [&](Library&) { return store_limit(device_type, host_type, true, limit); });
}

zdnn_status zdnn_get_min_limit(zdnn_data_types device_type, zdnn_data_types host_type, void* limit) {
  return run_call(__func__, [&](Library&) { return store_limit(device_type, host_type, false, limit); });
}
