// Takes signals synchronously, so that no handler is needed.
#include "nnpa/sim/s390x/process.hpp"

#include <fcntl.h>
#include <sys/prctl.h>
#include <sys/wait.h>

#include <array>
#include <optional>

#include "nnpa/sim/s390x/descriptor.hpp"

namespace nnpa::s390x {
namespace {

std::vector<char*> as_pointers(const std::vector<std::string>& words) {
  std::vector<char*> pointers(words.size() + 1);
  for (std::size_t i = 0; i < words.size(); ++i) pointers[i] = const_cast<char*>(words[i].c_str());
  return pointers;
}

bool child_lacks(const siginfo_t& signal, pid_t child) {
  // The terminal sends these to the whole process group.
  if (signal.si_code == SI_KERNEL &&
      (signal.si_signo == SIGINT || signal.si_signo == SIGQUIT || signal.si_signo == SIGWINCH))
    return false;
  // The child may signal its own group, and a failed write signals the writer.
  return signal.si_code == SI_KERNEL || (signal.si_pid != child && signal.si_pid != getpid());
}

}  // namespace

SignalRelay::SignalRelay() {
  sigfillset(&relayed_);
  // A fault is this process's own, and a shell must see it stop along with the child.
  for (const int own : {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGTRAP, SIGSYS, SIGTSTP, SIGTTIN, SIGTTOU, SIGCONT})
    sigdelset(&relayed_, own);
  pthread_sigmask(SIG_BLOCK, &relayed_, &previous_mask_);
  // If SIGCHLD were ignored, the child's status would be lost.
  struct sigaction by_default{};
  by_default.sa_handler = SIG_DFL;
  sigaction(SIGCHLD, &by_default, &previous_child_action_);
}

SignalRelay::~SignalRelay() {
  // What came too late for the child must not cost the report.
  constexpr timespec kNoWait{};
  while (sigtimedwait(&relayed_, nullptr, &kNoWait) > 0) {
  }
  restore();
}

void SignalRelay::restore() const {
  sigaction(SIGCHLD, &previous_child_action_, nullptr);
  pthread_sigmask(SIG_SETMASK, &previous_mask_, nullptr);
}

pid_t SignalRelay::spawn(const Invocation& invocation) const {
  const std::vector<char*> arguments = as_pointers(invocation.arguments);
  const std::vector<char*> environment = as_pointers(invocation.environment);
  const std::string failure = "cannot start '" + invocation.arguments.at(0) + "'";
  // The child sends its errno through this pipe, which a successful execve closes.
  std::array<int, 2> ends{};
  if (pipe2(ends.data(), O_CLOEXEC) != 0) throw_errno(failure);
  const Descriptor reader(ends[0]);
  std::optional<Descriptor> writer(ends[1]);

  const pid_t parent = getpid(), child = fork();
  if (child < 0) throw_errno(failure);
  if (child == 0) {
    restore();
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    if (getppid() == parent) execve(arguments[0], arguments.data(), environment.data());
    const int error = errno;
    _exit(write(ends[1], &error, sizeof error) > 0 ? 126 : 127);
  }
  writer.reset();
  int error = 0;
  if (read(reader.number(), &error, sizeof error) <= 0) return child;
  waitpid(child, nullptr, 0);
  throw std::system_error(error, std::generic_category(), failure);
}

Ending SignalRelay::wait_for(pid_t child) const {
  for (;;) {
    int status = 0;
    const pid_t ended = waitpid(child, &status, WNOHANG);
    if (ended < 0) throw_errno("cannot wait for the program");
    if (ended == child)
      return WIFSIGNALED(status) ? Ending{.signal = WTERMSIG(status)} : Ending{.status = WEXITSTATUS(status)};
    siginfo_t signal{};
    if (sigwaitinfo(&relayed_, &signal) > 0 && signal.si_signo != SIGCHLD && child_lacks(signal, child))
      kill(child, signal.si_signo);
  }
}

}  // namespace nnpa::s390x
