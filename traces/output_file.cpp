// Writes to a nameless file beside the target, and renames it over the target when it is whole.
#include "nnpa/traces/output_file.hpp"

#include <fcntl.h>
#include <poll.h>
#include <sys/stat.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <cerrno>
#include <charconv>
#include <climits>
#include <csignal>
#include <system_error>
#include <utility>

namespace nnpa::traces {
namespace {

constexpr std::size_t kOutputBufferBytes = std::size_t{64} << 10;
constexpr int kMaxLinks = 40;

/// Holds back the signals that a failed write raises, without touching the process's handlers.
class WriteSignalsBlocked {
 public:
  WriteSignalsBlocked() {
    sigset_t signals;
    sigemptyset(&signals);
    sigaddset(&signals, SIGPIPE);
    sigaddset(&signals, SIGXFSZ);
    pthread_sigmask(SIG_BLOCK, &signals, &previous_);
  }
  WriteSignalsBlocked(const WriteSignalsBlocked&) = delete;
  WriteSignalsBlocked& operator=(const WriteSignalsBlocked&) = delete;
  ~WriteSignalsBlocked() { pthread_sigmask(SIG_SETMASK, &previous_, nullptr); }

  /// Takes the signal that came with `error`, so that it is not delivered on unblocking.
  static void consume(int error) {
    if (error != EPIPE && error != EFBIG) return;
    sigset_t raised;
    sigemptyset(&raised);
    sigaddset(&raised, error == EPIPE ? SIGPIPE : SIGXFSZ);
    const timespec no_wait{};
    sigtimedwait(&raised, nullptr, &no_wait);
  }

 private:
  sigset_t previous_{};
};

/// With its trailing slash.
std::string folder_of(const std::string& path) {
  const auto slash = path.rfind('/');
  return slash == std::string::npos ? "./" : path.substr(0, slash + 1);
}

/// The descriptor of this process that `path` stands for, or -1. Opening such a path afresh would lose
/// the position and the append mode of a redirection.
int own_descriptor(std::string_view path) {
  if (path == "-") return STDOUT_FILENO;
  for (const std::string_view folder : {"/dev/fd/", "/proc/self/fd/"}) {
    if (!path.starts_with(folder)) continue;
    int descriptor = -1;
    const char* end = path.data() + path.size();
    if (std::from_chars(path.data() + folder.size(), end, descriptor).ptr == end) return descriptor;
  }
  return -1;
}

/// Unlike realpath, this also follows a link to a file that does not exist yet.
std::string follow_links(std::string path) {
  std::array<char, PATH_MAX> link{};
  for (int hops = 0; hops < kMaxLinks && own_descriptor(path) < 0; ++hops) {
    const ssize_t size = readlink(path.c_str(), link.data(), link.size());
    if (size <= 0) break;
    path = link[0] == '/' ? std::string() : folder_of(path);
    path.append(link.data(), size);
  }
  return path;
}

std::string descriptor_path(int descriptor) { return "/proc/self/fd/" + std::to_string(descriptor); }

/// Calls `create` with fresh names beside `target` until it succeeds. Empty, with errno set, on failure.
template <typename Create>
std::string create_beside(const std::string& target, const Create& create) {
  static std::atomic<unsigned> serial;
  for (;;) {
    std::string name =
        folder_of(target) + ".nnpa-" + std::to_string(getpid()) + "-" + std::to_string(serial++) + ".partial";
    if (create(name.c_str())) return name;
    if (errno != EEXIST) return {};
  }
}

}  // namespace

OutputFile::OutputFile(std::string path, Kind kind) : path_(std::move(path)), creator_(getpid()) {
  if (path_.empty()) fail(ENOENT);
  std::string target = follow_links(path_);
  struct stat status{};
  if (const int own = own_descriptor(target); own >= 0) {
    if ((fcntl(own, F_GETFL) & O_ACCMODE) == O_RDONLY) fail(EBADF);
    descriptor_ = fcntl(own, F_DUPFD_CLOEXEC, 0);
  } else if (kind == Kind::log) {
    descriptor_ = open(path_.c_str(), O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC | O_NOCTTY, 0666);
  } else if (stat(path_.c_str(), &status) != 0) {
    if (errno != ENOENT) fail(errno);
    target_ = std::move(target);
    open_replacement();
  } else if (S_ISREG(status.st_mode)) {
    if (access(path_.c_str(), W_OK) != 0) fail(errno);
    target_ = std::move(target);
    open_replacement();
    fchmod(descriptor_, status.st_mode & 0777);
  } else {
    descriptor_ = open(path_.c_str(), O_WRONLY | O_CLOEXEC | O_NOCTTY);
  }
  if (descriptor_ < 0) fail(errno);
}

OutputFile::OutputFile(OutputFile&& other) noexcept
    : path_(std::move(other.path_)),
      target_(std::move(other.target_)),
      temporary_(std::exchange(other.temporary_, {})),
      buffer_(std::move(other.buffer_)),
      descriptor_(std::exchange(other.descriptor_, -1)),
      creator_(other.creator_) {}

OutputFile::~OutputFile() { discard(); }

void OutputFile::open_replacement() {
  // The program may change its working folder before it commits.
  if (target_.front() != '/') {
    std::array<char, PATH_MAX> folder{};
    if (getcwd(folder.data(), folder.size()) == nullptr) fail(errno);
    target_ = std::string(folder.data()) + '/' + target_;
  }
  // A nameless file vanishes however the process ends. Naming it later needs /proc.
  descriptor_ = open(folder_of(target_).c_str(), O_TMPFILE | O_WRONLY | O_CLOEXEC, 0666);
  if (descriptor_ >= 0 && access(descriptor_path(descriptor_).c_str(), F_OK) == 0) return;
  discard();
  temporary_ = create_beside(target_, [this](const char* name) {
    descriptor_ = open(name, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
    return descriptor_ >= 0;
  });
  if (temporary_.empty()) fail(errno);
}

void OutputFile::write(std::string_view bytes) {
  if (descriptor_ < 0) fail(EBADF);
  if (buffer_.size() + bytes.size() >= kOutputBufferBytes) flush();
  if (bytes.size() >= kOutputBufferBytes) {
    send(bytes);
  } else {
    buffer_ += bytes;
  }
}

void OutputFile::send(std::string_view bytes) {
  if (bytes.empty()) return;
  const WriteSignalsBlocked blocked;
  while (!bytes.empty()) {
    const ssize_t written = ::write(descriptor_, bytes.data(), bytes.size());
    const int error = errno;
    if (written >= 0) {
      bytes.remove_prefix(written);
    } else if (error == EAGAIN) {
      pollfd writable{descriptor_, POLLOUT, 0};
      poll(&writable, 1, -1);
    } else if (error != EINTR) {
      WriteSignalsBlocked::consume(error);
      fail(error);
    }
  }
}

void OutputFile::flush() {
  if (descriptor_ < 0) fail(EBADF);
  send(buffer_);
  buffer_.clear();
}

void OutputFile::commit() {
  flush();
  if (!target_.empty() && temporary_.empty()) {
    temporary_ = create_beside(target_, [source = descriptor_path(descriptor_)](const char* name) {
      return linkat(AT_FDCWD, source.c_str(), AT_FDCWD, name, AT_SYMLINK_FOLLOW) == 0;
    });
    if (temporary_.empty()) fail(errno);
  }
  // A network file system may report a full disk only here.
  if (close(std::exchange(descriptor_, -1)) != 0 && errno != EINTR) fail(errno);
  if (!target_.empty() && rename(temporary_.c_str(), target_.c_str()) != 0) fail(errno);
  temporary_.clear();
}

void OutputFile::discard() noexcept {
  if (descriptor_ >= 0) close(std::exchange(descriptor_, -1));
  if (!temporary_.empty() && getpid() == creator_) unlink(temporary_.c_str());
  temporary_.clear();
}

void OutputFile::fail(int error) {
  discard();
  throw WriteError("cannot write '" + path_ + "': " + std::generic_category().message(error));
}

void write_file(const std::string& path, std::string_view bytes) {
  OutputFile file(path);
  file.write(bytes);
  file.commit();
}

}  // namespace nnpa::traces
