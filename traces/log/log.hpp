// How the library writes to its log. logger.hpp is the host's side of it.
#pragma once

#include <cstdint>
#include <string_view>

namespace nnpa::log {

enum class Level : std::uint8_t { trace, debug, info, warning, error, off };

/// Whether a message of this level would reach a sink. It is cheap, so ask before composing a message.
bool enabled(Level level);

/// Logs one line as it stands, if its level is enabled.
void write(Level level, std::string_view message);

}  // namespace nnpa::log
