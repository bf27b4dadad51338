#include "nnpa/runtime/data/input_shapes.hpp"

#include <charconv>
#include <set>

#include "nnpa/runtime/graph/annotations.hpp"
#include "nnpa/runtime/graph/messages.hpp"
#include "nnpa/runtime/graph/option_text.hpp"
#include "nnpa/runtime/graph/shape_information.hpp"
#include "nnpa/runtime/graph/signature.hpp"
#include "nnpa/runtime/ops/operator.hpp"

namespace nnpa {
namespace {

bool mentions(const std::string& symbol, std::string_view word) {
  return symbol.find(word) != std::string::npos;
}

class SymbolSizes {
 public:
  SymbolSizes(const Model& model, const std::map<std::string, std::int64_t>& asked) : sizes_(asked) {
    for (const ValueInfo& input : model.inputs()) {
      for (const Dimension& dim : input.shape.value_or(std::vector<Dimension>())) {
        if (dim.size < 0 && !dim.symbol.empty()) add_symbol(dim.symbol);
      }
    }
    for (const auto& [symbol, size] : asked) {
      if (std::ranges::find(symbols_, symbol) == symbols_.end())
        fail("the model's inputs have no dimension '", symbol, "'", suggestion(symbol, symbols_));
      require(size >= 0, "the dimension '", symbol, "' cannot be ", size);
    }
    // A decoder's mask spans the cached tokens and the new ones, which are its first input's last dimension.
    const auto past =
        std::ranges::find_if(symbols_, [](const std::string& symbol) { return mentions(symbol, "past"); });
    if (past != symbols_.end() && model.inputs()[0].shape && !model.inputs()[0].shape->empty())
      parts_of_total_ = {*past, model.inputs()[0].shape->back().symbol};
  }

  /// Takes the sizes from an input whose shape is settled.
  void learn(const ValueInfo& input, const Shape& shape, const std::map<std::string, std::int64_t>& asked) {
    check_input_shape(input, shape);
    for (std::size_t i = 0; input.shape && i < shape.size(); ++i) {
      const std::string& symbol = (*input.shape)[i].symbol;
      if (symbol.empty()) continue;
      const std::int64_t size = sizes_.emplace(symbol, shape[i]).first->second;
      require(size == shape[i] || !asked.contains(symbol), "the dimension '", symbol, "' is set to ", size,
              ", but the input '", input.name, "' has the shape ", shape);
    }
  }

  /// Takes the sizes that the compiler is told, for the symbols that have none yet.
  void learn(const ValueInfo& input, const ValueInfo& compiled) {
    for (std::size_t i = 0; input.shape && i < input.shape->size(); ++i) {
      const std::string& symbol = (*input.shape)[i].symbol;
      if (const std::int64_t size = (*compiled.shape)[i].size; size >= 0 && !symbol.empty())
        sizes_.emplace(symbol, size);
    }
  }

  /// onnxruntime-genai leaves the size of a cache's heads open, though its attention takes only one.
  void learn_head_size(const Node& node, const ValueInfo& cache) {
    const auto* output = std::get_if<Ints>(node.attributes.find(kAnnotatedShape));
    const auto* heads = std::get_if<std::int64_t>(node.attributes.find("num_heads"));
    if (output == nullptr || output->empty() || output->back() <= 0 || heads == nullptr || *heads <= 0)
      return;
    if (cache.shape && !cache.shape->empty() && !cache.shape->back().symbol.empty())
      sizes_.emplace(cache.shape->back().symbol, output->back() / *heads);
  }

  /// The dimensions that size_of has given the default, in order.
  const std::vector<std::string>& defaulted() const { return defaulted_; }

  /// `place` stands for a dimension that has no name.
  std::int64_t size_of(const Dimension& dim, const std::string& place) {
    if (dim.size >= 0) return dim.size;
    if (const auto known = sizes_.find(dim.symbol); known != sizes_.end()) return known->second;
    // Exporters write sums such as "past_length + 1".
    const bool is_total = mentions(dim.symbol, "total") && !parts_of_total_.empty();
    const Strings parts = is_total ? parts_of_total_ : split_list(dim.symbol, "+");
    const auto size_by_default = [&](const std::string& symbol) {
      if (is_defaulted_.insert(symbol).second) defaulted_.push_back(symbol);
      return std::int64_t{1};
    };
    if (parts.size() < 2) return size_by_default(dim.symbol.empty() ? place : dim.symbol);
    std::int64_t sum = 0;
    for (const std::string& part : parts) {
      std::int64_t size = 0;
      if (std::from_chars(part.data(), part.data() + part.size(), size).ec != std::errc())
        size = sizes_.contains(part) ? sizes_.at(part) : size_by_default(part);
      require(!__builtin_add_overflow(sum, size, &sum), "the dimension '", dim.symbol, "' is too large");
    }
    return sum;
  }

 private:
  using Strings = std::vector<std::string>;

  void add_symbol(const std::string& symbol) {
    if (known_symbols_.insert(symbol).second) symbols_.push_back(symbol);
  }

  std::map<std::string, std::int64_t> sizes_;
  Strings symbols_, parts_of_total_, defaulted_;
  std::set<std::string> known_symbols_, is_defaulted_;
};

/// The dimension that --batch sizes, if the input has one.
const Dimension* first_open(const ValueInfo& input) {
  if (!input.shape) return nullptr;
  const auto open = std::ranges::find_if(*input.shape, [](const Dimension& dim) { return dim.size < 0; });
  return open == input.shape->end() ? nullptr : &*open;
}

/// The sizes that are asked for by name, with those that the batch size gives.
std::map<std::string, std::int64_t> asked_sizes(const Model& model,
                                                const std::map<std::string, Shape>& settled,
                                                const GenerateOptions& options) {
  std::map<std::string, std::int64_t> sizes = options.dims;
  if (!options.batch) return sizes;
  const std::int64_t batch = *options.batch;
  require(batch >= 0, "the batch size cannot be ", batch);
  bool applies = false;
  for (const ValueInfo& input : model.inputs()) {
    if (input.has_default || settled.contains(input.name)) continue;
    const Dimension* open = first_open(input);
    applies |=
        open != nullptr || (input.shape && !input.shape->empty() && input.shape->front().size == batch);
    if (open == nullptr || open->symbol.empty()) continue;
    const std::int64_t size = sizes.emplace(open->symbol, batch).first->second;
    require(size == batch, "the dimension '", open->symbol, "' is set to ", size, ", and the batch size to ",
            batch);
  }
  require(applies, "the batch size cannot be ", batch, ": no generated input has an open dimension");
  return sizes;
}

}  // namespace

InputShapes choose_input_shapes(const Model& model, const Inputs& given, const GenerateOptions& options) {
  std::map<std::string, Shape> shapes = options.shapes;
  for (const auto& [name, tensor] : given) {
    const Shape& asked = shapes.emplace(name, tensor.shape()).first->second;
    require(asked == tensor.shape(), "the shape of '", name, "' is set to ", asked, ", but its data has ",
            tensor.shape());
  }
  const std::map<std::string, std::int64_t> asked = asked_sizes(model, shapes, options);
  SymbolSizes sizes(model, asked);
  std::map<std::string_view, const ValueInfo*> declared;
  for (const ValueInfo& input : model.inputs()) declared.emplace(input.name, &input);
  for (const auto& [name, shape] : shapes)
    sizes.learn(declared.contains(name) ? *declared.at(name) : find_input(model, name), shape, asked);
  const std::vector<ValueInfo> compiled = with_shape_information(model.inputs(), options.shape_information);
  for (std::size_t i = 0; i < compiled.size(); ++i) sizes.learn(model.inputs()[i], compiled[i]);
  for (const Node& node : model.graph().nodes) {
    for (const std::size_t input : ops::traits_of(node).cache_inputs) {
      if (input < node.inputs.size() && declared.contains(node.inputs[input]))
        sizes.learn_head_size(node, *declared.at(node.inputs[input]));
    }
  }

  for (std::size_t i = 0; i < compiled.size(); ++i) {
    const ValueInfo& input = model.inputs()[i];
    if (input.has_default || shapes.contains(input.name)) continue;
    check_input_is_supported(input);
    require(input.shape.has_value(), "the input '", input.name,
            "' has no declared shape; give one (--shape) or its data");
    Shape& shape = shapes[input.name];
    for (const Dimension& dim : *input.shape) {
      const std::int64_t fixed = (*compiled[i].shape)[shape.size()].size;
      if (options.batch && &dim == first_open(input)) {
        shape.push_back(*options.batch);
      } else if (fixed >= 0 && !asked.contains(dim.symbol)) {
        shape.push_back(fixed);
      } else {
        shape.push_back(sizes.size_of(dim, text(input.name, "[", shape.size(), "]")));
      }
    }
  }
  for (const ValueInfo& input : compiled) {
    if (const auto shape = shapes.find(input.name); shape != shapes.end())
      at_place("--shapeInformation", [&] { check_input_shape(input, shape->second); });
  }
  return {std::move(shapes), sizes.defaulted()};
}

std::optional<std::int64_t> batch_size_of(const Model& model, const Inputs& inputs) {
  for (const ValueInfo& input : model.inputs()) {
    const Dimension* open = first_open(input);
    if (open == nullptr || !inputs.contains(input.name)) continue;
    const bool follows_one =
        std::any_of(input.shape->data(), open, [](const Dimension& dim) { return dim.size == 1; });
    if (!follows_one || mentions(open->symbol, "batch"))
      return inputs.at(input.name).shape()[open - input.shape->data()];
  }
  return std::nullopt;
}

std::vector<std::string> defaulted_dimensions(const Inputs& inputs, const Model& model,
                                              const GenerateOptions& options) {
  return choose_input_shapes(model, inputs, options).defaulted;
}

Error naming_defaults(const Error& error, const std::vector<std::string>& defaulted) {
  constexpr std::size_t kMostNamed = 6;
  if (defaulted.empty() || error.kind() != ErrorKind::invalid ||
      !std::string_view(error.what()).starts_with("node '"))
    return error;
  std::vector<std::string> names;
  for (const std::string& name : std::span(defaulted).first(std::min(defaulted.size(), kMostNamed)))
    names.push_back(text("'", name, "'"));
  if (defaulted.size() > kMostNamed) names.emplace_back("...");
  return {error.kind(), text(error.what(), "\n  No size was given for the ",
                             names.size() == 1 ? "dimension " : "dimensions ", joined(names),
                             ", so 1 was taken; give one with --dim NAME=N, --shape or --batch")};
}

}  // namespace nnpa
