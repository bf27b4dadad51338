// Threads: a parallel loop, and a limit on how many threads it uses.
#pragma once

#include <cstdint>
#include <memory>
#include <type_traits>
#include <utility>

namespace nnpa::kernels {

/// A count, position or stride, in elements.
using Index = std::int64_t;

template <typename Signature>
class FunctionRef;

/// Refers to a callable without owning it or allocating. Meant for parameters.
template <typename Result, typename... Arguments>
class FunctionRef<Result(Arguments...)> {
 public:
  template <typename Callable>
    requires std::is_invocable_r_v<Result, const Callable&, Arguments...>
  FunctionRef(const Callable& callable)
      : callable_(&callable), call_([](const void* target, Arguments... arguments) -> Result {
          return (*static_cast<const Callable*>(target))(std::forward<Arguments>(arguments)...);
        }) {}

  Result operator()(Arguments... arguments) const {
    return call_(callable_, std::forward<Arguments>(arguments)...);
  }

 private:
  const void* callable_;
  Result (*call_)(const void*, Arguments...);
};

/// Calls `body(begin, end)` on disjoint ranges that cover [0, count), each of at least `grain` items unless
/// count is smaller. A loop inside another's body runs on that body's thread. Exceptions reach the caller.
void parallel_for(Index count, Index grain, FunctionRef<void(Index, Index)> body);

/// Threads that a parallel_for would use if it were called here.
int thread_count();

/// Limits the threads of whatever runs inside it, other users of oneTBB included.
class ThreadScope {
 public:
  /// Zero means every core that the process may use; so does any count above that.
  explicit ThreadScope(int threads);
  ~ThreadScope();

  /// Runs `work` and waits for it. Exceptions reach the caller.
  void run(FunctionRef<void()> work);
  int threads() const;

 private:
  struct Arena;
  std::unique_ptr<Arena> arena_;
};

}  // namespace nnpa::kernels
