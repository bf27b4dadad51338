#include "nnpa/runtime/studies/accuracy.hpp"

#include "nnpa/runtime/graph/subgraphs.hpp"
#include "nnpa/runtime/studies/compile_options.hpp"

namespace nnpa {
namespace {

void count_equal(const Tensor& got, const Tensor& want, OutputAccuracy& sums) {
  const Ints a = discrete_values(got), b = discrete_values(want);
  sums.rows += a.size();
  for (std::size_t i = 0; i < a.size(); ++i) sums.rows_agreeing += a[i] == b[i] ? 1 : 0;
}

void count_top_1(const Tensor& reference, std::span<const double> got, std::span<const double> want,
                 OutputAccuracy& sums) {
  const std::size_t width = reference.rank() > 0 ? reference.shape().back() : 1;
  for (std::size_t start = 0; width > 1 && start < got.size(); start += width) {
    const auto peak = [&](std::span<const double> all) {
      const std::span<const double> row = all.subspan(start, width);
      // A row with a NaN has no largest value, and agrees only with another such row.
      return std::ranges::any_of(row, [](double value) { return std::isnan(value); })
                 ? -1
                 : std::ranges::max_element(row) - row.begin();
    };
    ++sums.rows;
    sums.rows_agreeing += peak(got) == peak(want) ? 1 : 0;
  }
}

bool are_two_class_probabilities(std::span<const double> scores, std::size_t width) {
  constexpr double kSlack = 0.01;
  for (std::size_t i = 0; width == 2 && i < scores.size(); i += 2) {
    if (std::abs(scores[i] + scores[i + 1] - 1) > kSlack) return false;
  }
  return width == 2;
}

void count_decisions(const Tensor& reference, std::span<const double> got, std::span<const double> want,
                     double threshold, std::size_t set, OutputAccuracy& sums) {
  const std::size_t width = reference.rank() > 1 ? reference.shape().back() : 1;
  const std::size_t first_score = are_two_class_probabilities(want, width) ? 1 : 0;
  for (std::size_t start = 0; start < got.size(); start += width) {
    ++sums.decisions;
    for (std::size_t i = start + first_score; i < start + width; ++i) {
      if ((got[i] >= threshold) == (want[i] >= threshold) && std::isnan(got[i]) == std::isnan(want[i]))
        continue;
      if (sums.decisions_flipped++ < OutputAccuracy::kMostFlipsListed)
        sums.flipped.push_back({set, start / width, want[i], got[i]});
      break;
    }
  }
}

/// Pairs each observed value with the reference's of the same name and trip, where there is one.
template <typename Visit>
std::function<void(const Observation&)> beside_reference(const ValueHistory& reference, Visit visit) {
  return [&reference, visit, trips = std::map<std::string, std::size_t>()](const Observation& seen) mutable {
    const auto history = reference.find(seen.name);
    const std::size_t trip = trips[seen.name]++;
    if (history == reference.end() || trip >= history->second.size()) return;
    if (const Tensor& want = history->second[trip]; want.type() == seen.value.type()) visit(seen, want);
  };
}

/// The magnitude under which the device's 16-bit floats give zero.
double smallest_cell(const Report& report) {
  const bool is_binary16 = std::ranges::any_of(
      report.device_settings, [](const auto& setting) { return setting.second == "\"binary16\""; });
  return is_binary16 ? 0x1p-25 : 0x1p-31;
}

std::uint64_t count_underflow(const Tensor& operand, bool is_quantized, double smallest) {
  std::vector<double> values = operand.to_doubles();
  std::erase_if(values, [](double value) { return !std::isfinite(value); });
  if (is_quantized && !values.empty()) {
    const auto [least, most] = std::ranges::minmax(values);
    // Half a step of the asymmetric scheme, the finer of the two.
    smallest = (std::max(most, 0.0) - std::min(least, 0.0)) / 255 / 2;
  }
  return std::ranges::count_if(values,
                               [&](double value) { return value != 0 && std::abs(value) < smallest; });
}

void index_nodes(const Graph& graph, std::map<std::string, const Node*>& nodes) {
  for_each_graph(graph, [&](const Graph& each) {
    for (const Node& node : each.nodes) nodes[node.name] = &node;
  });
}

}  // namespace

SessionOptions reference_options(const SessionOptions& options) {
  // It keeps the stack, so that a speed-up is against the same software without the accelerator.
  const SessionOptions completed = with_compile_options(options);
  return {.device = completed.device,
          .settings = options.settings,
          .placement = Placement::host,
          .threads = options.threads,
          .max_memory = options.max_memory,
          .stack = options.stack,
          .shape_information = completed.shape_information,
          .device_is_chosen = true,
          .seed = options.seed};
}

bool is_quantized(const Report& report) {
  return std::ranges::any_of(
      report.nodes, [](const NodeReport& node) { return node.precision == "s8" && node.macs.total() > 0; });
}

void OutputTally::add(const std::vector<Output>& got, const std::vector<Output>& want, Report report) {
  outputs_.resize(want.size());
  for (std::size_t i = 0; i < want.size(); ++i) {
    auto& [sums, difference] = outputs_[i];
    sums.name = want[i].name;
    const Tensor &result = got[i].tensor, &reference = want[i].tensor;
    require((result.dtype() == DType::string) == (reference.dtype() == DType::string), "the output '",
            sums.name, "' is ", result.type().describe(), ", and the reference's is ",
            reference.type().describe());
    if (result.shape() != reference.shape()) {
      difference.add_mismatch(result.shape(), reference.shape());
      continue;
    }
    if (!is_float(reference.dtype()) && !is_float(result.dtype())) count_equal(result, reference, sums);
    if (reference.dtype() == DType::string) continue;
    const std::vector<double> values = result.to_doubles(), expected = reference.to_doubles();
    difference.add(values, expected);
    if (!is_float(reference.dtype())) continue;
    count_top_1(reference, values, expected, sums);
    if (threshold_) count_decisions(reference, values, expected, *threshold_, runs_, sums);
  }
  seconds_ += report.simulated.total_s;
  ++runs_;
  report_ = std::move(report);
}

PathAccuracy OutputTally::result(std::string name) const {
  PathAccuracy path{std::move(name), report_, seconds_ / static_cast<double>(runs_)};
  for (const auto& [sums, difference] : outputs_) {
    OutputAccuracy& output = path.outputs.emplace_back(sums);
    output.error = difference.relative_l2();
    if (report_.outputs.at(path.outputs.size() - 1).second.dtype == DType::string && output.error == 0 &&
        sums.rows > 0)
      output.error = 1 - static_cast<double>(sums.rows_agreeing) / static_cast<double>(sums.rows);
    output.cosine = difference.cosine();
    output.max_absolute = difference.max_absolute();
    output.changes_shape = difference.shapes_differ();
    output.remark = difference.why_infinite();
  }
  return path;
}

std::vector<Output> NodeTally::add(Session& session, const Inputs& inputs, const ValueHistory& reference,
                                   const std::function<void(const Observation&)>& observer) {
  session.run(inputs,
              {.observer = beside_reference(reference, [&](const Observation& seen, const Tensor& want) {
                 if (is_float(want.dtype())) {
                   Sums& sums = nodes_[seen.node];
                   const std::vector<double> expected = want.to_doubles();
                   sums.introduced.add(seen.value.to_doubles(), expected);
                   sums.has_floats = true;
                   for (const double value : expected)
                     sums.least = std::fmin(sums.least, value), sums.most = std::fmax(sums.most, value);
                 }
                 seen.value.assign(want);
               })});

  const auto measure = beside_reference(reference, [&](const Observation& seen, const Tensor& want) {
    if (is_float(want.dtype())) nodes_[seen.node].accumulated.add(seen.value.to_doubles(), want.to_doubles());
  });
  std::vector<Output> outputs = session.run(inputs, {.observer = [&](const Observation& seen) {
                                              measure(seen);
                                              if (observer) observer(seen);
                                            }});
  count_range_problems(session, reference);
  return outputs;
}

void NodeTally::count_range_problems(const Session& session, const ValueHistory& reference) {
  std::map<std::string, const Node*> graph_nodes;
  index_nodes(session.model().graph(), graph_nodes);
  const Report report = session.report();
  const double smallest = smallest_cell(report);
  for (const NodeReport& ran : report.nodes) {
    NodeAccuracy& node = nodes_[ran.name].node;
    node.name = ran.name, node.op = ran.op, node.unit = ran.unit, node.precision = ran.precision;
    node.saturated += ran.saturated;
    node.range_violations += ran.range_violations;
    if (!ran.fused_into.empty()) carriers_[ran.name] = ran.fused_into;
    if (!ran.fused_into.empty() || !graph_nodes.contains(ran.name) ||
        (ran.unit != "nnpa" && ran.precision != "s8"))
      continue;
    for (const std::string& input : graph_nodes.at(ran.name)->inputs) {
      const auto history = reference.find(input);
      if (history == reference.end()) continue;
      for (const Tensor& operand : history->second)
        node.underflowed +=
            is_float(operand.dtype()) ? count_underflow(operand, ran.precision == "s8", smallest) : 0;
    }
  }
}

std::vector<NodeAccuracy> NodeTally::result() const {
  std::map<std::string, NodeAccuracy> carried;
  for (const auto& [name, sums] : nodes_) {
    if (!sums.has_floats) continue;
    const auto carrier = carriers_.find(name);
    const Sums& owner =
        carrier != carriers_.end() && nodes_.contains(carrier->second) ? nodes_.at(carrier->second) : sums;
    const auto [entry, is_new] = carried.emplace(owner.node.name, owner.node);
    NodeAccuracy& node = entry->second;
    node.introduced = std::max(node.introduced, sums.introduced.relative_l2());
    node.accumulated = std::max(node.accumulated, sums.accumulated.relative_l2());
    node.least = is_new ? sums.least : std::fmin(node.least, sums.least);
    node.most = is_new ? sums.most : std::fmax(node.most, sums.most);
  }
  std::vector<NodeAccuracy> nodes;
  nodes.reserve(carried.size());
  for (const auto& entry : carried) nodes.push_back(entry.second);
  std::ranges::stable_sort(nodes, std::greater(), &NodeAccuracy::introduced);
  return nodes;
}

}  // namespace nnpa
