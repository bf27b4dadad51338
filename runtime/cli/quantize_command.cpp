// nnpa-sim quantize
#include <cmath>

#include "nnpa/runtime/cli/commands.hpp"
#include "nnpa/runtime/cli/console.hpp"
#include "nnpa/runtime/cli/log.hpp"
#include "nnpa/runtime/cli/model_command.hpp"
#include "nnpa/runtime/cli/quantize_view.hpp"
#include "nnpa/runtime/cli/report_view.hpp"
#include "nnpa/runtime/cli/study_options.hpp"
#include "nnpa/runtime/data/data_folders.hpp"
#include "nnpa/runtime/graph/memory_limit.hpp"
#include "nnpa/runtime/graph/messages.hpp"

namespace nnpa::cli {
namespace {

class QuantizeCommand : public ModelCommand {
 public:
  std::string name() const override { return "quantize"; }
  std::string summary() const override {
    return "Calibrate a float model on samples, and write it as int8 ONNX with s8 where that pays";
  }

  void declare(OptionList& options) override {
    declare_model(options);
    options.heading("Quantization (--inputs may also be a folder of such folders, or of .npz files)");
    options.add("--max-error", "E",
                text("the most relative L2 error that an output may have (default ", options_.max_error, ")"),
                [this](const std::string& word) { options_.max_error = parse_real(word, 0, HUGE_VAL); });
    declare_json(options);
    options.add("-o,--output", "FILE", "the quantized model; required", output_path_);
    options.add("--external-data-above", "SIZE", "a larger model's tensors go into FILE.data (default 1G)",
                [this](const std::string& word) { options_.most_embedded_bytes = parse_bytes(word); });
  }

  int run_model() override {
    require(!output_path_.empty(), "say where the quantized model goes, with -o FILE");
    require(can_be_read_again(model_path_), "'", model_path_, "' is a pipe, and the model is read twice");
    options_.session = session_.get();
    const MemoryLimit limit(options_.session.max_memory);
    const Model model = Model::load(model_path_);
    const InputSets samples = input_sets(model);
    OutputPaths paths = output_paths(sample_files());
    paths.claim(output_path_);
    if (json_path_ == output_path_ + ".data") fail("--json: '", json_path_, "' is kept for the model's data");
    ReportFiles files = open_report_files(paths);

    samples.load(0);
    if (!first_set_.generated.empty()) {
      log_warning(text("the scales will suit made-up data, since no samples were given for: ",
                       joined({first_set_.generated.begin(), first_set_.generated.end()})));
    }
    const QuantizeResult result = [&] {
      Progress progress("quantizing");
      QuantizeOptions options = options_;
      options.progress = [&](double share) { progress.update(share); };
      return quantize(model_path_, samples, output_path_, options);
    }();
    complete(files.json, result.to_json());

    for (const std::string& note : result.notes) log_note(note);
    std::vector<std::string> written = result.files;
    written.push_back(json_path_);
    print_summary(
        text(view_title(model, result.original.report), view_inputs(model, first_set_, inputs_.generate.seed),
             view_quantization(result), view_written(written)),
        paths.has_standard_output());
    return result.written() ? kDone : kResultsDiffer;
  }

 private:
  /// Those of --inputs.
  std::vector<std::string> sample_files() const {
    if (inputs_.folder.empty()) return {};
    std::vector<std::string> sets = input_sets_in(inputs_.folder), files;
    sets.push_back(inputs_.folder);
    for (const std::string& set : sets) {
      files.push_back(set);
      if (set.ends_with(".npz")) continue;
      for (const DataFile& file : tensor_files_in(set)) files.push_back(file.path);
    }
    return files;
  }

  QuantizeOptions options_;
  std::string output_path_;
};

}  // namespace

std::unique_ptr<Command> quantize_command() { return std::make_unique<QuantizeCommand>(); }

}  // namespace nnpa::cli
