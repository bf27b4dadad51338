// Runs a child that stands in for this process: it gets the signals, and starts with the same mask.
#pragma once

#include <sys/types.h>

#include <csignal>
#include <string>
#include <vector>

#include "nnpa/sim/s390x/exec.hpp"

namespace nnpa::s390x {

struct Invocation {
  /// The first is the path of the file to execute.
  std::vector<std::string> arguments;
  std::vector<std::string> environment;
};

/// While it lives, signals are held back for the child, on this thread and on those that it starts.
class SignalRelay {
 public:
  SignalRelay();
  SignalRelay(const SignalRelay&) = delete;
  SignalRelay& operator=(const SignalRelay&) = delete;
  ~SignalRelay();

  /// The child is killed if the calling thread ends first. Throws std::system_error.
  pid_t spawn(const Invocation& invocation) const;
  /// Passes signals on until the child has ended.
  Ending wait_for(pid_t child) const;

 private:
  void restore() const;

  sigset_t relayed_{}, previous_mask_{};
  struct sigaction previous_child_action_{};
};

}  // namespace nnpa::s390x
