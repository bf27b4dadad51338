// Hands work to the library's thread and back.
#include "worker.hpp"

#include <pthread.h>

#include <cfenv>
#include <chrono>
#include <csignal>
#include <new>
#include <thread>
#include <utility>

namespace nnpa::zdnn {
namespace {

void wait_for(sem_t& semaphore) {
  // Sleeping and waking take several times as long as a small call, so both sides stay awake for a moment.
  const auto deadline = std::chrono::steady_clock::now() + std::chrono::microseconds(100);
  do {
    if (sem_trywait(&semaphore) == 0) return;
    std::this_thread::yield();
  } while (std::chrono::steady_clock::now() < deadline);

  // The work refers to the caller's stack, so neither a signal nor a cancellation may end the wait.
  int cancel_state = 0;
  pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel_state);
  while (sem_wait(&semaphore) != 0) {
  }
  pthread_setcancelstate(cancel_state, nullptr);
}

}  // namespace

void Worker::run(kernels::FunctionRef<void()> work) {
  if (!started_) start();
  work_ = &work;
  sem_post(&requested_);
  wait_for(done_);
  work_ = nullptr;
  if (error_) std::rethrow_exception(std::exchange(error_, nullptr));
}

void Worker::start() {
  sem_init(&requested_, 0, 0);
  sem_init(&done_, 0, 0);
  // The program's signals are for the program's threads. A fault stays with the thread that causes it.
  sigset_t blocked;
  sigset_t previous;
  sigfillset(&blocked);
  for (const int fault : {SIGSEGV, SIGBUS, SIGFPE, SIGILL}) sigdelset(&blocked, fault);
  pthread_sigmask(SIG_SETMASK, &blocked, &previous);
  pthread_t thread{};
  const auto entry = [](void* self) -> void* { static_cast<Worker*>(self)->serve(); };
  started_ = pthread_create(&thread, nullptr, entry, this) == 0;
  pthread_sigmask(SIG_SETMASK, &previous, nullptr);
  if (!started_) throw std::bad_alloc();
  pthread_detach(thread);
}

void Worker::serve() {
  pthread_setname_np(pthread_self(), "nnpa-sim");
  std::fesetenv(FE_DFL_ENV);
  for (;;) {
    wait_for(requested_);
    try {
      (*work_)();
    } catch (...) {
      error_ = std::current_exception();
    }
    sem_post(&done_);
  }
}

}  // namespace nnpa::zdnn
