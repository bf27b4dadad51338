// What the guest part and the server say to each other. Every number is big-endian, as the guest's are.
//
// The guest opens a connection for each request, and so keeps no state that threads or `fork` could confuse.
// It sends a Request and its payload, and then carries out Commands until one ends the exchange.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

namespace nnpa::s390x {

// The files in the private folder. The guest finds that folder in the first entry of LD_AUDIT.
inline constexpr const char *kGuestFile = "guest", *kSocketFile = "socket", *kCountsFile = "counts";
/// A link to the static program that the guest part is to launch.
inline constexpr const char* kProgramFile = "program";

enum class Topic : std::uint64_t {
  execute,      ///< NNPA. The payload is the parameter block, unless the function is the query.
  bad_address,  ///< The guest could not carry out a transfer. The payload is that Command.
  loaded,       ///< The program and the libraries that it needs are in memory.
  no_sections,  ///< A file has no section headers, and was not patched. The payload is its path.
  z17_code,     ///< A file has general instructions of the z17. The payload is its path.
};

inline constexpr std::uint64_t kMaxPayloadBytes = 4096;

/// How many times in an exchange each side looks for the other's bytes before it sleeps. Waking a thread
/// takes longer than a small instruction, but on a single core, polling would only keep the other side
/// waiting.
constexpr int polls_with(int cores) { return cores > 1 ? 200 : 0; }

struct Request {
  Topic topic{};
  std::uint64_t thread = 0;
  /// General registers 0 and 1, for the first two topics.
  std::uint64_t gr0 = 0, gr1 = 0;
  std::uint64_t payload_bytes = 0;
};

enum class Action : std::uint64_t {
  send,     ///< The guest sends `bytes` bytes from `address`.
  receive,  ///< It stores there the `bytes` bytes that follow.
  finish,   ///< The exchange is over.
  trap,     ///< It is over, and the instruction raises a program exception.
};

/// What a transfer moves. The tensors are in the order of firmware::Operand.
enum class Subject : std::uint64_t { input1, input2, input3, output1, output2, save_area, block };

struct Command {
  Action action{};
  Subject subject{};
  std::uint64_t address = 0, bytes = 0;
  /// What Action::finish leaves behind.
  std::uint64_t gr0 = 0, condition_code = 0;
};

/// The vector instructions that convert to and from DLFloat16. They run in the guest, which only counts them.
enum class Conversion : std::uint8_t { vcrnf, vclfnh, vclfnl, vcnf, vcfn };
inline constexpr std::size_t kConversions = 5;
using ConversionCounts = std::array<std::uint64_t, kConversions>;

/// The counts file is an array of these, which all the guest's processes map. It outlives them, so nothing is
/// lost when one is killed.
struct alignas(64) CountsSlot {
  std::uint64_t thread = 0;
  ConversionCounts executed{};
};
inline constexpr std::size_t kCountsSlots = 4096;

/// Threads that share a slot may be credited with each other's conversions, but the sum stays right.
constexpr std::size_t counts_slot_of(std::uint64_t thread) { return thread % kCountsSlots; }

}  // namespace nnpa::s390x
