// The library's own thread, on which the simulator runs.
#pragma once

#include <semaphore.h>

#include <exception>

#include "nnpa/sim/kernels/parallel.hpp"

namespace nnpa::zdnn {

/// Any thread may call zDNN at any time, which the simulator could not allow if it ran on the caller's
/// thread:
///
/// - The kernels keep buffers in thread_local objects. A caller's are already destroyed when its exit
///   handlers and the destructors of its pthread keys run.
/// - oneTBB's threads must stop before a fork, and oneTBB refuses to stop them while another thread that has
///   used it is alive.
///
/// The thread also has a full stack and the default floating-point environment, whatever the caller has.
/// Callers take turns, and the worker is never destroyed.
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
