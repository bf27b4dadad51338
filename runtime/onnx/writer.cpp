#include "nnpa/runtime/onnx/writer.hpp"

#include "nnpa/runtime/graph/messages.hpp"
#include "nnpa/runtime/onnx/functions.hpp"
#include "nnpa/runtime/onnx/graph_writer.hpp"
#include "nnpa/runtime/onnx/skim.hpp"

namespace nnpa::onnx {
namespace {

/// From this version on, initializers need not be listed as inputs, and opset 10 is known.
constexpr std::int64_t kLeastIrVersion = 5;
/// A protobuf message must stay under 2 GiB. The rest is left for the nodes.
constexpr std::uint64_t kMostInOneFile = std::uint64_t{15} << 27;
/// Tensors start on a page of their data file, so that a runtime can map them.
constexpr std::uint64_t kDataAlignment = 4096;

void set_opset(wire::Model& model, int version) {
  for (wire::Opset& opset : *model.mutable_opsets()) {
    if (canonical_domain(opset.domain()).empty()) opset.set_version(version);
  }
}

void add_entry(wire::Tensor& message, const char* key, const std::string& value) {
  wire::Tensor::Entry& entry = *message.add_external_data();
  entry.set_key(key);
  entry.set_value(value);
}

}  // namespace

struct SourceModel::State {
  explicit State(const std::string& path)
      : file(std::make_shared<InputFile>(path)), tensors(file, ExternalData::beside_the_file) {}

  std::shared_ptr<const InputFile> file;
  TensorReader tensors;
  wire::Model model;
  Provenance provenance;
  std::shared_ptr<const Graph> graph;
};

SourceModel::SourceModel(const std::string& path) : state_(std::make_unique<State>(path)) {
  at_place(path, [&] {
    state_->model = parse_model(*state_->file);
    state_->graph = read_graph(state_->model, state_->tensors, &state_->provenance);
  });
}

SourceModel::~SourceModel() = default;

const std::shared_ptr<const Graph>& SourceModel::graph() const { return state_->graph; }

int SourceModel::opset() const {
  for (const wire::Opset& opset : state_->model.opsets()) {
    if (canonical_domain(opset.domain()).empty()) return static_cast<int>(opset.version());
  }
  return 0;
}

Strings SourceModel::files() const {
  Strings paths = state_->tensors.external_paths();
  paths.insert(paths.begin(), state_->file->path());
  return paths;
}

void SourceModel::write(const Graph& edited, int opset, const Sink& sink, const DataFile& data) const {
  wire::Model model = state_->model;
  const NewTensors added = write_graph(*state_->graph, edited, state_->provenance, model);
  set_opset(model, opset);
  model.set_ir_version(std::max(model.ir_version(), kLeastIrVersion));

  // The messages hold only the small tensors' elements so far.
  std::vector<wire::Tensor*> hollow;
  std::uint64_t total = model.ByteSizeLong();
  for_each_tensor(model, [&](wire::Tensor& message) {
    const auto fresh = added.find(&message);
    if (fresh == added.end() && !lies_elsewhere(message)) return;
    hollow.push_back(&message);
    total += stored_bytes(message);
  });

  const bool splits = total > std::min(data.most_embedded_bytes, kMostInOneFile);
  std::uint64_t offset = 0;
  for (wire::Tensor* message : hollow) {
    const auto fresh = added.find(message);
    std::string bytes = fresh != added.end() ? raw_bytes(fresh->second) : state_->tensors.raw_bytes(*message);
    message->clear_left_field(), message->clear_left_offset(), message->clear_left_length();
    message->clear_external_data(), message->clear_location();
    if (!splits || bytes.size() <= kEagerBytes) {
      message->set_raw(std::move(bytes));
      continue;
    }
    const std::uint64_t gap = (kDataAlignment - offset % kDataAlignment) % kDataAlignment;
    data.sink(std::string(gap, '\0'));
    data.sink(bytes);
    message->clear_raw();
    message->set_location(kExternalLocation);
    add_entry(*message, "location", data.location);
    add_entry(*message, "offset", text(offset + gap));
    add_entry(*message, "length", text(bytes.size()));
    offset += gap + bytes.size();
  }
  if (model.ByteSizeLong() >= INT32_MAX)
    throw Error(ErrorKind::output, "the model's nodes alone pass ONNX's limit of 2 GiB for a file");
  sink(model.SerializeAsString());
}

}  // namespace nnpa::onnx
