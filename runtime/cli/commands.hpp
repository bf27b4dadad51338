// Every command. A new one is a file of its own and a line here.
#pragma once

#include <array>
#include <memory>

#include "nnpa/runtime/cli/command.hpp"

namespace nnpa::cli {

std::unique_ptr<Command> run_command();
std::unique_ptr<Command> plan_command();
std::unique_ptr<Command> verify_command();
std::unique_ptr<Command> compare_command();
std::unique_ptr<Command> quantize_command();
std::unique_ptr<Command> generate_command();
std::unique_ptr<Command> capacity_command();
std::unique_ptr<Command> analyze_command();
std::unique_ptr<Command> sweep_command();
std::unique_ptr<Command> exec_command();
std::unique_ptr<Command> device_command();
std::unique_ptr<Command> zdnn_paths_command();

/// In the order of the help text.
inline constexpr std::array kCommands = {
    run_command,      plan_command,    verify_command, compare_command, quantize_command, generate_command,
    capacity_command, analyze_command, sweep_command,  exec_command,    device_command,   zdnn_paths_command,
};

}  // namespace nnpa::cli
