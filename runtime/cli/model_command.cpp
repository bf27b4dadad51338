#include "nnpa/runtime/cli/model_command.hpp"

#include "nnpa/runtime/cli/console.hpp"
#include "nnpa/runtime/cli/log.hpp"
#include "nnpa/runtime/data/data_folders.hpp"
#include "nnpa/runtime/session/config_file.hpp"
#include "nnpa/runtime/studies/compile_options.hpp"
#include "nnpa/runtime/studies/slow_quantization.hpp"

namespace nnpa::cli {

void ModelCommand::declare_model(OptionList& options) {
  options.add("MODEL", "", "an ONNX file", model_path_);
  inputs_.declare(options);
  session_.declare(options);
}

int ModelCommand::run() {
  session_.settle();
  inputs_.generate.shape_information = with_compile_options(session_.get()).shape_information;
  session_.set_seed(inputs_.generate.seed);
  try {
    return run_model();
  } catch (const Error& error) {
    throw naming_defaults(error, defaulted_);
  }
}

GatheredInputs ModelCommand::gather_inputs(const Model& model) {
  GatheredInputs inputs = inputs_.gather(model);
  defaulted_ = inputs.defaulted;
  return inputs;
}

void ModelCommand::declare_json(OptionList& options) {
  options.heading("Outputs");
  options.add("--json", "FILE", "write the report; - is standard output", json_path_);
}

void ModelCommand::declare_report_files(OptionList& options) {
  declare_json(options);
  options.add("--save-config-file", "FILE", "write each node's unit and precision as an onnx-mlir JSON file",
              saved_config_path_);
  options.flag("--no-estimate", "leave out what onnx-mlir would take", without_estimate_);
}

InputSets ModelCommand::input_sets(const Model& model) {
  std::vector<InputArguments> sets;
  for (const std::string& path :
       inputs_.folder.empty() ? std::vector<std::string>() : input_sets_in(inputs_.folder)) {
    InputArguments& set = sets.emplace_back(inputs_);
    set.folder = path.ends_with(".npz") ? "" : path;
    if (set.folder.empty()) set.files.push_back(path);
  }
  if (sets.empty()) sets.push_back(inputs_);
  return {sets.size(), [this, model, sets](std::size_t index) {
            Notes notes;
            const GatheredInputs inputs = sets[index].gather(model, notes);
            for (const std::string& note : notes) {
              if (notes_given_.insert(note).second) log_note(note);
            }
            defaulted_ = inputs.defaulted;
            if (index == 0) first_set_ = inputs;
            return inputs.tensors;
          }};
}

OutputPaths ModelCommand::output_paths(std::vector<std::string> read) const {
  const SessionOptions& options = session_.get();
  read.insert(read.end(), {model_path_, options.device});
  for (const std::string& file : inputs_.files) read.push_back(file.substr(file.find('=') + 1));
  // A configuration may be saved over itself on purpose.
  if (options.config_file != saved_config_path_) read.push_back(options.config_file);
  return OutputPaths(read);
}

ModelCommand::ReportFiles ModelCommand::open_report_files(OutputPaths& paths) const {
  return {paths.open(json_path_), paths.open(saved_config_path_)};
}

std::optional<Estimate> ModelCommand::estimate_beside(const Report& report, const Model& model,
                                                      const Inputs& inputs) const {
  if (without_estimate_ || report.stack != StackKind::nnpa_sim || report.mode == Mode::functional)
    return std::nullopt;
  // It is about as quick as our own run in timing mode. The limit is for a model on which it is not.
  constexpr double kSpareSeconds = 2;
  Progress progress("estimating");
  return estimate_onnx_mlir(model, inputs,
                            {.session = session_.get(),
                             .time_limit_s = kSpareSeconds + report.wall.run_s.at(0),
                             .progress = [&](double share) { progress.update(share); }});
}

void ModelCommand::warn_of_slow_quantization(Report& report, const Model& model, const Inputs& inputs) const {
  Progress progress("timing without quantization");
  const std::optional<std::string> warning = slow_quantization_warning(
      model, inputs, session_.get(), report, [&](double share) { progress.update(share); });
  if (warning) report.warnings.push_back(*warning);
}

void ModelCommand::write_report_files(ReportFiles& files, const Report& report,
                                      const std::optional<Estimate>& estimate,
                                      Report::Sections sections) const {
  if (estimate) sections.emplace_back("estimate", estimate->to_json());
  if (files.json) complete(files.json, report.to_json(sections));
  if (files.config) complete(files.config, config_file_text(report, session_.get()));
  for (const std::string& warning : report.warnings) log_warning(warning);
}

}  // namespace nnpa::cli
