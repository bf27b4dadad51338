// The guest's side of the protocol. After `attach`, any thread or child process may call the rest.
#pragma once

#include <array>
#include <cstdint>
#include <string_view>

#include "nnpa/sim/s390x/protocol.hpp"

namespace nnpa::s390x::guest {

/// Finds the private folder by LD_AUDIT, and takes our entry out of that variable: the program would pass it
/// on to its children, which run on the host. If the variable goes, those after it move down, and the result
/// is true.
bool attach(char** environment);

/// As long as a socket's address may be.
using Path = std::array<char, 108>;
Path private_file(std::string_view name);

/// Has the server execute NNPA once. Returns the command that ended the exchange, or the transfer that met a
/// bad address.
Command execute(std::uint64_t gr0, std::uint64_t gr1);

void tell(Topic topic, std::string_view payload = {});

void count(Conversion conversion);

}  // namespace nnpa::s390x::guest
