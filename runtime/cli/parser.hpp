// Matches a command line with the commands' options.
#pragma once

#include <memory>

#include "nnpa/runtime/cli/command.hpp"

namespace nnpa::cli {

/// Returns the chosen command with its options set, or null after printing help or the version.
Command* parse_command_line(const std::vector<std::unique_ptr<Command>>& commands,
                            const std::vector<std::string>& arguments);

}  // namespace nnpa::cli
