// A node's own error says little about its harm: later nodes may drop it, or amplify it a millionfold. So the
// harm is measured at the output. A hybrid run takes the first k values from the run that is checked, and
// computes the rest in fp32. As k grows, its output moves from the reference's to the run's, and each step
// moves it by just what one node added to the error that it was handed. Bisection finds the largest step.
#include "nnpa/runtime/studies/culprit.hpp"

#include <numeric>
#include <queue>

#include "nnpa/runtime/graph/graph.hpp"
#include "nnpa/runtime/graph/memory_limit.hpp"
#include "nnpa/runtime/session/held_config_file.hpp"
#include "nnpa/runtime/studies/output_error.hpp"

namespace nnpa {
namespace {

/// The values of a run, in the order in which it computed them.
struct RecordedRun {
  struct Step {
    std::string node;
    Tensor value;
  };

  std::vector<Step> steps;
  /// For each value's name, its step on each trip of a loop.
  std::map<std::string, std::vector<std::size_t>> positions;
  std::vector<NodeReport> nodes;
};

/// Carries what a progress callback threw past the handlers for a run's own failures.
struct SearchCancelled {
  std::exception_ptr cause;
};

std::function<void(double)> cancellable(std::function<void(double)> progress) {
  return [progress = std::move(progress)](double share) {
    try {
      progress(share);
    } catch (...) {
      throw SearchCancelled{std::current_exception()};
    }
  };
}

RecordedRun record_run(const CulpritSearch& search) {
  SessionOptions options = search.run;
  options.mode = Mode::functional;
  for (const std::string& path : {options.device, options.config_file})
    require(can_be_read_again(path), "'", path, "' can be read only once");
  Session session(search.model, options);
  RecordedRun run;
  std::uint64_t kept_bytes = 0;
  const auto keep = [&](const Observation& seen) {
    MemoryLimit::check(kept_bytes += seen.value.byte_size(), "keeping the run's intermediate tensors");
    run.positions[seen.name].push_back(run.steps.size());
    run.steps.push_back({seen.node, seen.value.clone()});
  };
  session.run(search.inputs, {.observer = keep, .progress = cancellable(search.start_run())});
  run.nodes = session.report().nodes;
  return run;
}

/// The reference might fuse away a value that the run had, and a later node would then get its blame. This
/// negates each such value twice, which changes no bit and which no fusion sees through.
std::shared_ptr<const Graph> keeping_values_of(const RecordedRun& run, const Graph& original) {
  auto graph = std::make_shared<Graph>(original);
  graph->nodes.clear();
  for (Node node : original.nodes) {
    const Attributes attributes = node.attributes;
    for (const auto& [name, value] : attributes.entries()) {
      if (const auto* body = std::get_if<std::shared_ptr<const Graph>>(&value))
        node.attributes.set(name, keeping_values_of(run, **body));
    }
    std::vector<Node> negations;
    for (std::string& output : node.outputs) {
      const auto seen = run.positions.find(output);
      if (seen == run.positions.end() || !is_float(run.steps[seen->second[0]].value.dtype()) ||
          std::ranges::count(original.outputs, output, &ValueInfo::name) != 0)
        continue;
      const std::string stem = output + '\0', plain = stem + "plain", negated = stem + "negated";
      negations.push_back({.name = negated, .op = "Neg", .inputs = {plain}, .outputs = {negated}});
      negations.push_back({.name = stem + "kept", .op = "Neg", .inputs = {negated}, .outputs = {output}});
      output = plain;
    }
    graph->nodes.push_back(std::move(node));
    std::ranges::move(negations, std::back_inserter(graph->nodes));
  }
  return graph;
}

class HybridRuns {
 public:
  HybridRuns(const CulpritSearch& search, const RecordedRun& run)
      : search_(search),
        run_(run),
        session_(Model(keeping_values_of(run, search.model.graph()), search.model.name()), search.reference) {
    shares_[0] = measure(0);
    // A loop that waits for convergence need not end on values that neither path would have had.
    constexpr std::size_t kSlack = 16;
    most_values_ = kSlack * (values_seen_ + run.steps.size());
  }

  /// The share of the output's error that the steps from `first` up to `last` make.
  double share_between(std::size_t first, std::size_t last) {
    const double before = share_before(first);
    return share_before(last) - before;
  }

 private:
  double share_before(std::size_t step) {
    if (const auto known = shares_.find(step); known != shares_.end()) return known->second;
    try {
      return shares_[step] = measure(step);
    } catch (const Error&) {
      // The values so far are wrong enough to break the model, as an index out of range does.
      return shares_[step] = 1;
    }
  }

  double measure(std::size_t steps_taken) {
    std::map<std::string, std::size_t> trips;
    values_seen_ = 0;
    const auto substitute = [&](const Observation& seen) {
      require(++values_seen_ <= most_values_, "a loop does not end");
      const auto positions = run_.positions.find(seen.name);
      if (positions == run_.positions.end()) return;
      const std::size_t trip = trips[seen.name]++;
      if (trip >= positions->second.size() || positions->second[trip] >= steps_taken) return;
      const Tensor& taken = run_.steps[positions->second[trip]].value;
      if (taken.type() == seen.value.type())
        std::copy_n(taken.bytes(), taken.byte_size(), seen.value.bytes());
    };
    const std::vector<Output> outputs =
        session_.run(search_.inputs, {.observer = substitute, .progress = cancellable(search_.start_run())});
    return share_of_error(outputs[search_.output].tensor, search_.got, search_.want);
  }

  const CulpritSearch& search_;
  const RecordedRun& run_;
  Session session_;
  std::map<std::size_t, double> shares_;
  std::size_t values_seen_ = 0, most_values_ = SIZE_MAX;
};

/// The places between steps that part no node's steps, and so lie outside every loop. Both ends are among
/// them.
std::vector<std::size_t> cuts_between_nodes(const RecordedRun& run) {
  std::map<std::string_view, std::size_t> ends;
  for (std::size_t i = 0; i < run.steps.size(); ++i) ends[run.steps[i].node] = i + 1;
  std::vector<std::size_t> cuts = {0};
  for (std::size_t i = 0, end = 0; i < run.steps.size(); ++i) {
    end = std::max(end, ends.at(run.steps[i].node));
    if (end == i + 1) cuts.push_back(end);
  }
  return cuts;
}

struct Stretch {
  /// Its first step, and the one after its last.
  std::size_t first = 0, last = 0;
  double share = 0;
  /// Whether no other stretch between two neighbouring cuts can have a larger share.
  bool is_worst = true;
};

/// Among the stretches between neighbouring cuts. It keeps splitting whichever span has the largest share.
Stretch worst_stretch(HybridRuns& hybrids, const std::vector<std::size_t>& cuts, int splits) {
  struct Span {
    std::size_t low, high;
    double share;

    bool is_single() const { return high == low + 1; }
    bool operator<(const Span& other) const {
      return std::tie(share, other.low) < std::tie(other.share, low);
    }
  };
  const auto span_of = [&](std::size_t low, std::size_t high) {
    return Span{low, high, hybrids.share_between(cuts[low], cuts[high])};
  };
  std::priority_queue<Span> others;
  Span lead = span_of(0, cuts.size() - 1);
  while (!lead.is_single()) {
    const std::size_t middle = std::midpoint(lead.low, lead.high);
    Span lesser = span_of(lead.low, middle);
    lead = span_of(middle, lead.high);
    if (lead < lesser) std::swap(lead, lesser);
    others.push(lesser);
    if (--splits >= 0 && lead < others.top()) {
      others.push(lead);
      lead = others.top();
      others.pop();
    }
  }
  bool is_worst = true;
  for (; !others.empty() && lead < others.top(); others.pop()) {
    if (others.top().is_single()) {
      lead = others.top();
    } else {
      is_worst = false;
    }
  }
  return {cuts[lead.low], cuts[lead.high], lead.share, is_worst};
}

void describe_culprit(const std::vector<NodeReport>& nodes, Culprit& culprit) {
  for (const NodeReport& node : nodes) {
    if (node.fused_into == culprit.node) culprit.fused.push_back(node.name);
    if (node.name == culprit.node)
      culprit.op = node.op, culprit.unit = node.unit, culprit.precision = node.precision;
  }
}

Culprit search_for_culprit(const CulpritSearch& search) {
  const MemoryLimit limit(search.run.max_memory);
  const RecordedRun run = record_run(search);
  HybridRuns hybrids(search, run);
  constexpr double kMostOfIt = 0.5;
  require(hybrids.share_between(0, run.steps.size()) > kMostOfIt,
          "the values that the run's nodes compute do not explain the error");

  const Stretch worst = worst_stretch(hybrids, cuts_between_nodes(run), search.splits);
  Culprit culprit{.node = run.steps[worst.first].node,
                  .output = search.model.outputs()[search.output].name,
                  .share = worst.share,
                  .complete = worst.is_worst};
  for (std::size_t i = worst.first; i < worst.last; ++i)
    culprit.shares_loop |= run.steps[i].node != culprit.node;
  if (culprit.shares_loop) {
    std::vector<std::size_t> cuts(worst.last - worst.first + 1);
    std::iota(cuts.begin(), cuts.end(), worst.first);
    const Stretch step = worst_stretch(hybrids, cuts, search.splits);
    culprit.node = run.steps[step.first].node;
    culprit.complete &= step.is_worst;
  }
  describe_culprit(run.nodes, culprit);
  return culprit;
}

}  // namespace

Finding find_culprit(const CulpritSearch& search) {
  try {
    return {.culprit = search_for_culprit(search)};
  } catch (const Error& error) {
    return {.reason = error.what()};
  } catch (const SearchCancelled& cancelled) {
    std::rethrow_exception(cancelled.cause);
  }
}

}  // namespace nnpa
