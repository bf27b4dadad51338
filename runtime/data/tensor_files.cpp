#include "nnpa/runtime/data/tensor_files.hpp"

#include <unistd.h>

#include <cerrno>
#include <filesystem>

#include "nnpa/runtime/data/inputs.hpp"
#include "nnpa/runtime/data/npy.hpp"
#include "nnpa/runtime/graph/messages.hpp"
#include "nnpa/runtime/onnx/reader.hpp"
#include "nnpa/runtime/session/writing.hpp"
#include "nnpa/traces/text.hpp"

namespace nnpa {
namespace {

void put_npy(traces::OutputFile& file, const Tensor& tensor) {
  const Tensor stored = tensor.dtype() == DType::bfloat16 ? convert_tensor(tensor, DType::float32) : tensor;
  npy::write_array(stored, [&](std::string_view bytes) { file.write(bytes); });
}

void put_maps(traces::OutputFile& file, const Output& output) {
  const std::vector<double> cells = output.tensor.to_doubles();
  const std::size_t columns = output.map_keys.size();
  file.write("[");
  for (std::size_t i = 0; i < cells.size(); ++i) {
    if (i % columns == 0) file.write(i == 0 ? "\n  {" : ",\n  {");
    file.write(text(traces::json_string(output.map_keys[i % columns]), ": ", traces::json_number(cells[i]),
                    (i + 1) % columns == 0 ? "}" : ", "));
  }
  file.write("\n]\n");
}

}  // namespace

std::vector<NamedTensor> read_tensors(const std::string& path) {
  const auto file = std::make_shared<InputFile>(path);
  if (npy::is_array(*file)) return {{"", at_place(path, [&] { return npy::read_array(*file); })}};
  std::vector<NamedTensor> tensors;
  if (npy::is_archive(*file)) {
    for (auto& [name, tensor] : at_place(path, [&] { return npy::read_archive(*file); }))
      tensors.push_back({name, tensor});
    return tensors;
  }
  const std::string kind = file->foreign_kind();
  require(kind.empty() && !path.ends_with(".npy") && !path.ends_with(".npz"), path,
          ": not an .npy, .npz or .pb tensor", kind.empty() ? "" : ": the file is ", kind);
  const auto [name, tensor] = onnx::read_tensor(file, onnx::ExternalData::beside_the_file);
  return {{name, tensor}};
}

void write_npy(const std::string& path, const Tensor& tensor) {
  writing([&] {
    traces::OutputFile file(path);
    put_npy(file, tensor);
    file.commit();
  });
}

void prepare_output_folder(const std::string& folder) {
  std::error_code error;
  std::filesystem::create_directories(folder, error);
  if (error)
    throw Error(ErrorKind::output, text("cannot create the folder '", folder, "': ", error.message()));
  if (access(folder.c_str(), W_OK | X_OK) != 0)
    throw Error(ErrorKind::output,
                text("cannot write to '", folder, "': ", std::generic_category().message(errno)));
}

void write_outputs(const std::string& folder, const std::vector<Output>& outputs) {
  prepare_output_folder(folder);
  writing([&] {
    std::vector<traces::OutputFile> files;
    for (const Output& output : outputs) {
      const bool is_tensor = output.map_keys.empty();
      files.emplace_back(text(folder, "/output_", files.size(), is_tensor ? ".npy" : ".json"));
      is_tensor ? put_npy(files.back(), output.tensor) : put_maps(files.back(), output);
    }
    for (traces::OutputFile& file : files) file.commit();
  });
}

}  // namespace nnpa
