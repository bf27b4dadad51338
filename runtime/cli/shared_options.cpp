#include "nnpa/runtime/cli/shared_options.hpp"

#include <filesystem>

#include "nnpa/runtime/cli/console.hpp"
#include "nnpa/runtime/cli/log.hpp"
#include "nnpa/runtime/graph/option_text.hpp"
#include "nnpa/runtime/graph/shape_information.hpp"
#include "nnpa/runtime/session/config_file.hpp"

namespace nnpa::cli {
namespace {

/// At the last '=': a name may hold one, and these values do not.
std::pair<std::string, std::string> split_assignment(const std::string& word, std::string_view example) {
  const std::size_t split = word.rfind('=');
  require(split != std::string::npos && split > 0, "'", word, "' is not of the form ", example);
  return {word.substr(0, split), word.substr(split + 1)};
}

bool is_same_file(const std::string& a, const std::string& b) {
  namespace fs = std::filesystem;
  std::error_code error;
  // Devices and pipes can take several writers.
  if (fs::exists(a, error) && !fs::is_regular_file(a, error)) return false;
  const fs::path resolved = fs::weakly_canonical(fs::absolute(a, error), error);
  return !error && resolved == fs::weakly_canonical(fs::absolute(b, error), error);
}

}  // namespace

void SessionArguments::declare(OptionList& options) {
  options.heading("Device, software and placement");
  options.add("--device", "z16|z17|FILE", "the simulated machine (default z17)",
              [this](const std::string& word) {
                require(!word.empty(), "the value is empty");
                options_.device = word;
                options_.device_is_chosen = true;
              });
  declare_settings(options);
  options.add(
      "--stack", "NAME",
      "whose software is simulated: nnpa-sim (default), or IBM's compiler as onnx-mlir or onnx-mlir-2023",
      [this](const std::string& word) { options_.stack = parse_stack(word); });
  options.add(
      "--shapeInformation", "0:1x3x-1,...",
      "the input dimensions that onnx-mlir compiles as static; generated inputs take them",
      [this](const std::string& word) { check_shape_information(options_.shape_information = word); });
  options.add("--placement", "auto|device|host",
              text("on the accelerator goes what pays, all that can, or nothing (default ",
                   to_text(options_.placement), ")"),
              [this](const std::string& word) { options_.placement = parse_placement(word); });
  options.add("--config-file", "FILE", "an onnx-mlir JSON file that pins nodes", options_.config_file);
  const auto add_quantization_flag = [&](const std::string& name, const std::string& help,
                                         Option::Kind kind) {
    options.add(
        name, "LIST", help,
        [this, name](const std::string& list) {
          quantization_flags_.push_back(list.empty() ? name : text(name, "=", list));
        },
        kind);
  };
  add_quantization_flag("--nnpa-quant-dynamic",
                        "quantize to int8: [a]symActivation, [a]symWeight, perChannelWeight",
                        Option::Kind::flag);
  add_quantization_flag("--nnpa-quant-op-types", "what to quantize, among MatMul,Gemm,Conv",
                        Option::Kind::repeated);
  options.heading("Simulation");
  constexpr int kMostThreads = 1024;
  options.add("--threads", "N", "host threads (default: one for each core)", options_.threads, 0,
              kMostThreads);
  options.add("--max-memory", "SIZE",
              "refuse a larger tensor or plan, as in 4G (default: the machine's memory)",
              [this](const std::string& word) { options_.max_memory = parse_bytes(word); });
  options.add("--log-level", "LEVEL",
              "also show the library's log, from trace, debug, info, warning or error up; or off",
              set_log_level);
}

void SessionArguments::declare_mode(OptionList& options) {
  options.add("--mode", "MODE", "full (values and time; default), functional (values), timing, or lockstep",
              [this](const std::string& word) { options_.mode = parse_mode(word); });
}

void SessionArguments::declare_timing_mode(OptionList& options) {
  options.add("--mode", "timing", "the only mode, since no value is needed", [](const std::string& word) {
    require(word == "timing", "this command always runs in timing mode");
  });
}

void SessionArguments::declare_settings(OptionList& options) {
  options.add("--set", "KEY=VALUE", "change a device setting, as in scratchpad.bytes=262144; may be repeated",
              options_.settings);
}

void SessionArguments::settle() {
  piped_config_ = HeldConfigFile::in_place_of_pipe(options_.config_file);
  for (const std::string& warning : apply_quantization_flags(options_, quantization_flags_))
    log_warning(warning);
}

void InputArguments::declare(OptionList& options) {
  options.heading("Inputs (those not given are generated)");
  options.add("--input", "[NAME=]FILE", "an .npy, .npz, .pb or .csv file; may be repeated", files);
  options.add("--inputs", "DIR", "a folder of input_K.pb, input_K.npy or NAME.npy files", folder);
  options.add("--encoding", "NAME", "of a .csv file, as in windows-1252 or UTF-16 (default UTF-8)",
              csv.encoding);
  options.add("--decimal", "point|comma", "a .csv file's decimal mark (default: what its numbers show)",
              [this](const std::string& word) {
                require(word == "point" || word == "comma", "'", word, "' is neither point nor comma");
                csv.decimal_mark = word == "point" ? '.' : ',';
              });
  options.add("--batch", "N", "the size of each generated input's first open dimension",
              [this](const std::string& word) { generate.batch = parse_integer(word, 1); });
  options.add(
      "--dim", "NAME=N", "the size of a symbolic dimension (default 1); may be repeated",
      [this](const std::string& word) {
        const auto [name, size] = split_assignment(word, "batch=8");
        generate.dims[name] = parse_integer(size, 0);
      },
      Option::Kind::repeated);
  options.add(
      "--shape", "INPUT=1x128", "the shape of a generated input; may be repeated",
      [this](const std::string& word) {
        const auto [name, shape] = split_assignment(word, "input_ids=1x128");
        generate.shapes[name] = parse_shape(shape);
      },
      Option::Kind::repeated);
  options.add("--seed", "N", "for generated data and the model's random operators (default 0)",
              [this](const std::string& word) { generate.seed = parse_integer(word, 0); });
}

GatheredInputs InputArguments::gather(const Model& model) const {
  Notes notes;
  GatheredInputs inputs = gather(model, notes);
  for (const std::string& note : notes) log_note(note);
  return inputs;
}

Inputs InputArguments::read(const Model& model) const {
  Notes notes;
  Inputs inputs = read(model, notes);
  for (const std::string& note : notes) log_note(note);
  return inputs;
}

Inputs InputArguments::read(const Model& model, Notes& notes) const {
  Inputs inputs;
  // Tables come last, since they are for whatever inputs are left; and among them, those without a name.
  std::vector<InputArgument> tables;
  for (const std::string& file : files) {
    const InputArgument given = parse_input_argument(model, file);
    if (given.is_table()) {
      tables.insert(given.name.empty() ? tables.end() : tables.begin(), given);
    } else {
      add_input_file(inputs, model, file, notes);
    }
  }
  for (const InputArgument& table : tables)
    add_csv_file(inputs, model, table.path, {table.name, csv.encoding, csv.decimal_mark}, notes);
  if (!folder.empty()) {
    Inputs from_folder;
    add_input_folder(from_folder, model, folder, notes);
    // A file that is named outright takes the place of the folder's.
    inputs.merge(from_folder);
  }
  return inputs;
}

GatheredInputs InputArguments::gather(const Model& model, Notes& notes) const {
  GatheredInputs inputs{read(model, notes)};
  inputs.defaulted = defaulted_dimensions(inputs.tensors, model, generate);
  for (std::string& name : generate_inputs(inputs.tensors, model, generate))
    inputs.generated.insert(std::move(name));
  return inputs;
}

Shape parse_shape(std::string_view word) {
  Shape shape;
  if (word == "scalar") return shape;
  if (word.starts_with('[') && word.ends_with(']')) word = word.substr(1, word.size() - 2);
  for (const std::string& size : split_list(word, "xX,")) shape.push_back(parse_integer(size, 0));
  return shape;
}

void OutputPaths::claim(const std::string& path) {
  if (is_standard_output(path)) {
    require(!std::exchange(has_standard_output_, true), "only one output can go to standard output");
    return;
  }
  for (const std::string& other : taken_)
    require(!is_same_file(path, other), "'", path, "' is already an input or an output of this command");
  taken_.push_back(path);
}

std::optional<traces::OutputFile> OutputPaths::open(const std::string& path) {
  if (path.empty()) return std::nullopt;
  claim(path);
  return traces::OutputFile(path);
}

void complete(std::optional<traces::OutputFile>& file, std::string_view contents) {
  if (!file) return;
  file->write(contents);
  file->commit();
}

}  // namespace nnpa::cli
