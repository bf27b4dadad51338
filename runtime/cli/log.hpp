// The command's errors, warnings and notes, and the library's log, on standard error.
#pragma once

#include <string>
#include <string_view>

namespace nnpa::cli {

/// The error that ends a command. It shows at every level, since an exit status alone explains nothing.
void log_error(std::string_view message);
void log_warning(std::string_view message);
/// A note has the level `info`.
void log_note(std::string_view message);

/// Shows messages from the named level up, the library's among them. Until then, only the command's show.
void set_log_level(const std::string& name);

}  // namespace nnpa::cli
