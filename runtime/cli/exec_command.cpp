// nnpa-sim exec
#include <strings.h>
#include <sys/resource.h>

#include <csignal>
#include <cstdlib>

#include "nnpa/runtime/cli/commands.hpp"
#include "nnpa/runtime/cli/console.hpp"
#include "nnpa/runtime/cli/exec_report.hpp"
#include "nnpa/runtime/cli/installation.hpp"
#include "nnpa/runtime/cli/log.hpp"
#include "nnpa/runtime/cli/shared_options.hpp"
#include "nnpa/runtime/session/machine_report.hpp"
#include "nnpa/traces/formats/trace_file.hpp"

namespace nnpa::cli {
namespace {

std::filesystem::path find_guest_part() {
  std::filesystem::path guest = installation_prefix() / "share/nnpa-sim/s390x-guest";
  require(std::filesystem::exists(guest), "the guest part, '", guest.string(),
          "', is missing. Install g++-s390x-linux-gnu and build nnpa-sim again; './dev build' does both");
  return guest;
}

/// Reads one of libzdnn's switches, as it does.
bool is_switched_on(const char* variable) {
  const char* const value = std::getenv(variable);
  if (value == nullptr) return false;
  const auto is = [&](const char* word) { return strcasecmp(word, value) == 0; };
  if (is("1") || is("true") || is("on")) return true;
  require(is("0") || is("false") || is("off") || is(""), variable, " is '", value, "'; expected 1 or 0");
  return false;
}

/// Ends this process as the program ended, so that its parent cannot tell the difference.
int end_like(s390x::Ending ending) {
  if (ending.signal == 0) return ending.status;
  const rlimit no_core{};
  setrlimit(RLIMIT_CORE, &no_core);
  sigset_t signals;
  sigemptyset(&signals);
  sigaddset(&signals, ending.signal);
  std::signal(ending.signal, SIG_DFL);
  pthread_sigmask(SIG_UNBLOCK, &signals, nullptr);
  std::raise(ending.signal);
  return 128 + ending.signal;
}

class ExecCommand : public Command {
 public:
  std::string name() const override { return "exec"; }
  std::string summary() const override {
    return "Run an s390x program under qemu-user, with the simulated accelerator";
  }

  void declare(OptionList& options) override {
    options.add(
        "PROGRAM", "", "as '-- PROGRAM ARG...'; its streams, signals and exit status pass through",
        [this](const std::string& word) { options_.command.push_back(word); }, Option::Kind::command);
    options.add("--sysroot", "DIR", "the root that has its libraries (default /usr/s390x-linux-gnu)",
                sysroot_);
    options.heading("Simulation");
    options.add("--device", "z16|z17|FILE", "the simulated machine (default z17)", device_);
    session_.declare_settings(options);
    session_.declare_mode(options);
    constexpr int kMostThreads = 1024;
    options.add("--threads", "N", "host threads for one instruction (default: one for each core)",
                options_.threads, 0, kMostThreads);
    options.heading("Finding bugs");
    options.flag("--poison", "fill the padding of every output with NINF, as NNPA_SIM_POISON=1 does",
                 poisons_);
    options.flag("--partial", "give condition code 3 after every block, as NNPA_SIM_PARTIAL=1 does", yields_);
    options.heading("Outputs");
    options.add("--json", "FILE", "write the simulated times and the counters", json_path_);
    options.add("--trace", "FILE", ".vcd for GTKWave, or .json for Perfetto; may be repeated", trace_paths_);
    options.add("--trace-detail", "LEVEL", "nodes, instructions or micro-ops (default)",
                [this](const std::string& word) { trace_options_.detail = traces::parse_detail(word); });
    options.flag("--quiet", "print no summary and no warnings", is_quiet_);
  }

  int run() override {
    require(!options_.command.empty(), "a program is needed, as in 'nnpa-sim exec -- ./program'");
    const std::string& program = options_.command[0];
    const Mode mode = session_.get().mode;
    require(trace_paths_.empty() || mode != Mode::functional, "--trace: functional mode simulates no time");
    std::vector<std::string> settings = session_.get().settings;
    if (is_switched_on("NNPA_SIM_PARTIAL") || yields_) settings.emplace_back("command.yield_after_blocks=1");
    const sim::Config config = sim::Config::load(device_, settings);

    OutputPaths paths({program, device_});
    std::optional<traces::OutputFile> json = paths.open(json_path_);
    for (const std::string& path : trace_paths_) paths.claim(path);
    const std::unique_ptr<traces::Sink> trace = traces::open_traces(trace_paths_, trace_options_);

    options_.sysroot = sysroot_;
    options_.guest = find_guest_part();
    options_.mode = simulator_mode(mode);
    options_.poisons = is_switched_on("NNPA_SIM_POISON") || poisons_;
    options_.keeps_history = trace != nullptr;
    options_.on_error = log_error;
    const s390x::Outcome outcome = s390x::exec(config, options_);

    if (!is_quiet_) {
      for (const std::string& warning : outcome.warnings) log_warning(warning);
      print_summary(view_exec(program, mode, outcome), /*standard_output_is_taken=*/true);
    }
    if (json) complete(json, exec_json(options_.command, mode, outcome));
    if (trace) outcome.write_trace(*trace, std::filesystem::path(program).filename());
    return end_like(outcome.ending);
  }

 private:
  s390x::ExecOptions options_;
  SessionArguments session_;
  std::string device_ = SessionOptions().device, sysroot_, json_path_;
  bool poisons_ = false, yields_ = false, is_quiet_ = false;
  std::vector<std::string> trace_paths_;
  traces::TraceOptions trace_options_;
};

}  // namespace

std::unique_ptr<Command> exec_command() { return std::make_unique<ExecCommand>(); }

}  // namespace nnpa::cli
