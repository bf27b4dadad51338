#include "nnpa/runtime/data/input_shapes.hpp"

#include <charconv>

#include "nnpa/runtime/graph/messages.hpp"
#include "nnpa/runtime/graph/option_text.hpp"
#include "nnpa/runtime/graph/shape_information.hpp"
#include "nnpa/runtime/graph/signature.hpp"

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

  std::int64_t size_of(const Dimension& dim) const {
    if (dim.size >= 0) return dim.size;
    if (const auto known = sizes_.find(dim.symbol); known != sizes_.end()) return known->second;
    // Exporters write sums such as "past_length + 1".
    const bool is_total = mentions(dim.symbol, "total") && !parts_of_total_.empty();
    const Strings parts = is_total ? parts_of_total_ : split_list(dim.symbol, "+");
    if (parts.size() < 2) return 1;
    std::int64_t sum = 0;
    for (const std::string& part : parts) {
      std::int64_t size = sizes_.contains(part) ? sizes_.at(part) : 1;
      std::from_chars(part.data(), part.data() + part.size(), size);
      require(!__builtin_add_overflow(sum, size, &sum), "the dimension '", dim.symbol, "' is too large");
    }
    return sum;
  }

 private:
  using Strings = std::vector<std::string>;

  void add_symbol(const std::string& symbol) {
    if (std::ranges::find(symbols_, symbol) == symbols_.end()) symbols_.push_back(symbol);
  }

  std::map<std::string, std::int64_t> sizes_;
  Strings symbols_, parts_of_total_;
};

}  // namespace

std::map<std::string, Shape> choose_input_shapes(const Model& model, const Inputs& given,
                                                 const GenerateOptions& options) {
  std::map<std::string, Shape> shapes = options.shapes;
  for (const auto& [name, tensor] : given) {
    const Shape& asked = shapes.emplace(name, tensor.shape()).first->second;
    require(asked == tensor.shape(), "the shape of '", name, "' is set to ", asked, ", but its data has ",
            tensor.shape());
  }
  SymbolSizes sizes(model, options.dims);
  for (const auto& [name, shape] : shapes) sizes.learn(find_input(model, name), shape, options.dims);
  const std::vector<ValueInfo> compiled = with_shape_information(model.inputs(), options.shape_information);
  for (std::size_t i = 0; i < compiled.size(); ++i) sizes.learn(model.inputs()[i], compiled[i]);

  for (std::size_t i = 0; i < compiled.size(); ++i) {
    const ValueInfo& input = model.inputs()[i];
    if (input.has_default || shapes.contains(input.name)) continue;
    check_input_is_supported(input);
    require(input.shape.has_value(), "the input '", input.name,
            "' has no declared shape; give one (--shape) or its data");
    Shape& shape = shapes[input.name];
    for (const Dimension& dim : *input.shape) {
      const std::int64_t fixed = (*compiled[i].shape)[shape.size()].size;
      shape.push_back(fixed >= 0 && !options.dims.contains(dim.symbol) ? fixed : sizes.size_of(dim));
    }
  }
  for (const ValueInfo& input : compiled) {
    if (const auto shape = shapes.find(input.name); shape != shapes.end())
      at_place("--shapeInformation", [&] { check_input_shape(input, shape->second); });
  }
  return shapes;
}

}  // namespace nnpa
