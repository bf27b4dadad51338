#include "nnpa/runtime/studies/compare.hpp"

#include <cctype>

#include "nnpa/runtime/data/tensor_files.hpp"
#include "nnpa/runtime/graph/graph.hpp"
#include "nnpa/runtime/graph/memory_limit.hpp"
#include "nnpa/runtime/graph/option_text.hpp"
#include "nnpa/runtime/studies/accuracy.hpp"
#include "nnpa/runtime/studies/accuracy_json.hpp"
#include "nnpa/runtime/studies/compile_options.hpp"
#include "nnpa/runtime/studies/error_range.hpp"
#include "nnpa/runtime/studies/side_run.hpp"
#include "nnpa/runtime/studies/slow_quantization.hpp"
#include "nnpa/runtime/studies/stand_in.hpp"
#include "nnpa/traces/text.hpp"

namespace nnpa {
namespace {

/// Writes one input set's intermediate tensors. A value has the same file name on every path.
class TensorDump {
 public:
  TensorDump(std::string folder, std::size_t set) : folder_(std::move(folder)), set_(set) {}

  /// Null if nothing is to be written.
  std::function<void(const Observation&)> observer(const std::string& path) {
    if (folder_.empty()) return nullptr;
    const std::string folder = text(folder_, "/", path, "/set_", set_);
    prepare_output_folder(folder);
    return [this, folder, trips = std::map<std::string, int>()](const Observation& seen) mutable {
      const std::size_t number =
          numbers_.emplace(std::pair(seen.name, trips[seen.name]++), numbers_.size()).first->second;
      constexpr std::size_t kLongestName = 200;
      std::string name = seen.name.substr(0, kLongestName);
      std::ranges::replace_if(
          name, [](unsigned char c) { return std::isalnum(c) == 0 && c != '.' && c != '-'; }, '_');
      write_npy(text(folder, "/", number, "_", name, ".npy"), seen.value);
    };
  }

 private:
  std::string folder_;
  std::size_t set_;
  std::map<std::pair<std::string, int>, std::size_t> numbers_;
};

struct ComparedPath {
  std::string name;
  SessionOptions options;
  bool is_reference_model = false;
  StandIn runner;
  OutputTally outputs;
  NodeTally nodes;
};

std::vector<ComparedPath> open_paths(const Model& model, const InputSets& sets, const CompareOptions& options,
                                     Comparison& comparison) {
  std::vector<ComparedPath> paths;
  const auto open = [&](const std::string& name, const SessionOptions& session, bool of_reference) {
    const bool is_other = of_reference && options.reference;
    paths.push_back({name, session, is_other, StandIn(is_other ? *options.reference : model, model, session),
                     OutputTally(options.threshold)});
  };
  open("fp32", reference_options(options.session), true);

  // A quantized model is judged as it is, beside what its original does in fp16.
  bool is_s8_path = false;
  if (options.reference) {
    SessionOptions ours = paths[0].options;
    ours.stack = StackKind::nnpa_sim;
    const SideRun run = run_aside(model, sets.load(0), ours, nullptr);
    if (run.error) std::rethrow_exception(run.error);
    is_s8_path = is_quantized(*run.report);
  }

  SessionOptions fp16 = options.session, s8 = options.session;
  fp16.mode = s8.mode = Mode::full;
  open("fp16", without_quantization(fp16, (is_s8_path ? *options.reference : model).graph()), is_s8_path);
  if (!s8.quantization && s8.config_file.empty() && !is_s8_path) s8.quantization.emplace();
  try {
    open("s8", s8, false);
  } catch (const Error& error) {
    if (options.session.quantization || is_s8_path) throw;
    comparison.notes.push_back(text("s8 is left out: ", error.what()));
  }
  return paths;
}

}  // namespace

double PathAccuracy::error() const {
  double floats = -1, all = 0;
  for (std::size_t i = 0; i < outputs.size(); ++i) {
    all = std::max(all, outputs[i].error);
    if (is_float(report.outputs.at(i).second.dtype)) floats = std::max(floats, outputs[i].error);
  }
  return floats >= 0 ? floats : all;
}

std::string Comparison::to_json() const {
  std::vector<std::string> path_items, note_items;
  std::ranges::transform(paths, std::back_inserter(path_items), path_json);
  std::ranges::transform(notes, std::back_inserter(note_items), traces::json_string);
  const StackKind stack = paths.empty() ? StackKind::nnpa_sim : paths[0].report.stack;
  return text(R"({"schema": )", kSchema, R"(, "stack": ")", to_text(stack), R"(", "placement": ")",
              to_text(paths.size() > 1 ? paths[1].report.placement : Placement::device),
              R"(", "input_sets": )", input_sets, ",\n \"notes\": ", json_list(note_items, "  "),
              ",\n \"paths\": ", json_list(path_items, "  "), "}\n");
}

Comparison compare(const Model& model, const InputSets& sets, const CompareOptions& options) {
  require(sets.count > 0, "there are no inputs to compare on");
  const MemoryLimit limit(options.session.max_memory);
  Comparison comparison{sets.count};
  std::vector<ComparedPath> paths = open_paths(model, sets, options, comparison);
  double steps_done = 0;
  const auto step = [&] {
    if (options.progress) options.progress(++steps_done / static_cast<double>(sets.count * paths.size()));
  };

  // The multiply-adds that the slow sums would have to do.
  std::uint64_t fp16_macs = 0;
  for (std::size_t set = 0; set < sets.count; ++set) {
    const Inputs inputs = sets.load(set);
    ValueHistory history;
    for (const auto& [name, tensor] : inputs) history[name] = {tensor};
    TensorDump dump(options.dump_folder, set);
    const auto dump_reference = dump.observer(paths[0].name);
    std::uint64_t kept_bytes = 0;
    const std::vector<Output> want =
        paths[0].runner.run(inputs, {.observer = [&](const Observation& seen) {
                              MemoryLimit::check(kept_bytes += seen.value.byte_size(),
                                                 "keeping the reference's intermediate tensors");
                              history[seen.name].push_back(seen.value.clone());
                              if (dump_reference) dump_reference(seen);
                            }});
    paths[0].outputs.add(want, want, paths[0].runner.report());
    step();
    for (ComparedPath& path : std::span(paths).subspan(1)) {
      const std::vector<Output> got = path.runner.pick(path.nodes.add(
          path.runner.session(), path.runner.adapt(inputs), history, dump.observer(path.name)));
      Report report = path.runner.report();
      fp16_macs += report.macs.fp16;
      path.outputs.add(got, want, std::move(report));
      step();
    }
  }

  for (const ComparedPath& path : paths) {
    PathAccuracy& result = comparison.paths.emplace_back(path.outputs.result(path.name));
    result.nodes = path.nodes.result();
    if (options.reference) result.model = (path.is_reference_model ? *options.reference : model).name();
    result.is_reference_model = path.is_reference_model;
    for (const std::string& warning : result.report.warnings)
      comparison.notes.push_back(text(path.name, ": ", warning));
  }
  // Where onnx-mlir cannot quantize, it compiles the model as it is.
  if (const PathAccuracy& last = comparison.paths.back(); options.session.stack != StackKind::nnpa_sim &&
                                                          last.name == "s8" && last.report.macs.s8 == 0 &&
                                                          !paths[1].is_reference_model) {
    comparison.notes.push_back(text("s8 is left out: ", to_text(options.session.stack),
                                    " quantizes nothing in this model on ", last.report.device_name));
    comparison.paths.pop_back();
  }
  if (comparison.paths[1].report.macs.s8 > 0) {
    comparison.notes.push_back(
        options.reference
            ? "the reference is quantized itself, so these errors are not against a float model"
            : "the model is quantized already: the fp32 and fp16 paths keep its int8 parts, so these errors "
              "leave out the harm of quantizing it; give its float original as the reference");
  }
  if (options.session.quantization && !paths[1].is_reference_model) {
    if (auto warning = slow_quantization_warning(comparison.paths.back().report, comparison.paths[1].report))
      comparison.notes.push_back(std::move(*warning));
  }

  if (options.error_range.value_or(fp16_macs <= kMostMacsForErrorRange)) {
    std::vector<SessionOptions> sessions;
    std::ranges::transform(paths, std::back_inserter(sessions), &ComparedPath::options);
    paths.clear();
    add_error_range(model, sets, options, sessions, comparison);
  }
  return comparison;
}

}  // namespace nnpa
