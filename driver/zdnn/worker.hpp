// The library's own thread, on which everything that allocates or computes runs.
#pragma once

#include <semaphore.h>

#include <exception>

#include "nnpa/sim/kernels/parallel.hpp"

namespace nnpa::zdnn {

/// A real accelerator leaves no mark on its caller, and programs come to depend on that: zDNN's own samples
/// transform fresh memory from malloc, which is zero only while nothing has been freed. A thread has its own
/// malloc arena, stack and floating-point environment. Callers take turns, and the worker is never destroyed.
class Worker {
 public:
  /// Waits for `work`, and rethrows what it throws.
  void run(kernels::FunctionRef<void()> work);

  bool is_started() const { return started_; }
  /// The thread does not exist in a child; the next run starts another.
  void forget_after_fork() { started_ = false; }

 private:
  void start();
  [[noreturn]] void serve();

  bool started_ = false;
  sem_t requested_{}, done_{};
  const kernels::FunctionRef<void()>* work_ = nullptr;
  std::exception_ptr error_;
};

}  // namespace nnpa::zdnn
