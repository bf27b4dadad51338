#include "nnpa/runtime/studies/estimate.hpp"

#include "nnpa/runtime/graph/graph.hpp"
#include "nnpa/runtime/graph/option_text.hpp"
#include "nnpa/runtime/graph/stopwatch.hpp"
#include "nnpa/runtime/studies/side_run.hpp"
#include "nnpa/traces/text.hpp"

namespace nnpa {
namespace {

/// Timing mode computes whatever decides a shape or a branch, which in a detector is the whole network. This
/// stops such a run at the first large tensor that it reads.
class LargeTensorGuard {
 public:
  Tensor guarded(const Tensor& tensor) {
    // Shapes, axes, scales and indices are smaller than this.
    constexpr std::size_t kLargestRead = 64 << 10;
    if (tensor.byte_size() <= kLargestRead) return tensor;
    const auto refuse = [this](Tensor& /*elements*/) {
      has_refused_ = true;
      unsupported("a large tensor was read");
    };
    return Tensor::deferred(tensor.type(), refuse, tensor.identity());
  }

  std::shared_ptr<const Graph> guarded(const Graph& original) {
    auto graph = std::make_shared<Graph>(original);
    for (auto& entry : graph->initializers) entry.second = guarded(entry.second);
    for (std::size_t i = 0; i < original.nodes.size(); ++i) {
      Attributes& attributes = graph->nodes[i].attributes;
      for (const auto& [name, value] : original.nodes[i].attributes.entries()) {
        if (const auto* constant = std::get_if<Tensor>(&value)) attributes.set(name, guarded(*constant));
        if (const auto* body = std::get_if<std::shared_ptr<const Graph>>(&value))
          attributes.set(name, guarded(**body));
      }
    }
    return graph;
  }

  bool has_refused() const { return has_refused_; }

 private:
  bool has_refused_ = false;
};

/// A refusal may list many nodes under a heading. The first stands for them all.
std::string first_cause(const std::string& message) {
  const std::vector<std::string> lines = split_list(message, "\n");
  if (lines.empty()) return "it could not be simulated";
  const std::string cause =
      lines.size() > 1 && lines[0].ends_with(':') ? text(lines[0], " ", lines[1]) : lines[0];
  // A long one ends in a list of quoted names, which a run on that stack will give.
  constexpr std::size_t kLongest = 120;
  return cause.size() > kLongest ? cause.substr(0, cause.find(": '")) : cause;
}

struct OutOfTime {};

}  // namespace

std::string Estimate::to_json() const {
  using traces::json_number;
  const std::string start = text(R"({"stack": ")", to_text(stack), R"(", )");
  if (!simulated) return text(start, R"("reason": )", traces::json_string(reason), "}");
  return text(start, R"("total_s": )", json_number(simulated->total_s), R"(, "device_s": )",
              json_number(simulated->device_s), R"(, "layout_s": )", json_number(simulated->layout_s),
              R"(, "host_s": )", json_number(simulated->host_s), R"(, "warnings": )",
              traces::json_strings(warnings), "}");
}

Estimate estimate_onnx_mlir(const Model& model, const Inputs& inputs, const EstimateOptions& options) {
  Estimate estimate;
  SessionOptions session = options.session;
  session.stack = estimate.stack;
  LargeTensorGuard guard;
  Inputs guarded_inputs;
  for (const auto& [name, tensor] : inputs) guarded_inputs[name] = guard.guarded(tensor);

  const Stopwatch stopwatch;
  try {
    const SideRun run = run_aside(Model(guard.guarded(model.graph()), model.name()), guarded_inputs, session,
                                  [&](double share) {
                                    if (stopwatch.seconds() >= options.time_limit_s) throw OutOfTime();
                                    if (options.progress) options.progress(share);
                                  });
    if (run.report) {
      estimate.simulated = run.report->simulated;
      // Warnings about the compiler start with its name. The others are the run's own to give.
      std::ranges::copy_if(
          run.report->warnings, std::back_inserter(estimate.warnings),
          [&](const std::string& warning) { return warning.starts_with(to_text(estimate.stack)); });
    } else {
      estimate.reason = guard.has_refused()
                            ? "its plan depends on the values of large tensors; use --stack onnx-mlir"
                            : first_cause(run.refusal);
    }
  } catch (const OutOfTime&) {
    estimate.reason = "it would take too long; use --stack onnx-mlir";
  }
  return estimate;
}

}  // namespace nnpa
