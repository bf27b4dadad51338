#include "nnpa/runtime/studies/side_run.hpp"

#include "nnpa/runtime/session/held_config_file.hpp"
#include "nnpa/traces/log/silence.hpp"

namespace nnpa {

SideRun run_aside(const Model& model, const Inputs& inputs, SessionOptions options,
                  const std::function<void(double)>& progress) {
  const log::Silence silence;
  options.mode = Mode::timing;
  options.threads = 1;
  std::exception_ptr cancellation;
  const auto report_progress = [&](double share) {
    try {
      if (progress) progress(share);
    } catch (...) {
      cancellation = std::current_exception();
      throw;
    }
  };
  try {
    for (const std::string& path : {options.device, options.config_file})
      require(can_be_read_again(path), "'", path, "' can be read only once");
    Session session(model, std::move(options));
    session.run(inputs, {.progress = report_progress});
    return {.report = session.report()};
  } catch (const std::exception& error) {
    if (cancellation) std::rethrow_exception(cancellation);
    return {.refusal = error.what(), .error = std::current_exception()};
  }
}

}  // namespace nnpa
