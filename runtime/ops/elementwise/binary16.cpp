#include "nnpa/runtime/ops/elementwise/binary16.hpp"

#include <bit>
#include <cmath>

#ifdef __x86_64__
#include <immintrin.h>
#endif

namespace nnpa::ops {
namespace {

// isa::from_binary16 with masks for its branches, so that it vectorises: fp16 weights all pass through it.
struct WidenBinary16 {
  float operator()(std::uint16_t cell) const {
    constexpr std::int32_t kRebias = (127 - 15) << 23;
    const std::int32_t size = cell & 0x7FFF;
    const std::int32_t is_special = -static_cast<std::int32_t>(size >= 0x7C00);
    const std::int32_t is_subnormal = -static_cast<std::int32_t>(size < 0x0400);
    const std::int32_t normal = (size << 13) + kRebias + (kRebias & is_special);
    const auto subnormal = std::bit_cast<std::int32_t>(static_cast<float>(size) * 0x1p-24F);
    return std::bit_cast<float>(((cell & 0x8000U) << 16) | (subnormal & is_subnormal) |
                                (normal & ~is_subnormal));
  }
};

// isa::to_binary16, likewise.
struct NarrowBinary16 {
  std::uint16_t operator()(float x) const {
    const auto bits = std::bit_cast<std::int32_t>(x);
    const std::int32_t size = bits & 0x7FFFFFFF;
    const std::int32_t subnormal = std::bit_cast<std::int32_t>(std::abs(x) + 0.5F) - 0x3F000000;
    const std::int32_t normal = (size - 0x38000000 + 0xFFF + ((size >> 13) & 1)) >> 13;
    const std::int32_t special = size > 0x7F800000 ? 0x7E00 : 0x7C00;
    const std::int32_t finite = size < 0x38800000 ? subnormal : normal;
    return ((bits >> 16) & 0x8000) | (size >= 0x477FF000 ? special : finite);
  }
};

// These convert whole vectors with the processor's own instructions, and return the count done. They stop at
// NaN, to which those instructions give other bits.
#ifdef __x86_64__
constexpr Index kLanes = 8;

bool has_conversions() { return __builtin_cpu_supports("avx2") && __builtin_cpu_supports("f16c"); }

[[gnu::target("avx2,f16c")]] Index widen_vectors(const std::uint16_t* x, float* y, Index count) {
  Index i = 0;
  for (; i + kLanes <= count; i += kLanes) {
    const __m256 values = _mm256_cvtph_ps(_mm_loadu_si128(reinterpret_cast<const __m128i*>(x + i)));
    if (_mm256_movemask_ps(_mm256_cmp_ps(values, values, _CMP_UNORD_Q)) != 0) break;
    _mm256_storeu_ps(y + i, values);
  }
  return i;
}

[[gnu::target("avx2,f16c")]] Index narrow_vectors(const float* x, std::uint16_t* y, Index count) {
  Index i = 0;
  for (; i + kLanes <= count; i += kLanes) {
    const __m256 values = _mm256_loadu_ps(x + i);
    if (_mm256_movemask_ps(_mm256_cmp_ps(values, values, _CMP_UNORD_Q)) != 0) break;
    _mm_storeu_si128(reinterpret_cast<__m128i*>(y + i), _mm256_cvtps_ph(values, _MM_FROUND_TO_NEAREST_INT));
  }
  return i;
}
#else
bool has_conversions() { return false; }
Index widen_vectors(const std::uint16_t* /*x*/, float* /*y*/, Index /*count*/) { return 0; }
Index narrow_vectors(const float* /*x*/, std::uint16_t* /*y*/, Index /*count*/) { return 0; }
#endif

template <typename Formula, typename In, typename Out>
void convert_run(const ElementRun& run, Index (*convert_vectors)(const In*, Out*, Index)) {
  const Index done = has_conversions() ? convert_vectors(run.in<In>(0), run.out<Out>(), run.count) : 0;
  map_one<In, Out, Formula, true>(
      {.inputs = {run.in<In>(0) + done}, .output = run.out<Out>() + done, .count = run.count - done});
}

}  // namespace

void widen_binary16(const ElementRun& run) { convert_run<WidenBinary16>(run, widen_vectors); }
void narrow_to_binary16(const ElementRun& run) { convert_run<NarrowBinary16>(run, narrow_vectors); }

}  // namespace nnpa::ops
