// The library's state, its lock, and what happens around every call.
#include "library.hpp"

#include <execinfo.h>
#include <nnpa_sim.h>
#include <pthread.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstdio>
#include <cstdlib>
#include <mutex>

#include "ztensor.hpp"

namespace nnpa::zdnn {
namespace {

/// A thread that calls in a loop cannot starve another, or a fork: whoever waits holds the gate.
class FairMutex {
 public:
  void lock() {
    const std::lock_guard waiting(gate_);
    mutex_.lock();
  }
  void unlock() { mutex_.unlock(); }

  /// No other thread may be left holding either half in a child.
  void lock_for_fork() {
    gate_.lock();
    mutex_.lock();
  }
  void unlock_after_fork() {
    mutex_.unlock();
    gate_.unlock();
  }

 private:
  std::mutex gate_, mutex_;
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
  if (the_library == nullptr || !the_library->has_machine() || !the_library->worker().is_started()) return;
  the_library->worker().run([] { the_library->machine().release_threads(); });
}

void resume_in_child() {
  if (the_library != nullptr) {
    the_library->worker().forget_after_fork();
    // The trace is the parent's.
    if (the_library->has_machine()) the_library->machine().abandon_trace();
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
  TimedNode(Machine& machine, const char* function, const zdnn_ztensor* subject, sim::Picoseconds& clock)
      : simulator_(machine.simulator()), start_(simulator_.now()), clock_(clock) {
    std::string name;
    if (machine.is_tracing()) {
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
    worker_.run([&] {
      const MachineSettings previous = environment_.machine;
      environment_.read();
      if (machine_ != nullptr && environment_.machine == previous) return;
      finish_trace();
      machine_ = std::make_unique<Machine>(environment_.machine);
      log(LogLevel::info, "zdnn_init", "simulating " + environment_.machine.device);
    });
  } catch (const std::exception& error) {
    finish_trace();
    machine_.reset();
    why_no_machine_ = std::string("there is no device: ") + error.what();
    log(LogLevel::fatal, "zdnn_init", why_no_machine_);
  }
}

Machine& Library::machine() {
  if (machine_ == nullptr) fail(ZDNN_UNAVAILABLE_FUNCTION, why_no_machine_);
  return *machine_;
}

bool Library::finish_trace() {
  try {
    if (machine_ != nullptr) machine_->finish_trace();
    return true;
  } catch (const std::exception& error) {
    std::snprintf(thread_error.data(), thread_error.size(), "%s", error.what());
    log(LogLevel::fatal, "nnpa_sim_finish_trace", error.what());
    return false;
  }
}

void Library::log(LogLevel level, std::string_view function, std::string_view message) const {
  const std::vector<std::string>& only = environment_.logged_functions;
  if (level > environment_.log_level || !(only.empty() || std::ranges::find(only, function) != only.end()))
    return;
  std::fprintf(stderr, "zdnn: %.*s\n", static_cast<int>(message.size()), message.data());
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

zdnn_status run_on_worker(const char* function, CallBody body) {
  return run_call(function, [&](Library& library) {
    zdnn_status status = ZDNN_OK;
    library.worker().run([&] { status = body(library); });
    return status;
  });
}

zdnn_status run_operation(const char* function, const zdnn_ztensor* subject, CallBody body) {
  sim::Picoseconds& callers_clock = thread_time;
  return run_on_worker(function, [&](Library& library) {
    const TimedNode node(library.machine(), function, subject, callers_clock);
    zdnn_status status = ZDNN_OK;
    library.machine().threads().run([&] { status = body(library); });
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
