// Fuzzes the VCD and Perfetto readers, and the analysis behind them.
#include <sys/mman.h>
#include <unistd.h>

#include <cstdlib>
#include <utility>

#include "nnpa/traces/analysis/trace_analysis.hpp"
#include "target.hpp"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  static const int file = memfd_create("trace", 0);
  if (ftruncate(file, 0) != 0 || std::cmp_not_equal(pwrite(file, data, size, 0), size)) std::abort();
  try {
    nnpa::traces::analyze_trace("/proc/self/fd/" + std::to_string(file), {.timeline = size % 2 == 0});
  } catch (const nnpa::traces::ReadError&) {
    return 0;
  }
  return 0;
}
