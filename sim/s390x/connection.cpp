// Large tensors move in pieces, so that one is swapped while the guest copies another.
#include "nnpa/sim/s390x/connection.hpp"

#include <sched.h>
#include <sys/socket.h>

#include <algorithm>
#include <cerrno>

#include "nnpa/sim/s390x/byte_order.hpp"

namespace nnpa::s390x {
namespace {

constexpr std::size_t kPieceBytes = std::size_t{64} << 10;

std::span<std::byte> take_piece(std::span<std::byte>& bytes) {
  const std::span piece = bytes.first(std::min(bytes.size(), kPieceBytes));
  bytes = bytes.subspan(piece.size());
  return piece;
}

/// How far a call of send or recv came.
std::size_t progress_of(ssize_t result) {
  if (result == 0 || (result < 0 && errno != EINTR)) throw Disconnected();
  return std::max<ssize_t>(result, 0);
}

int polls_for_an_exchange() {
  static const int polls = [] {
    cpu_set_t cores{};
    sched_getaffinity(0, sizeof cores, &cores);
    return polls_with(CPU_COUNT(&cores));
  }();
  return polls;
}

}  // namespace

Connection::Connection(int socket) : socket_(socket), polls_left_(polls_for_an_exchange()) {}

void Connection::send(Command command) { send(std::as_writable_bytes(std::span(&command, 1)), 8); }

void Connection::send(std::span<std::byte> bytes, std::size_t cell_bytes) {
  while (!bytes.empty()) {
    const std::span piece = take_piece(bytes);
    swap_cells(piece, cell_bytes);
    if (piece.size() < kPieceBytes) {
      held_.insert(held_.end(), piece.begin(), piece.end());
    } else {
      flush();
      write(piece);
    }
  }
}

void Connection::flush() {
  write(held_);
  held_.clear();
}

void Connection::write(std::span<const std::byte> bytes) const {
  while (!bytes.empty())
    bytes = bytes.subspan(progress_of(::send(socket_, bytes.data(), bytes.size(), MSG_NOSIGNAL)));
}

std::size_t Connection::receive(std::span<std::byte> bytes) {
  for (; polls_left_ > 0; --polls_left_) {
    const ssize_t result = recv(socket_, bytes.data(), bytes.size(), MSG_DONTWAIT);
    if (result >= 0 || errno != EAGAIN) return progress_of(result);
  }
  return progress_of(recv(socket_, bytes.data(), bytes.size(), MSG_WAITALL));
}

void Connection::read(std::span<std::byte> bytes, std::size_t cell_bytes) {
  flush();
  while (!bytes.empty()) {
    const std::span piece = take_piece(bytes);
    for (std::span left = piece; !left.empty();) left = left.subspan(receive(left));
    swap_cells(piece, cell_bytes);
  }
}

}  // namespace nnpa::s390x
