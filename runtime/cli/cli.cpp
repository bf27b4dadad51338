#include "nnpa/runtime/cli/cli.hpp"

#include <new>

#include "nnpa/runtime/cli/commands.hpp"
#include "nnpa/runtime/cli/console.hpp"
#include "nnpa/runtime/cli/log.hpp"
#include "nnpa/runtime/cli/parser.hpp"
#include "nnpa/runtime/graph/error.hpp"
#include "nnpa/traces/output_file.hpp"

namespace nnpa::cli {
namespace {

int refuse(ErrorKind kind, std::string_view message) {
  log_error(message);
  return static_cast<int>(kind);
}

}  // namespace

int main(const std::vector<std::string>& arguments) {
  const InterruptHandler interrupts;
  try {
    std::vector<std::unique_ptr<Command>> commands;
    commands.reserve(kCommands.size());
    for (const auto make : kCommands) commands.push_back(make());
    Command* chosen = parse_command_line(commands, arguments);
    return chosen == nullptr ? kDone : chosen->run();
  } catch (const Error& error) {
    return refuse(error.kind(), error.what());
  } catch (const traces::WriteError& error) {
    return refuse(ErrorKind::output, error.what());
  } catch (const std::bad_alloc&) {
    return refuse(ErrorKind::invalid, "out of memory");
  } catch (const std::exception& error) {
    return refuse(ErrorKind::invalid, error.what());
  }
}

}  // namespace nnpa::cli
