// The parallel loop and the limit on threads.
#include <algorithm>
#include <stdexcept>
#include <string>

#include "sim/kernels/support.hpp"

namespace nnpa::kernels {
namespace {

TEST(ParallelFor, CoversEachItemOnceInRangesOfAtLeastTheGrain) {
  for (const Index count : {0, 1, 9, 10, 21, 1000, 1003}) {
    std::vector<int> visits(count);
    parallel_for(count, 10, [&](Index begin, Index end) {
      EXPECT_GE(end - begin, std::min<Index>(count, 10));
      for (Index i = begin; i < end; ++i) ++visits[i];
    });
    EXPECT_EQ(visits, std::vector<int>(count, 1));
  }
}

TEST(ParallelFor, RunsAnInnerLoopOnItsCallersThread) {
  parallel_for(8, 1, [](Index /*begin*/, Index /*end*/) {
    int calls = 0;
    parallel_for(100, 1, [&](Index /*begin*/, Index /*end*/) { ++calls; });
    EXPECT_EQ(calls, 1);
  });
}

TEST(ParallelFor, PassesOnExceptionsAndRecovers) {
  const int threads = thread_count();
  EXPECT_THROW(parallel_for(100, 1, [](Index /*begin*/, Index /*end*/) { throw std::range_error("body"); }),
               std::range_error);
  EXPECT_EQ(thread_count(), threads);
}

TEST(ThreadScope, LimitsTheThreads) {
  ThreadScope(1).run([] { EXPECT_EQ(thread_count(), 1); });
  EXPECT_EQ(ThreadScope(0).threads(), thread_count());
  EXPECT_EQ(ThreadScope(1 << 20).threads(), thread_count());
}

TEST(InstructionSets, IncludeAVectorOne) {
  std::vector<std::string> names;
  for_each_instruction_set([&](const char* name) { names.emplace_back(name); });
  ASSERT_FALSE(names.empty());
#if defined(__x86_64__) || defined(__aarch64__)
  EXPECT_NE(names.front(), "SCALAR");
#endif
}

}  // namespace
}  // namespace nnpa::kernels
