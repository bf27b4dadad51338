// Listens on a Unix socket. Each open connection has a thread, so one that stalls holds up no other.
#pragma once

#include <filesystem>
#include <functional>
#include <mutex>
#include <set>
#include <thread>
#include <vector>

#include "nnpa/sim/s390x/connection.hpp"
#include "nnpa/sim/s390x/descriptor.hpp"

namespace nnpa::s390x {

class Server {
 public:
  /// It may throw Disconnected, and nothing else.
  using Handler = std::function<void(Connection&)>;

  /// Connections queue from now on, but there are no threads yet. Throws std::system_error.
  Server(const std::filesystem::path& path, Handler handler);
  ~Server() { stop(); }

  void start();
  /// Breaks the open connections, and waits for their handlers.
  void stop();

 private:
  void add_thread();
  void accept_connections();
  bool begin_serving(int socket);
  void end_serving(int socket);

  Descriptor listener_;
  Handler handler_;

  std::mutex mutex_;
  std::vector<std::thread> threads_;
  std::set<int> open_sockets_;
  bool is_stopping_ = false;
};

}  // namespace nnpa::s390x
