// The server's end of one exchange. It converts byte order, so its user sees only the host's.
#pragma once

#include <cstddef>
#include <span>
#include <vector>

#include "nnpa/sim/s390x/protocol.hpp"

namespace nnpa::s390x {

/// The guest has gone, or has met a bad address, which it then reports by another connection.
struct Disconnected {};

/// Every call may throw Disconnected.
class Connection {
 public:
  explicit Connection(int socket);

  /// Small things are held back until the next `read` or `flush`: waking the guest costs more than they do.
  void send(Command command);
  /// Leaves `bytes` in the guest's order.
  void send(std::span<std::byte> bytes, std::size_t cell_bytes = 1);
  void flush();

  void read(std::span<std::byte> bytes, std::size_t cell_bytes = 1);
  template <typename Words>
  Words read_words() {
    Words words;
    read(std::as_writable_bytes(std::span(&words, 1)), 8);
    return words;
  }

 private:
  void write(std::span<const std::byte> bytes) const;
  /// Returns how many bytes came.
  std::size_t receive(std::span<std::byte> bytes);

  int socket_;
  int polls_left_;
  std::vector<std::byte> held_;
};

}  // namespace nnpa::s390x
