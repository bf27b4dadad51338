#include "nnpa/runtime/studies/quantize/model_output.hpp"

#include <filesystem>

#include "nnpa/runtime/session/writing.hpp"

namespace nnpa::quantizer {

namespace fs = std::filesystem;

ModelOutput::ModelOutput(const onnx::SourceModel& source, std::string path)
    : source_(source), path_(std::move(path)) {
  require(!path_.empty(), "the output's path is empty");
  writing([&] { file_.emplace(open(path_)); });
}

traces::OutputFile ModelOutput::open(const std::string& path) const {
  for (const std::string& input : source_.files()) {
    std::error_code absent;
    require(!fs::equivalent(path, input, absent), "writing '", path, "' would overwrite '", input,
            "', which holds the float model");
  }
  return traces::OutputFile(path);
}

Strings ModelOutput::write(const Graph& graph, int opset, std::uint64_t most_embedded_bytes) {
  const std::string data_path = path_ + ".data";
  std::optional<traces::OutputFile> data;
  const auto write_data = [&](std::string_view bytes) {
    if (!data) {
      std::error_code absent;
      require(path_ != "-" && !fs::is_other(path_, absent),
              "the model is large enough to need external data, so it must go to a regular file");
      data.emplace(open(data_path));
    }
    data->write(bytes);
  };
  writing([&] {
    source_.write(graph, opset, [&](std::string_view bytes) { file_->write(bytes); },
                  {fs::path(data_path).filename(), most_embedded_bytes, write_data});
    // A full disk must show before either file takes the place of an earlier one.
    file_->flush();
    if (data) data->commit();
    file_->commit();
  });
  return data ? Strings{path_, data_path} : Strings{path_};
}

}  // namespace nnpa::quantizer
