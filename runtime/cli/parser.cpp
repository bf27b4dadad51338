// The only file that sees CLI11, which is slow to compile.
#include "nnpa/runtime/cli/parser.hpp"

#include <CLI/App.hpp>
#include <CLI/Config.hpp>
#include <CLI/Formatter.hpp>

#include "nnpa/runtime/cli/console.hpp"
#include "nnpa/runtime/graph/messages.hpp"
#include "nnpa/runtime/session/session.hpp"

namespace nnpa::cli {
namespace {

constexpr std::string_view kExitStatuses =
    "Exit status: 0 done; 1 results differ from what was asked for; 2 bad usage, file or setting;\n"
    "3 a valid model that is not supported; 4 an output could not be written.";

/// The value that CLI11 gives a flag which has none.
constexpr std::string_view kBareFlag = "true";

bool is_named(const Option& option) { return option.name.starts_with('-'); }

/// Of an option that has a short name too, as in "-o,--output".
std::string long_name(const Option& option) { return option.name.substr(option.name.find(',') + 1); }

/// Shows each option as it was declared, without CLI11's notes on types and counts.
class HelpFormatter : public CLI::Formatter {
 public:
  HelpFormatter() {
    column_width(33);
    label("SUBCOMMAND", "COMMAND");
    label("Positionals", "Arguments");
  }
  std::string make_option_opts(const CLI::Option* option) const override { return option->get_option_text(); }
};

void add_to_parser(CLI::App& parser, const Option& option) {
  const bool is_flag = option.kind == Option::Kind::flag;
  const std::string& help = option.help;
  CLI::Option* added =
      is_flag ? parser.add_flag(option.name, help) : parser.add_option(option.name, CLI::callback_t(), help);
  added->multi_option_policy(CLI::MultiOptionPolicy::TakeAll);
  if (is_named(option)) {
    added->group(option.heading);
    if (!option.value_name.empty())
      added->option_text(is_flag ? text("[=", option.value_name, "]") : " " + option.value_name);
  } else {
    added->required(option.kind != Option::Kind::optional && option.kind != Option::Kind::command);
    if (option.kind == Option::Kind::repeated) added->expected(1, -1)->allow_extra_args();
  }
}

void hand_over_values(const CLI::App& parser, const Option& option) {
  std::vector<std::string> values = parser.get_option(long_name(option))->results();
  const bool takes_all = option.kind == Option::Kind::repeated || option.kind == Option::Kind::flag;
  if (!takes_all && values.size() > 1) values = {values.back()};
  for (const std::string& value : values) {
    const bool is_bare = option.kind == Option::Kind::flag && value == kBareFlag;
    try {
      option.take(is_bare ? "" : value);
    } catch (const std::exception& error) {
      fail(long_name(option), ": ", error.what());
    }
  }
}

void refuse_leftovers(const CLI::App& parser, const OptionList& list) {
  std::vector<std::string> names;
  for (const Option& option : list.options()) {
    if (is_named(option)) names.push_back(long_name(option));
  }
  std::vector<std::string> leftovers = parser.remaining();
  std::erase(leftovers, "--");
  for (const std::string& word : leftovers) {
    const std::string name = word.substr(0, word.find('='));
    if (word.starts_with('-')) fail("unknown option '", name, "'", suggestion(name, names));
  }
  if (leftovers.empty()) return;
  std::string hint = text("see 'nnpa-sim ", parser.get_name(), " --help'");
  for (const Option& option : list.options()) {
    if (option.kind == Option::Kind::flag && !option.value_name.empty() &&
        std::ranges::count(parser.get_option(option.name)->results(), kBareFlag) != 0)
      hint =
          text("a value for ", option.name, " goes after '=', as in ", option.name, "=", option.value_name);
  }
  fail("unexpected argument '", leftovers[0], "'; ", hint);
}

std::string overview(const std::vector<std::unique_ptr<Command>>& commands) {
  std::string help =
      "Simulates the NNPA accelerator: what an ONNX model computes on it, and how long that takes.\n\n"
      "Usage: nnpa-sim COMMAND [OPTIONS]\n\nCommands:\n";
  for (const auto& command : commands)
    help += text("  ", (command->name() + "          ").substr(0, 10), command->summary(), "\n");
  return text(
      help,
      "\n'nnpa-sim COMMAND --help' lists a command's options; 'nnpa-sim --version' prints the version.\n",
      kExitStatuses, "\n");
}

Command* parse_options(Command& command, const std::vector<std::string>& arguments) {
  OptionList list;
  command.declare(list);
  CLI::App parser(command.summary() + ".\n", command.name());
  parser.formatter(std::make_shared<HelpFormatter>());
  parser.footer(std::string(kExitStatuses));
  parser.allow_extras();
  for (const Option& option : list.options()) add_to_parser(parser, option);
  const auto rest = std::ranges::find(list.options(), Option::Kind::command, &Option::kind);
  const auto own_end = rest != list.options().end() ? std::ranges::find(arguments, "--") : arguments.end();
  try {
    // CLI11 takes them last first.
    parser.parse(std::vector<std::string>(std::reverse_iterator(own_end), arguments.rend() - 1));
  } catch (const CLI::CallForHelp&) {
    print(parser.help("nnpa-sim"));
    return nullptr;
  } catch (const CLI::ParseError& error) {
    fail(error.what(), "; see 'nnpa-sim ", command.name(), " --help'");
  }
  refuse_leftovers(parser, list);
  for (const Option& option : list.options()) hand_over_values(parser, option);
  if (own_end != arguments.end()) std::for_each(own_end + 1, arguments.end(), rest->take);
  return &command;
}

}  // namespace

Command* parse_command_line(const std::vector<std::unique_ptr<Command>>& commands,
                            const std::vector<std::string>& arguments) {
  if (arguments.empty()) fail("a command is needed\n\n", overview(commands));
  const std::string& first = arguments[0];
  if (first == "--help" || first == "-h" || first == "help" || first == "--version") {
    print(first == "--version" ? text("nnpa-sim ", version(), "\n") : overview(commands));
    return nullptr;
  }
  std::vector<std::string> names;
  for (const auto& command : commands) {
    if (command->name() == first) return parse_options(*command, arguments);
    names.push_back(command->name());
  }
  fail("unknown command '", first, "'", suggestion(first, names));
}

}  // namespace nnpa::cli
