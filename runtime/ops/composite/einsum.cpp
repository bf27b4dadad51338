// Einsum, as transposes, sums and matrix products from left to right.
#include <map>

#include "nnpa/runtime/ops/composite/expression.hpp"

namespace nnpa::ops {
namespace {

/// One character for each axis. The axes of an ellipsis have the codes 1, 2, ... counted from its end.
using Labels = std::string;

Labels ellipsis_labels(std::int64_t axes) {
  Labels labels;
  for (; axes > 0; --axes) labels += static_cast<char>(axes);
  return labels;
}

bool has_label(const Labels& labels, char label) { return labels.find(label) != Labels::npos; }
bool is_letter(char label) { return (label >= 'a' && label <= 'z') || (label >= 'A' && label <= 'Z'); }

Labels parse_labels(std::string term, std::int64_t ellipsis_axes) {
  const std::size_t at = term.find("...");
  if (at != std::string::npos) term.erase(at, 3);
  require(std::ranges::all_of(term, is_letter), "the equation has the bad term '", term, "'");
  return at == std::string::npos ? term : term.insert(at, ellipsis_labels(ellipsis_axes));
}

struct Equation {
  std::vector<Labels> inputs;
  Labels output;
  std::map<char, std::int64_t> sizes;
};

Equation parse_equation(const NodeView& node) {
  std::string source = node.attributes().string("equation");
  std::erase(source, ' ');
  const std::size_t arrow = source.find("->");
  const std::string left = source.substr(0, arrow) + ",";
  require(std::ranges::count(left, ',') == static_cast<std::int64_t>(node.input_count()), "the equation '",
          source, "' does not have ", node.input_count(), " operands");

  Equation equation;
  std::int64_t ellipsis_axes = 0;
  for (std::size_t input = 0, at = 0; input < node.input_count(); ++input) {
    const std::string term = left.substr(at, left.find(',', at) - at);
    at += term.size() + 1;
    const Shape& shape = node.shape(input);
    const std::int64_t unnamed = std::ssize(shape) - std::ranges::count_if(term, is_letter);
    const Labels& labels = equation.inputs.emplace_back(parse_labels(term, unnamed));
    require(labels.size() == shape.size(), "the term '", term, "' does not suit the shape ", shape);
    ellipsis_axes = std::max(ellipsis_axes, unnamed);
    for (std::size_t axis = 0; axis < shape.size(); ++axis) {
      std::int64_t& size = equation.sizes.try_emplace(labels[axis], 1).first->second;
      require(size == 1 || shape[axis] == 1 || size == shape[axis], "the operands disagree on a size in '",
              term, "'");
      if (size == 1) size = shape[axis];
    }
  }
  if (arrow == std::string::npos) {
    equation.output = ellipsis_labels(ellipsis_axes);
    for (const auto& [label, size] : equation.sizes)
      if (is_letter(label) && std::ranges::count(left, label) == 1) equation.output += label;
    return equation;
  }
  equation.output = parse_labels(source.substr(arrow + 2), ellipsis_axes);
  for (const char label : equation.output) {
    require(equation.sizes.contains(label) && std::ranges::count(equation.output, label) == 1,
            "the output of '", source, "' has an unknown or repeated label");
  }
  return equation;
}

class Contraction {
 public:
  Contraction(Equation equation, Builder& builder) : equation_(std::move(equation)), builder_(builder) {}

  ValueId run(const ValueIds& inputs) {
    Term result = load(inputs[0], equation_.inputs[0]);
    for (std::size_t i = 1; i < equation_.inputs.size(); ++i) {
      Labels later = equation_.output;
      for (std::size_t j = i + 1; j < equation_.inputs.size(); ++j) later += equation_.inputs[j];
      const Term next = sum_all_but(load(inputs[i], equation_.inputs[i]), later + result.labels);
      result = contract(sum_all_but(result, later + next.labels), next, later);
    }
    result = sum_all_but(result, equation_.output);
    const Labels present =
        select(equation_.output, [&](char label) { return has_label(result.labels, label); });
    return arranged(result, present, shape_of(equation_.output));
  }

 private:
  struct Term {
    ValueId value;
    Labels labels;
  };

  static Labels select(Labels labels, kernels::FunctionRef<bool(char)> keep) {
    std::erase_if(labels, [&](char label) { return !keep(label); });
    return labels;
  }

  Shape shape_of(const Labels& labels) const {
    Shape shape;
    for (const char label : labels) shape.push_back(equation_.sizes.at(label));
    return shape;
  }
  std::int64_t size_of(const Labels& labels) const { return element_count(shape_of(labels)); }

  /// With its axes in the order given, and then reshaped. Repeated labels keep their order.
  ValueId arranged(const Term& term, const Labels& order, const Shape& shape) {
    Labels unused = term.labels;
    Ints permutation;
    for (const char label : order) unused[permutation.emplace_back(unused.find(label))] = 0;
    return builder_.reshape(builder_.transpose(term.value, permutation), shape);
  }

  /// Drops the axes of size one, which may be broadcast, and takes the diagonal of repeated labels.
  Term load(ValueId value, const Labels& labels) {
    const Shape shape = builder_.type(value).shape;
    Term term{value};
    for (std::size_t axis = 0; axis < shape.size(); ++axis)
      if (shape[axis] != 1) term.labels += labels[axis];
    term.value = builder_.reshape(value, shape_of(term.labels));
    for (const char label : labels) {
      const std::int64_t repeats = std::ranges::count(term.labels, label);
      if (repeats < 2) continue;
      const Labels others = select(term.labels, [&](char other) { return other != label; }),
                   run(repeats, label);
      Shape flat = shape_of(others);
      flat.push_back(size_of(run));
      const std::int64_t step =
          std::max<std::int64_t>(1, (flat.back() - 1) / (equation_.sizes.at(label) - 1));
      term = {
          builder_.op("Slice", {arranged(term, others + run, flat), builder_.ints({0}),
                                builder_.ints({flat.back()}), builder_.ints({-1}), builder_.ints({step})}),
          others + label};
    }
    return term;
  }

  Term sum_all_but(const Term& term, const Labels& needed) {
    Ints axes;
    for (std::size_t axis = 0; axis < term.labels.size(); ++axis)
      if (!has_label(needed, term.labels[axis])) axes.push_back(axis);
    return {reduce_axes(builder_, "ReduceSum", term.value, axes, false),
            select(term.labels, [&](char label) { return has_label(needed, label); })};
  }

  Term contract(const Term& a, const Term& b, const Labels& needed) {
    const Labels shared = select(a.labels, [&](char label) { return has_label(b.labels, label); });
    const Labels batch = select(shared, [&](char label) { return has_label(needed, label); });
    const Labels summed = select(shared, [&](char label) { return !has_label(needed, label); });
    const auto own = [&](char label) { return !has_label(shared, label); };
    const Labels rows = select(a.labels, own), columns = select(b.labels, own);
    const auto matrices = [&](const Term& term, const Labels& down, const Labels& across) {
      Shape shape{size_of(down), size_of(across)};
      if (!batch.empty()) shape.insert(shape.begin(), size_of(batch));
      return arranged(term, batch + down + across, shape);
    };
    const ValueId left = matrices(a, rows, summed), right = matrices(b, summed, columns);
    const Labels labels = batch + rows + columns;
    return {builder_.reshape(builder_.op(summed.empty() ? "Mul" : "MatMul", {left, right}), shape_of(labels)),
            labels};
  }

  Equation equation_;
  Builder& builder_;
};

ValueIds expand_einsum(const NodeView& node, const ValueIds& inputs, Builder& builder) {
  return {Contraction(parse_equation(node), builder).run(inputs)};
}

}  // namespace

void register_einsum(Registry& registry) {
  registry.add({.name = "Einsum", .max_inputs = kVariadic, .expand = expand_einsum});
}

}  // namespace nnpa::ops
