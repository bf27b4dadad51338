// The thread that accepts a connection serves it, having made sure that another is left to accept.
#include "nnpa/sim/s390x/server.hpp"

#include <sys/socket.h>
#include <sys/un.h>

#include <chrono>

namespace nnpa::s390x {

Server::Server(const std::filesystem::path& path, Handler handler)
    : listener_(socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0)), handler_(std::move(handler)) {
  sockaddr_un address{.sun_family = AF_UNIX};
  path.string().copy(address.sun_path, sizeof address.sun_path - 1);
  if (!listener_.is_open() ||
      bind(listener_.number(), reinterpret_cast<const sockaddr*>(&address), sizeof address) != 0 ||
      listen(listener_.number(), SOMAXCONN) != 0)
    throw_errno("cannot listen at '" + path.string() + "'");
  std::filesystem::permissions(path,
                               std::filesystem::perms::owner_read | std::filesystem::perms::owner_write);
}

void Server::start() {
  const std::lock_guard lock(mutex_);
  add_thread();
}

void Server::stop() {
  {
    const std::lock_guard lock(mutex_);
    is_stopping_ = true;
    shutdown(listener_.number(), SHUT_RDWR);
    for (const int socket : open_sockets_) shutdown(socket, SHUT_RDWR);
  }
  for (std::thread& thread : threads_) thread.join();
  threads_.clear();
}

void Server::add_thread() {
  threads_.emplace_back([this] { accept_connections(); });
}

void Server::accept_connections() {
  for (;;) {
    const Descriptor socket(accept4(listener_.number(), nullptr, nullptr, SOCK_CLOEXEC));
    if (!begin_serving(socket.number())) return;
    if (!socket.is_open()) {
      // This process is out of descriptors, which the end of any connection will cure.
      std::this_thread::sleep_for(std::chrono::milliseconds(10));
      continue;
    }
    try {
      Connection connection(socket.number());
      handler_(connection);
    } catch (const Disconnected&) {  // NOLINT(bugprone-empty-catch): nobody is waiting for an answer.
    }
    end_serving(socket.number());
  }
}

bool Server::begin_serving(int socket) {
  const std::lock_guard lock(mutex_);
  if (is_stopping_) return false;
  if (socket >= 0) open_sockets_.insert(socket);
  try {
    if (open_sockets_.size() == threads_.size()) add_thread();
  } catch (const std::system_error&) {  // NOLINT(bugprone-empty-catch): the next connection waits its turn.
  }
  return true;
}

void Server::end_serving(int socket) {
  const std::lock_guard lock(mutex_);
  open_sockets_.erase(socket);
}

}  // namespace nnpa::s390x
