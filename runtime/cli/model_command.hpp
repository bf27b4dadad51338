// What the commands that run one model and write its report have in common.
#pragma once

#include "nnpa/runtime/cli/shared_options.hpp"
#include "nnpa/runtime/studies/compare.hpp"
#include "nnpa/runtime/studies/estimate.hpp"

namespace nnpa::cli {

class ModelCommand : public Command {
 public:
  int run() final;

 protected:
  /// --json and --save-config-file, opened.
  struct ReportFiles {
    std::optional<traces::OutputFile> json, config;
  };

  /// The command's own work, once the options have been reconciled.
  virtual int run_model() = 0;

  /// MODEL, and the options about inputs and the session.
  void declare_model(OptionList& options);
  /// Each of these two starts the options about outputs.
  void declare_json(OptionList& options);
  void declare_report_files(OptionList& options);
  /// Also sets `defaulted_`.
  GatheredInputs gather_inputs(const Model& model);
  /// Those of --inputs if it holds several, and otherwise the one. Loading the first sets `first_set_`.
  InputSets input_sets(const Model& model);
  /// Guards the files that the command reads, and these.
  OutputPaths output_paths(std::vector<std::string> read = {}) const;
  ReportFiles open_report_files(OutputPaths& paths) const;
  /// None unless the report has our own stack's times, and the user wants it.
  std::optional<Estimate> estimate_beside(const Report& report, const Model& model,
                                          const Inputs& inputs) const;
  /// Adds a warning to the report if a quantization flag has made the model slower.
  void warn_of_slow_quantization(Report& report, const Model& model, const Inputs& inputs) const;
  /// Writes those that are still open. Also prints the report's warnings.
  void write_report_files(ReportFiles& files, const Report& report, const std::optional<Estimate>& estimate,
                          Report::Sections sections = {}) const;

  std::string model_path_;
  InputArguments inputs_;
  SessionArguments session_;
  std::string json_path_, saved_config_path_;
  /// A node's error names these dimensions.
  std::vector<std::string> defaulted_;
  GatheredInputs first_set_;

 private:
  bool without_estimate_ = false;
  std::set<std::string> notes_given_;
};

}  // namespace nnpa::cli
