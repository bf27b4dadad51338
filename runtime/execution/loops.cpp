#include "nnpa/runtime/execution/loops.hpp"

#include "nnpa/runtime/graph/memory_limit.hpp"
#include "nnpa/runtime/graph/sequence.hpp"

namespace nnpa::execution {
namespace {

using Tensors = std::vector<Tensor>;

// Calls copy(offset in the whole, offset in the slice, bytes) for each stretch of slice `index` along `axis`.
template <typename Copy>
void for_each_stretch(const TensorType& whole, std::int64_t axis, std::int64_t index, const Copy& copy) {
  const std::span shape(whole.shape);
  const std::size_t bytes = element_count(shape.subspan(axis + 1)) * element_size(whole.dtype);
  for (std::int64_t outer = 0; bytes != 0 && outer < element_count(shape.first(axis)); ++outer) {
    copy((outer * shape[axis] + index) * bytes, outer * bytes, bytes);
  }
}

class LoopRunner {
 public:
  LoopRunner(const Node& node, const RunBody& run_body, std::uint64_t& copied)
      : node_(node), body_(node.attributes.graph("body")), run_body_(run_body), copied_(copied) {}

  Tensors loop(Tensors inputs) {
    inputs.resize(std::max<std::size_t>(inputs.size(), 2));
    const std::size_t states = inputs.size() - 2;
    require(body_.outputs.size() > states, "its body gives fewer values than it carries");
    const auto single = [](const Tensor& tensor) {
      require(tensor.size() == 1, "its trip count and condition must be single values");
      return tensor.to_ints()[0];
    };
    const std::int64_t trips = inputs[0] ? single(inputs[0]) : INT64_MAX;
    const bool conditional = static_cast<bool>(inputs[1]);
    if (!conditional) inputs[1] = Tensor::scalar(true);
    require(conditional || !inputs[0] || trips <= kMaxLoopTrips, trips, " trips are over the limit of ",
            kMaxLoopTrips);

    std::vector<Tensors> collected(body_.outputs.size() - 1 - states);
    // With a trip count alone the body's condition is ignored.
    const bool counted_only = !conditional && trips != INT64_MAX;
    for (std::int64_t trip = 0; trip < trips && (counted_only || single(inputs[1]) != 0); ++trip) {
      require(trip < kMaxLoopTrips, "it has not ended within the limit of ", kMaxLoopTrips, " trips");
      inputs[0] = Tensor::scalar(trip);
      const Tensors outputs = run_body_(inputs);
      std::copy_n(outputs.begin(), 1 + states, inputs.begin() + 1);
      collect(outputs, collected);
    }
    Tensors results(inputs.begin() + 2, inputs.end());
    for (std::size_t i = 0; i < collected.size(); ++i)
      results.push_back(stack(collected[i], 0, body_.outputs[1 + states + i]));
    return results;
  }

  Tensors scan(const Tensors& inputs) {
    const Attributes& attributes = node_.attributes;
    const std::int64_t scanned = attributes.integer("num_scan_inputs");
    require(scanned >= 1 && scanned <= std::ssize(inputs), "num_scan_inputs is ", scanned, " of ",
            inputs.size(), " inputs");
    const std::size_t states = inputs.size() - scanned;
    require(body_.outputs.size() >= states, "its body gives fewer values than it carries");
    const auto setting = [&](const char* name, std::size_t index) {
      const Ints list = attributes.ints(name);
      return index < list.size() ? list[index] : 0;
    };
    const std::int64_t trips = inputs[states].type().dim(setting("scan_input_axes", 0));
    require(trips <= kMaxLoopTrips, trips, " trips are over the limit of ", kMaxLoopTrips);

    Tensors arguments = inputs;
    std::vector<Tensors> collected(body_.outputs.size() - states);
    for (std::int64_t trip = 0; trip < trips; ++trip) {
      for (std::int64_t i = 0; i < scanned; ++i) {
        const bool backward = setting("scan_input_directions", i) != 0 || setting("directions", i) != 0;
        arguments[states + i] = slice(inputs[states + i], setting("scan_input_axes", i),
                                      backward ? trips - 1 - trip : trip, trips);
      }
      const Tensors outputs = run_body_(arguments);
      std::copy_n(outputs.begin(), states, arguments.begin());
      collect(outputs, collected);
    }
    arguments.resize(states);
    for (std::size_t i = 0; i < collected.size(); ++i) {
      if (setting("scan_output_directions", i) != 0) std::ranges::reverse(collected[i]);
      arguments.push_back(stack(collected[i], setting("scan_output_axes", i), body_.outputs[states + i]));
    }
    return arguments;
  }

  // Opset 8: every operand has a batch axis first.
  Tensors batched_scan(const Tensors& inputs) {
    require(inputs.size() >= 2, "it has nothing to scan");
    if (inputs[0]) unsupported("sequence_lens of Scan is not supported");
    const std::int64_t batch = inputs[1].type().dim(0);
    require(batch <= kMaxLoopTrips, batch, " trips are over the limit of ", kMaxLoopTrips);
    std::vector<Tensors> collected(body_.outputs.size());
    for (std::int64_t entry = 0; entry < batch; ++entry) {
      Tensors own;
      for (std::size_t i = 1; i < inputs.size(); ++i) own.push_back(slice(inputs[i], 0, entry, batch));
      collect(scan(own), collected);
    }
    Tensors results;
    for (std::size_t i = 0; i < collected.size(); ++i)
      results.push_back(stack(collected[i], 0, body_.outputs[i]));
    return results;
  }

  // Each trip gets the next item of each sequence, and the whole of each tensor.
  Tensors map(const Tensors& inputs) {
    require(!inputs.empty(), "it has no sequence to map");
    const std::int64_t trips = Sequence::in(inputs[0]).size();
    std::vector<Tensors> collected(body_.outputs.size());
    for (std::int64_t trip = 0; trip < trips; ++trip) {
      Tensors arguments = inputs;
      for (Tensor& argument : arguments) {
        if (argument.dtype() != DType::sequence) continue;
        const Sequence sequence = Sequence::in(argument);
        require(sequence.size() == trips, "its sequences differ in length: ", trips, " and ",
                sequence.size());
        argument = sequence.items()[trip];
      }
      collect(run_body_(arguments), collected);
    }
    Tensors results;
    for (Tensors& items : collected) results.push_back(Sequence(std::move(items)).as_tensor());
    return results;
  }

 private:
  // Appends the last of `outputs`, one to each list.
  void collect(const Tensors& outputs, std::vector<Tensors>& collected) {
    for (std::size_t i = 0; i < collected.size(); ++i) {
      collected[i].push_back(outputs[outputs.size() - collected.size() + i]);
      held_ += collected[i].back().byte_size();
    }
    MemoryLimit::check(held_, "what the loop collects");
  }

  Tensor slice(const Tensor& whole, std::int64_t axis, std::int64_t index, std::int64_t length) {
    axis = normalize_axis(axis, whole.rank());
    require(whole.shape()[axis] == length, "its inputs differ in length: ", whole.shape()[axis], " and ",
            length);
    TensorType type = whole.type();
    type.shape.erase(type.shape.begin() + axis);
    copied_ += type.byte_size();
    return Tensor::deferred(type, [=](Tensor& part) {
      for_each_stretch(whole.type(), axis, index, [&](std::size_t from, std::size_t to, std::size_t bytes) {
        std::copy_n(whole.bytes() + from, bytes, part.bytes() + to);
      });
    });
  }

  Tensor stack(const Tensors& parts, std::int64_t axis, const ValueInfo& declared) {
    TensorType type{declared.dtype == DType::undefined || is_half(declared.dtype) ? DType::float32
                                                                                  : declared.dtype};
    for (const Dimension& dim : declared.shape.value_or(std::vector<Dimension>{}))
      type.shape.push_back(std::max<std::int64_t>(dim.size, 0));
    if (!parts.empty()) type = parts[0].type();
    for (const Tensor& part : parts)
      require(part.type() == type, "'", declared.name, "' changes from ", type.describe(), " to ",
              part.type().describe());
    require(type.dtype != DType::sequence, "'", declared.name, "' is a sequence, and cannot be stacked");
    axis = normalize_axis(axis, type.rank() + 1);
    type.shape.insert(type.shape.begin() + axis, std::ssize(parts));
    copied_ += type.byte_size();
    return Tensor::deferred(type, [=](Tensor& whole) {
      for (std::int64_t index = 0; index < std::ssize(parts); ++index) {
        for_each_stretch(whole.type(), axis, index, [&](std::size_t to, std::size_t from, std::size_t bytes) {
          std::copy_n(parts[index].bytes() + from, bytes, whole.bytes() + to);
        });
      }
    });
  }

  const Node& node_;
  const Graph& body_;
  const RunBody& run_body_;
  std::uint64_t& copied_;
  std::uint64_t held_ = 0;
};

}  // namespace

std::vector<Tensor> run_loop(const Node& node, const std::vector<Tensor>& inputs, const RunBody& run_body,
                             std::uint64_t& copied) {
  constexpr int kFirstScanWithoutBatch = 9;
  LoopRunner runner(node, run_body, copied);
  if (node.op == "Loop") return runner.loop(inputs);
  if (node.op == "SequenceMap") return runner.map(inputs);
  return node.opset < kFirstScanWithoutBatch ? runner.batched_scan(inputs) : runner.scan(inputs);
}

}  // namespace nnpa::execution
