// The parallel loop, on oneTBB.
#include "nnpa/sim/kernels/parallel.hpp"

#include <oneapi/tbb/info.h>
#include <oneapi/tbb/parallel_for.h>
#include <oneapi/tbb/task_arena.h>

#include <algorithm>
#include <future>
#include <vector>

namespace nnpa::kernels {
namespace {

/// Enough pieces to even out the threads, and few enough to cost nothing.
constexpr Index kPiecesPerThread = 4;

// Bodies use per-thread buffers. A body that waited for an inner loop could pick up a sibling meanwhile,
// which would overwrite them, so inner loops do not fork.
thread_local bool inside_parallel_body = false;

struct ParallelBodyMark {
  ParallelBodyMark() { inside_parallel_body = true; }
  ~ParallelBodyMark() { inside_parallel_body = false; }
};

}  // namespace

int thread_count() { return inside_parallel_body ? 1 : tbb::this_task_arena::max_concurrency(); }

void parallel_for(Index count, Index grain, FunctionRef<void(Index, Index)> body) {
  if (count <= 0) return;
  grain = std::max<Index>(grain, 1);
  const Index threads = count / 2 < grain ? 1 : thread_count();
  if (threads == 1) {
    body(0, count);
    return;
  }
  Index pieces = std::min(count / grain, threads * kPiecesPerThread);
  if (pieces > threads) pieces -= pieces % threads;
  const auto start = [&](Index piece) { return piece * (count / pieces) + std::min(piece, count % pieces); };
  const auto run_piece = [&](Index piece) {
    const ParallelBodyMark mark;
    body(start(piece), start(piece + 1));
  };
#ifdef __SANITIZE_THREAD__
  // TSan cannot see the hand-overs inside a prebuilt oneTBB. Plain threads let it check the bodies.
  std::vector<std::future<void>> running;
  for (Index piece = 0; piece < pieces; ++piece)
    running.push_back(std::async(std::launch::async, run_piece, piece));
  for (auto& piece : running) piece.get();
#else
  tbb::parallel_for(Index{0}, pieces, run_piece, tbb::simple_partitioner());
#endif
}

struct ThreadScope::Arena : tbb::task_arena {
  using tbb::task_arena::task_arena;
};

ThreadScope::ThreadScope(int threads) {
  // oneTBB prints a warning if an arena asks for more threads than there are cores.
  const int cores = tbb::info::default_concurrency();
  arena_ = std::make_unique<Arena>(threads > 0 ? std::min(threads, cores) : cores);
}

ThreadScope::~ThreadScope() = default;

void ThreadScope::run(FunctionRef<void()> work) { arena_->execute(work); }

int ThreadScope::threads() const { return arena_->max_concurrency(); }

}  // namespace nnpa::kernels
