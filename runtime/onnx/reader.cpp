#include "nnpa/runtime/onnx/reader.hpp"

#include "nnpa/runtime/graph/messages.hpp"
#include "nnpa/runtime/onnx/graph_reader.hpp"
#include "nnpa/runtime/onnx/skim.hpp"

namespace nnpa::onnx {
namespace {

/// `what` is "model" or "tensor".
void parse_file(const InputFile& file, Message kind, std::string_view what,
                google::protobuf::MessageLite& into) {
  if (const std::string foreign = file.foreign_kind(); !foreign.empty())
    fail("not an ONNX ", what, ": the file is ", foreign);
  require(into.ParseFromString(skim(file, kind)), "the file is not an ONNX ", what,
          ", is damaged, or nests graphs more than ", kMaxNesting, " deep");
}

}  // namespace

wire::Model parse_model(const InputFile& file) {
  wire::Model model;
  parse_file(file, Message::model, "model", model);
  require(model.has_graph(), "the file holds no graph: it is not an ONNX model, or is truncated");
  require(model.graph().outputs_size() > 0, "the graph has no outputs");
  return model;
}

std::shared_ptr<const Graph> read_model(const std::shared_ptr<const InputFile>& file, ExternalData external) {
  return at_place(file->path(), [&] {
    const wire::Model model = parse_model(*file);
    TensorReader tensors(file, external);
    return read_graph(model, tensors);
  });
}

std::pair<std::string, Tensor> read_tensor(const std::shared_ptr<const InputFile>& file,
                                           ExternalData external) {
  return at_place(file->path(), [&] {
    wire::Tensor message;
    parse_file(*file, Message::tensor, "tensor", message);
    require(message.has_dtype(), "the file is not an ONNX tensor");
    return std::pair(message.name(), TensorReader(file, external).read(message).snapshot());
  });
}

std::pair<Strings, Tensor> read_maps(const std::shared_ptr<const InputFile>& file) {
  return at_place(file->path(), [&] {
    wire::Sequence message;
    parse_file(*file, Message::other, "sequence", message);
    require(message.tensors_size() == 0, "the sequence holds tensors, not maps");
    TensorReader tensors(file, ExternalData::refused);
    Strings keys;
    Floats cells;
    for (const wire::Sequence::Map& map : message.maps()) {
      Strings own(map.text_keys().begin(), map.text_keys().end());
      for (const std::int64_t key : map.keys()) own.push_back(text(key));
      if (keys.empty()) keys = own;
      require(own == keys && map.values().tensors_size() == std::ssize(keys),
              "the maps do not have the same keys");
      for (const wire::Tensor& value : map.values().tensors()) {
        for (const double cell : tensors.read(value).to_doubles()) cells.push_back(static_cast<float>(cell));
      }
    }
    return std::pair(keys, Tensor::of<float>({message.maps_size(), std::ssize(keys)}, cells));
  });
}

}  // namespace nnpa::onnx
