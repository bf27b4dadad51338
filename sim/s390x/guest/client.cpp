// The guest moves its own memory through the socket, so the server needs no right to look into it, and a bad
// address is an error code rather than a crash.
#include "client.hpp"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/socket.h>

#include <atomic>
#include <bit>
#include <cerrno>
#include <csignal>

#include "nnpa/firmware/isa/parameter_block.hpp"
#include "system.hpp"

namespace nnpa::s390x::guest {
namespace {

// Only `attach` writes these.
Path folder{};
CountsSlot* counts = nullptr;
int polls = 0;

int usable_cores() {
  std::array<std::uint64_t, 16> mask{};
  system_call(SYS_sched_getaffinity, 0, sizeof mask, address_of(&mask));
  int cores = 0;
  for (const std::uint64_t word : mask) cores += std::popcount(word);
  return cores;
}

[[noreturn]] void lose_server() {
  die("this process can no longer reach the accelerator, which is there only until the program that "
      "nnpa-sim started has ended");
}

/// Signals wait while it is open, as they do for a real instruction. A handler that jumped out of an exchange
/// would leave the descriptor open.
class Exchange {
 public:
  Exchange() {
    if (!socket_.is_open()) die("NNPA needs a file descriptor, and the program has used up all that it may");
    const struct {
      sa_family_t family;
      Path path;
    } address{AF_UNIX, private_file(kSocketFile)};
    long result = -EINTR;
    while (result == -EINTR)
      result = system_call(SYS_connect, socket_.number(), address_of(&address), sizeof address);
    if (result != 0) lose_server();
  }

  void send_request(Topic topic, std::uint64_t gr0, std::uint64_t gr1, std::uint64_t payload_bytes) {
    const Request request{topic, thread_id(), gr0, gr1, payload_bytes};
    carry_out({.action = Action::send, .address = address_of(&request), .bytes = sizeof request});
  }

  Command next_command() {
    Command command;
    carry_out({.action = Action::receive, .address = address_of(&command), .bytes = sizeof command});
    return command;
  }

  /// Returns false for a bad address.
  bool carry_out(const Command& transfer) {
    for (std::uint64_t done = 0; done < transfer.bytes;) {
      const std::uint64_t address = transfer.address + done, left = transfer.bytes - done;
      const long moved = transfer.action == Action::send
                             ? system_call(SYS_sendto, socket_.number(), address, left, MSG_NOSIGNAL)
                             : receive(address, left);
      if (moved == -EFAULT) return false;
      if (moved <= 0 && moved != -EINTR) lose_server();
      if (moved > 0) done += moved;
    }
    return true;
  }

 private:
  long receive(std::uint64_t address, std::uint64_t bytes) {
    for (; polls_left_ > 0; --polls_left_) {
      const long moved = system_call(SYS_recvfrom, socket_.number(), address, bytes, MSG_DONTWAIT);
      if (moved != -EAGAIN) return moved;
    }
    return system_call(SYS_recvfrom, socket_.number(), address, bytes, MSG_WAITALL);
  }

  struct BlockedSignals {
    BlockedSignals() { swap_mask(); }
    ~BlockedSignals() { swap_mask(); }
    void swap_mask() {
      const std::uint64_t wanted = other_mask;
      system_call(SYS_rt_sigprocmask, SIG_SETMASK, address_of(&wanted), address_of(&other_mask),
                  sizeof wanted);
    }
    std::uint64_t other_mask = ~std::uint64_t{0};
  };

  int polls_left_ = polls;
  BlockedSignals blocked_;
  Descriptor socket_{system_call(SYS_socket, AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC)};
};

/// Waits for the answer, so that the server has heard it even if the program ends next.
void report(Topic topic, std::uint64_t gr0, const void* payload, std::uint64_t bytes) {
  Exchange exchange;
  exchange.send_request(topic, gr0, 0, bytes);
  exchange.carry_out({.action = Action::send, .address = address_of(payload), .bytes = bytes});
  exchange.next_command();
}

Command try_to_execute(std::uint64_t gr0, std::uint64_t gr1) {
  const bool is_query = static_cast<isa::Function>(gr0) == isa::Function::query;
  Command command{Action::send, Subject::block, gr1, is_query ? 0 : sizeof(isa::ParameterBlock)};
  Exchange exchange;
  exchange.send_request(Topic::execute, gr0, gr1, command.bytes);
  while ((command.action == Action::send || command.action == Action::receive) && exchange.carry_out(command))
    command = exchange.next_command();
  return command;
}

}  // namespace

bool attach(char** environment) {
  constexpr const char* kName = "LD_AUDIT=";
  constexpr std::size_t kNameBytes = std::string_view(kName).size();
  char** variable = environment;
  while (*variable != nullptr && !std::string_view(*variable).starts_with(kName)) ++variable;
  if (*variable == nullptr) die("the guest part runs only under 'nnpa-sim exec'");
  char* const entry = *variable + kNameBytes;
  char* end = entry;
  while (*end != ':' && *end != '\0') ++end;
  const char* const folder_end = end - std::string_view(kGuestFile).size();
  for (std::size_t i = 0; entry + i < folder_end && i < folder.size() - 1; ++i) folder[i] = entry[i];

  const Descriptor file = open_file(private_file(kCountsFile).data(), O_RDWR);
  counts = pointer_to<CountsSlot>(
      map(0, kCountsSlots * sizeof(CountsSlot), PROT_READ | PROT_WRITE, MAP_SHARED, file.number()));
  if (counts == nullptr) die("cannot map the counts of conversions in ", folder.data());

  polls = polls_with(usable_cores());

  if (*end == ':') {
    // The user's own entries follow. The dynamic linker has yet to read them, so they stay where they are.
    *variable = end + 1 - kNameBytes;
    for (std::size_t i = 0; i < kNameBytes; ++i) (*variable)[i] = kName[i];
    return false;
  }
  for (; *variable != nullptr; ++variable) variable[0] = variable[1];
  return true;
}

Path private_file(std::string_view name) {
  Path path = folder;
  const std::size_t length = std::string_view(path.data()).size();
  for (std::size_t i = 0; i < name.size() && length + i < path.size() - 1; ++i) path[length + i] = name[i];
  return path;
}

Command execute(std::uint64_t gr0, std::uint64_t gr1) {
  const Command last = try_to_execute(gr0, gr1);
  if (last.action == Action::send || last.action == Action::receive)
    report(Topic::bad_address, gr0, &last, sizeof last);
  return last;
}

void tell(Topic topic, std::string_view payload) { report(topic, 0, payload.data(), payload.size()); }

void count(Conversion conversion) {
  const std::uint64_t thread = thread_id();
  CountsSlot& slot = counts[counts_slot_of(thread)];
  slot.thread = thread;
  std::atomic_ref(slot.executed[static_cast<std::size_t>(conversion)])
      .fetch_add(1, std::memory_order_relaxed);
}

}  // namespace nnpa::s390x::guest
