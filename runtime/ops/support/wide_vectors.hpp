// Lets the compiler's vectoriser use AVX2 where the processor has it. The operations stay the same, without
// fused multiply-add, and so do the bits.
#pragma once

namespace nnpa::ops {

#ifdef __x86_64__
template <typename Work>
[[gnu::target("avx2"), gnu::flatten]] void with_avx2(Work work) {
  work();
}
#endif

/// `work` is compiled twice, with all that it calls, so it should be one loop.
template <typename Work>
[[gnu::always_inline]] inline void with_wide_vectors(Work work) {
#ifdef __x86_64__
  if (__builtin_cpu_supports("avx2")) return with_avx2(work);
#endif
  work();
}

}  // namespace nnpa::ops
