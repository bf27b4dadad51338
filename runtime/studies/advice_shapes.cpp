// Finds the symbolic dimensions that are worth fixing when the model is compiled.
#include "nnpa/runtime/graph/messages.hpp"
#include "nnpa/runtime/graph/shape_information.hpp"
#include "nnpa/runtime/studies/advice_search.hpp"

namespace nnpa {
namespace {

/// The dimensions that the compiler is not told yet, with the sizes that the inputs give them.
class OpenDimensions {
 public:
  OpenDimensions(const Model& model, const Inputs& inputs, const SessionOptions& options)
      : inputs_(inputs),
        declared_(with_shape_information(model.inputs(), options.shape_information)),
        takes_ranges_(options.stack == StackKind::onnx_mlir) {
    // The compiler does not count these.
    std::erase_if(declared_, [](const ValueInfo& input) { return input.has_default; });
    for (const ValueInfo& input : declared_) {
      for (std::size_t axis = 0; input.shape && axis < input.shape->size(); ++axis) {
        const std::int64_t size = inputs.at(input.name).shape().at(axis);
        // An empty dimension cannot be spelled.
        if ((*input.shape)[axis].size < 0 && size > 0 && sizes_.emplace(name_of(input, axis), size).second)
          names_.push_back(name_of(input, axis));
      }
    }
  }

  const std::vector<std::string>& names() const { return names_; }
  std::int64_t size_of(const std::string& name) const { return sizes_.at(name); }

  /// The value of --shapeInformation that fixes `chosen`, and keeps what was fixed before.
  std::string spell(const std::vector<std::string>& chosen) const {
    std::vector<std::string> shapes, entries;
    shapes.reserve(declared_.size());
    for (const ValueInfo& input : declared_) shapes.push_back(spell(input, chosen));
    for (std::size_t first = 0, last = 0; first < shapes.size(); first = ++last) {
      while (takes_ranges_ && last + 1 < shapes.size() && shapes[last + 1] == shapes[first]) ++last;
      if (!shapes[first].empty())
        entries.push_back(text(first, last > first ? text("-", last) : "", ":", shapes[first]));
    }
    return joined(entries, ",");
  }

 private:
  static std::string name_of(const ValueInfo& input, std::size_t axis) {
    const std::string& symbol = (*input.shape)[axis].symbol;
    return symbol.empty() ? text(input.name, "[", axis, "]") : symbol;
  }

  std::string spell(const ValueInfo& input, const std::vector<std::string>& chosen) const {
    std::vector<std::string> sizes;
    for (std::size_t axis = 0; input.shape && axis < input.shape->size(); ++axis) {
      const std::int64_t size = inputs_.at(input.name).shape().at(axis);
      const bool is_fixed =
          (*input.shape)[axis].size >= 0 || std::ranges::count(chosen, name_of(input, axis)) != 0;
      sizes.push_back(text(is_fixed && size > 0 ? size : -1));
    }
    return joined(sizes, "x");
  }

  const Inputs& inputs_;
  std::vector<ValueInfo> declared_;
  bool takes_ranges_;
  std::vector<std::string> names_;
  std::map<std::string, std::int64_t> sizes_;
};

}  // namespace

std::optional<Proposal> propose_shapes(Trials& trials, const Trial& now) {
  const OpenDimensions open(trials.model(), trials.inputs(), now.options);
  const auto fixing = [&](const std::vector<std::string>& names) {
    SessionOptions options = now.options;
    options.shape_information = open.spell(names);
    return options;
  };
  // Many of the compiler's rules want a wholly static shape, so that one dimension alone may save nothing.
  // Hence all are fixed at first, and then each is opened again if that costs nothing.
  std::vector<std::string> fixed = open.names();
  if (fixed.empty()) return std::nullopt;
  std::optional<Trial> best = trials.attempt(fixing(fixed));
  if (!best) return std::nullopt;
  for (const std::string& name : open.names()) {
    if (fixed.size() == 1 || !trials.has_time()) break;
    std::vector<std::string> fewer = fixed;
    std::erase(fewer, name);
    std::optional<Trial> trial = trials.attempt(fixing(fewer));
    if (!trial || is_progress(trial->seconds(), best->seconds())) continue;
    best = std::move(trial);
    fixed = std::move(fewer);
  }
  if (!is_worthwhile(now.seconds(), best->seconds())) return std::nullopt;

  constexpr std::size_t kMostNamed = 4;
  std::vector<std::string> words;
  for (const std::string& name : std::span(fixed).first(std::min(fixed.size(), kMostNamed)))
    words.push_back(text(name, " at ", open.size_of(name)));
  if (fixed.size() > kMostNamed) words.push_back(text("and ", fixed.size() - kMostNamed, " more"));
  const std::string summary = text("fix the dimension", fixed.size() > 1 ? "s " : " ", joined(words));
  return Proposal{std::move(*best), {ChangeKind::shapes, summary, fixed}};
}

}  // namespace nnpa
