// nnpa-sim plan
#include "nnpa/runtime/cli/commands.hpp"
#include "nnpa/runtime/cli/console.hpp"
#include "nnpa/runtime/cli/model_command.hpp"
#include "nnpa/runtime/cli/report_view.hpp"
#include "nnpa/runtime/graph/memory_limit.hpp"

namespace nnpa::cli {
namespace {

class PlanCommand : public ModelCommand {
 public:
  std::string name() const override { return "plan"; }
  std::string summary() const override {
    return "Show each node's unit, precision, estimated time and reason, without computing values";
  }

  void declare(OptionList& options) override {
    declare_model(options);
    declare_report_files(options);
  }

  int run_model() override {
    SessionOptions options = session_.get();
    options.mode = Mode::timing;
    const MemoryLimit limit(options.max_memory);
    Session session(Model::load(model_path_), options);
    const GatheredInputs inputs = inputs_.gather(session.model());
    OutputPaths paths = output_paths();
    ReportFiles files = open_report_files(paths);

    Progress progress("planning");
    session.run(inputs.tensors, {.progress = [&](double share) { progress.update(share); }});
    const Report report = session.report();
    write_report_files(files, report);
    print_summary(
        text(view_title(session.model(), report), view_inputs(session.model(), inputs, inputs_.generate.seed),
             view_all_nodes(report), view_latency(report), view_offload(report)),
        paths.has_standard_output());
    return kDone;
  }
};

}  // namespace

std::unique_ptr<Command> plan_command() { return std::make_unique<PlanCommand>(); }

}  // namespace nnpa::cli
