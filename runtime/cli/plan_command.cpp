// nnpa-sim plan
#include "nnpa/runtime/cli/advice_view.hpp"
#include "nnpa/runtime/cli/commands.hpp"
#include "nnpa/runtime/cli/console.hpp"
#include "nnpa/runtime/cli/log.hpp"
#include "nnpa/runtime/cli/model_command.hpp"
#include "nnpa/runtime/cli/plan_view.hpp"
#include "nnpa/runtime/cli/report_view.hpp"
#include "nnpa/runtime/graph/memory_limit.hpp"

namespace nnpa::cli {
namespace {

class PlanCommand : public ModelCommand {
 public:
  std::string name() const override { return "plan"; }
  std::string summary() const override {
    return "Show where the time goes and why, and what to change, without computing values";
  }

  void declare(OptionList& options) override {
    declare_model(options);
    options.heading("Advice (with an onnx-mlir stack)");
    options.add("--advice", "LIST", "the changes to try, among shapes,pins,quantize (default: all); or none",
                [this](const std::string& list) { advising_.kinds = parse_change_kinds(list); });
    options.add("--advice-time", "SECONDS",
                text("real time for the search (default ", advising_.time_limit_s, ")"),
                [this](const std::string& word) { advising_.time_limit_s = parse_real(word, 0, 1e6); });
    declare_report_files(options);
    options.flag("--all-nodes", "list every node, the repeated and the folded ones too", all_nodes_);
  }

  int run_model() override {
    SessionOptions options = session_.get();
    options.mode = Mode::timing;
    const MemoryLimit limit(options.max_memory);
    Session session(Model::load(model_path_), options);
    const Model& model = session.model();
    const GatheredInputs inputs = gather_inputs(model);
    OutputPaths paths = output_paths();
    ReportFiles files = open_report_files(paths);

    Report report = plan(session, inputs.tensors);
    warn_of_slow_quantization(report, model, inputs.tensors);
    const std::optional<Estimate> estimate = estimate_beside(report, model, inputs.tensors);
    const std::optional<Advice> advice = seek_advice(model, inputs.tensors);
    Report::Sections sections;
    if (advice) {
      sections.emplace_back("advice", advice->to_json());
      complete(files.config, advice->config_file);
      files.config.reset();
    }
    write_report_files(files, report, estimate, sections);
    print_summary(text(view_title(model, report), view_time_by_reason(report),
                       view_inputs(model, inputs, inputs_.generate.seed), view_nodes(report, all_nodes_),
                       view_offload(report), view_latency(report), view_estimate(estimate),
                       advice ? view_advice(*advice, advising_, !saved_config_path_.empty()) : ""),
                  paths.has_standard_output());
    return kDone;
  }

 private:
  static Report plan(Session& session, const Inputs& inputs) {
    Progress progress("planning");
    session.run(inputs, {.progress = [&](double share) { progress.update(share); }});
    return session.report();
  }

  std::optional<Advice> seek_advice(const Model& model, const Inputs& inputs) {
    advising_.session = session_.get();
    if (advising_.session.stack == StackKind::nnpa_sim || advising_.kinds.empty()) return std::nullopt;
    if (!saved_config_path_.empty() && !is_standard_output(saved_config_path_))
      advising_.config_path = saved_config_path_;
    Progress progress("looking for changes");
    AdviceOptions options = advising_;
    options.progress = [&](double share) { progress.update(share); };
    try {
      return advise(model, inputs, options);
    } catch (const Error& error) {
      log_warning(text("there is no advice: ", error.what()));
      return std::nullopt;
    }
  }

  AdviceOptions advising_;
  bool all_nodes_ = false;
};

}  // namespace

std::unique_ptr<Command> plan_command() { return std::make_unique<PlanCommand>(); }

}  // namespace nnpa::cli
