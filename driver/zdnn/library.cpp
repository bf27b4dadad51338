// The library's state, its lock, and what happens around every call.
#include "library.hpp"

#include <execinfo.h>
#include <nnpa_sim.h>
#include <pthread.h>
#include <unistd.h>

#include <array>
#include <cstdio>
#include <cstdlib>
#include <mutex>

#include "ztensor.hpp"

namespace nnpa::zdnn {
namespace {

/// A thread that calls in a loop cannot starve another, or a fork: a waiter holds `queue_`, which the
/// looping thread has to take before it can lock again.
class FairMutex {
 public:
  void lock() {
    const std::lock_guard waiting(queue_);
    mutex_.lock();
  }
  void unlock() { mutex_.unlock(); }

  /// No other thread may be left holding either half in a child.
  void lock_for_fork() {
    queue_.lock();
    mutex_.lock();
  }
  void unlock_after_fork() {
    mutex_.unlock();
    queue_.unlock();
  }

 private:
  std::mutex queue_, mutex_;
};

constinit FairMutex library_mutex;
/// Never destroyed: other threads and exit handlers may call at any time.
constinit Library* the_library = nullptr;

thread_local sim::Picoseconds thread_time = 0;
/// Has no destructor, so that it outlasts the thread's own.
thread_local std::array<char, 512> thread_error{};

void finish_at_exit() {
  with_library([](Library& library) { library.finish_trace(); });
}

void prepare_for_fork() {
  library_mutex.lock_for_fork();
  if (the_library == nullptr || !the_library->has_simulation() || !the_library->worker().is_started()) return;
  the_library->worker().run([] { the_library->simulation().release_threads(); });
}

void resume_in_child() {
  if (the_library != nullptr) {
    the_library->worker().forget_after_fork();
    // The trace is the parent's.
    if (the_library->has_simulation()) the_library->simulation().abandon_trace();
  }
  library_mutex.unlock_after_fork();
}

void install_fork_handlers() {
  pthread_atfork(prepare_for_fork, [] { library_mutex.unlock_after_fork(); }, resume_in_child);
}

std::unique_lock<FairMutex> lock_library() {
  // Unlike a static's guard, pthread_once recovers in a child that was forked in the middle of it.
  static pthread_once_t once = PTHREAD_ONCE_INIT;
  pthread_once(&once, install_fork_handlers);
  return std::unique_lock(library_mutex);
}

void initialize_library() {
  const bool first = the_library == nullptr;
  if (first) the_library = new Library;
  the_library->initialize();
  // Registered after the simulator's own statics exist, so that it runs before they go.
  if (first) std::atexit(finish_at_exit);
}

void print_backtrace() {
  std::array<void*, 32> frames{};
  backtrace_symbols_fd(frames.data(), backtrace(frames.data(), frames.size()), STDERR_FILENO);
}

void report(Library& library, const char* function, zdnn_status status, const char* reason, bool fatal) {
  const std::string_view name = status_name(status);
  std::array<char, thread_error.size()> message{};
  std::snprintf(message.data(), message.size(), "%s: %.*s%s%s", function, static_cast<int>(name.size()),
                name.data(), *reason != '\0' ? ": " : "", reason);
  LogLevel level = LogLevel::debug;
  if (status != ZDNN_OK) {
    thread_error = message;
    level = status == ZDNN_ELEMENT_RANGE_VIOLATION ? LogLevel::warn : LogLevel::error;
  }
  if (library.environment().diagnosed_status == status) {
    std::fprintf(stderr, "zdnn: %s\n", message.data());
    print_backtrace();
  } else {
    library.log(fatal ? LogLevel::fatal : level, function, message.data());
  }
}

void inject_failure(InjectedFailure& failure, std::string_view function) {
  if (!function.starts_with("zdnn_")) return;
  if (failure.calls_left == 0 || !(failure.function.empty() || failure.function == function)) return;
  if (--failure.calls_left == 0) fail(failure.status, "as NNPA_SIM_FAIL asks");
}

/// Brackets a call in the trace, and adds its time to `clock`.
class TimedNode {
 public:
  TimedNode(Simulation& simulation, const char* function, const zdnn_ztensor* subject,
            sim::Picoseconds& clock)
      : simulator_(simulation.simulator()), start_(simulator_.now()), clock_(clock) {
    std::string name;
    if (simulation.is_tracing()) {
      name = function;
      if (subject != nullptr && subject->transformed_desc != nullptr) {
        name += " " + to_string(dims_of(*subject->transformed_desc));
      }
    }
    simulator_.begin_node(name, function);
  }
  TimedNode(const TimedNode&) = delete;
  TimedNode& operator=(const TimedNode&) = delete;
  ~TimedNode() {
    simulator_.end_node();
    clock_ += simulator_.now() - start_;
  }

 private:
  sim::Simulator& simulator_;
  sim::Picoseconds start_;
  sim::Picoseconds& clock_;
};

}  // namespace

void Library::initialize() {
  try {
    log_.configure(read_log_settings());
    worker_.run([&] {
      const SimulationSettings previous = environment_.simulation;
      environment_.read();
      if (simulation_ != nullptr && environment_.simulation == previous) return;
      finish_trace();
      simulation_ = std::make_unique<Simulation>(environment_.simulation);
      log(LogLevel::info, "zdnn_init", "simulating " + environment_.simulation.device);
    });
  } catch (const std::exception& error) {
    finish_trace();
    simulation_.reset();
    setup_error_ = std::string("there is no device: ") + error.what();
    log(LogLevel::fatal, "zdnn_init", setup_error_);
  }
}

Simulation& Library::simulation() {
  if (simulation_ == nullptr) fail(ZDNN_UNAVAILABLE_FUNCTION, setup_error_);
  return *simulation_;
}

bool Library::finish_trace() {
  try {
    if (simulation_ != nullptr) simulation_->finish_trace();
    return true;
  } catch (const std::exception& error) {
    std::snprintf(thread_error.data(), thread_error.size(), "%s", error.what());
    log(LogLevel::fatal, "nnpa_sim_finish_trace", error.what());
    return false;
  }
}

void with_library(kernels::FunctionRef<void(Library&)> body) {
  const std::unique_lock lock = lock_library();
  if (the_library == nullptr) initialize_library();
  body(*the_library);
}

zdnn_status run_call(const char* function, CallBody body) {
  zdnn_status status = ZDNN_OK;
  with_library([&](Library& library) {
    try {
      inject_failure(library.environment().failure, function);
      report(library, function, status = body(library), "", false);
    } catch (const Failure& failure) {
      report(library, function, status = failure.status, failure.what(), failure.fatal);
    } catch (const std::bad_alloc&) {
      report(library, function, status = ZDNN_ALLOCATION_FAILURE, "", false);
    } catch (const std::exception& error) {
      report(library, function, status = ZDNN_UNSUPPORTED_AIU_EXCEPTION, error.what(), true);
    }
  });
  return status;
}

zdnn_status run_operation(const char* function, const zdnn_ztensor* subject, CallBody body) {
  sim::Picoseconds& callers_clock = thread_time;
  return run_call(function, [&](Library& library) {
    zdnn_status status = ZDNN_OK;
    library.worker().run([&] {
      const TimedNode node(library.simulation(), function, subject, callers_clock);
      library.simulation().threads().run([&] { status = body(library); });
    });
    return status;
  });
}

}  // namespace nnpa::zdnn

using namespace nnpa;
using namespace nnpa::zdnn;

void zdnn_init() {
  const std::unique_lock lock = lock_library();
  initialize_library();
}

double nnpa_sim_seconds() { return traces::to_seconds(thread_time); }

const char* nnpa_sim_last_error() { return thread_error.data(); }

zdnn_status nnpa_sim_finish_trace() {
  bool written = false;
  with_library([&](Library& library) { written = library.finish_trace(); });
  return written ? ZDNN_OK : ZDNN_INVALID_STATE;
}
