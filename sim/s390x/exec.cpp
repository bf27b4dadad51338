// Starts the server and QEMU, and explains an ending that QEMU or the dynamic linker leaves unexplained.
#include "nnpa/sim/s390x/exec.hpp"

#include <fmt/core.h>

#include <csignal>
#include <stdexcept>

#include "nnpa/sim/s390x/private_folder.hpp"
#include "nnpa/sim/s390x/process.hpp"
#include "nnpa/sim/s390x/program.hpp"
#include "nnpa/sim/s390x/qemu.hpp"
#include "nnpa/sim/s390x/server.hpp"
#include "nnpa/sim/s390x/service.hpp"
#include "nnpa/sim/settings/settings.hpp"

namespace nnpa::s390x {
namespace {

std::string explain_illegal_instruction(const Observations& seen) {
  constexpr std::string_view kAdvice =
      "Compile for z16 or earlier, as with -march=z16; such code can still use all of the z17's accelerator";
  if (!seen.z17_file.empty())
    return fmt::format("'{}' has general instructions of the z17, which QEMU lacks. {}", seen.z17_file,
                       kAdvice);
  return fmt::format(
      "the program met an illegal instruction. It may be one of the z17's, which QEMU lacks. {}", kAdvice);
}

std::string explain_failure_to_load(const Program& program) {
  return fmt::format(
      "the program's libraries could not be loaded from the root '{}'. Add the folder that has their s390x "
      "builds to LD_LIBRARY_PATH, or name a root that has them with --sysroot",
      program.sysroot.string());
}

}  // namespace

const Tally& Outcome::tally() const { return timeline->tally(); }

const sim::Simulator& Outcome::simulator() const { return timeline->simulator(); }

void Outcome::write_trace(traces::Sink& sink, const std::string& subject) const {
  timeline->write_trace(sink, subject);
}

Outcome exec(const sim::Config& config, const ExecOptions& options) {
  if (config.settings().extensions.cell_format != isa::CellFormat::dlfloat16) {
    throw std::runtime_error(
        "an s390x program converts its values to DLFloat16 itself, so the device's cell_format must be that");
  }
  const Program program = find_program(options.command.at(0), options.sysroot);
  const std::filesystem::path qemu = find_qemu();

  // From here on no signal ends this process, so the folder is always removed.
  const SignalRelay relay;
  const PrivateFolder folder(options.guest, program.path);
  const auto timeline = std::make_shared<Timeline>(config, options.mode, options.keeps_history);
  Service service(config, options, *timeline, folder.file(kCountsFile));
  Server server(folder.file(kSocketFile), [&](Connection& connection) { service.serve(connection); });
  const pid_t child = relay.spawn(qemu_invocation(qemu, program, folder.file(kGuestFile), options.command));
  server.start();
  const Ending ending = relay.wait_for(child);
  server.stop();

  const Observations seen = service.finish();
  if (ending.signal == SIGILL && !seen.explains_sigill) options.on_error(explain_illegal_instruction(seen));
  if (program.is_dynamic && !seen.is_loaded && ending.status != 0)
    options.on_error(explain_failure_to_load(program));
  return {ending, seen.warnings, timeline};
}

}  // namespace nnpa::s390x
