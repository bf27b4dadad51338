// LSTM and GRU, through the driver's sequences.
#include "nnpa/runtime/lowering/rules/large_rnn.hpp"
#include "nnpa/runtime/lowering/rules/rules.hpp"

namespace nnpa::lowering {
namespace {

using isa::TensorView;

enum RnnInput : std::uint8_t { kX, kW, kR, kBias, kLengths, kInitialH, kInitialC, kPeepholes };
enum RnnOutput : std::uint8_t { kY, kLastH, kLastC };

void need_plain_cell(const Lowering& node, bool lstm) {
  const Attributes& attributes = node.attributes();
  const Strings standard = lstm ? Strings{"Sigmoid", "Tanh", "Tanh"} : Strings{"Sigmoid", "Tanh"};
  const Strings activations = attributes.strings("activations");
  for (std::size_t i = 0; i < activations.size(); ++i) {
    need(activations[i] == standard[i % standard.size()], "the device's gates are sigmoid and tanh");
  }
  need(!attributes.has("clip") && !attributes.flag("input_forget") && !node.has(kPeepholes),
       "the device has no clip, coupled gates or peepholes");
  need(lstm || attributes.flag("linear_before_reset"), "the device's GRU is that with linear_before_reset");
}

// Makes (directions, gates * units, depth) the device's (directions, 1, depth, gates * padded units). The
// bias holds two such operands of depth one, and `half` says which is meant.
class GateWeights {
 public:
  GateWeights(Lowering& node, RnnInput input, std::int64_t half = 0)
      : input_(input),
        half_(half),
        // ONNX has input, output, forget, cell.
        order_(node.op().is("LSTM") ? Ints{2, 0, 3, 1} : Ints{0, 1, 2}),
        directions_(node.shape(kR)[0]),
        units_(node.shape(kR)[2]),
        padded_(static_cast<std::int64_t>(isa::round_up(units_, isa::kStickCells))),
        depth_(input == kBias ? 1 : node.shape(input)[2]),
        tiling_(tile_axes({directions_, gates() * padded_, depth_}, kNoAxis, 2, 1)) {
    if (!node.has(input)) {
      constant_ = node.filled(0, tiling_.dims());
    } else if (node.is_constant(input)) {
      constant_ = node.weights(arranged(node.program(), node.op().input(input)), tiling_);
    }
  }

  // What is no constant is arranged and tiled on every call.
  TensorView view(DeviceCall& call) const {
    if (constant_) return call.weights(constant_);
    const std::uint64_t count = directions_ * gates() * padded_ * depth_, bytes = count * sizeof(float);
    auto* buffer = reinterpret_cast<float*>(call.context().scratch(bytes));
    call.context().run_on_host(traces::HostActivity::layout, "arrange gates",
                               {sim::HostKernel::copy, bytes, bytes});
    if (call.context().computes_values()) {
      std::fill_n(buffer, count, 0.0F);
      arrange(call.host_in(input_).data<float>(), buffer);
    }
    return call.tile(buffer, tiling_);
  }

 private:
  std::int64_t gates() const { return std::ssize(order_); }

  ValueId arranged(Program& program, ValueId value) const {
    const std::int64_t length = gates() * units_;
    if (input_ == kBias) value = program.slice(value, 1, half_ * length, (half_ + 1) * length);
    value = program.reshape(value, {directions_, gates(), units_, depth_});
    value = program.op("Gather", {value, program.ints(order_)}, {{"axis", std::int64_t{1}}});
    return program.op("Pad", {value, program.ints({0, 0, 0, 0, 0, 0, padded_ - units_, 0})});
  }

  void arrange(const float* source, float* target) const {
    const std::int64_t halves = input_ == kBias ? 2 : 1;
    for (std::int64_t direction = 0; direction < directions_; ++direction) {
      for (std::int64_t gate = 0; gate < gates(); ++gate) {
        const std::int64_t from = (direction * halves + half_) * gates() + order_[gate];
        std::copy_n(source + from * units_ * depth_, units_ * depth_,
                    target + (direction * gates() + gate) * padded_ * depth_);
      }
    }
  }

  RnnInput input_;
  std::int64_t half_;
  Ints order_;
  std::int64_t directions_, units_, padded_, depth_;
  Tiling tiling_;
  WeightsHandle constant_;
};

struct RnnWeights {
  GateWeights input, hidden, input_bias, hidden_bias;

  explicit RnnWeights(Lowering& node)
      : input(node, kW), hidden(node, kR), input_bias(node, kBias, 0), hidden_bias(node, kBias, 1) {}
};

// The device runs every sequence to the end, so the host applies sequence lengths around it.
// Arrays are (steps, batch, width).
class Sequences {
 public:
  Sequences(DeviceCall& call, isa::Dims dims)
      : call_(call), steps_(dims.e4), batch_(dims.e2), width_(dims.e1) {}

  // Each sequence from its own last step to its first, so that a forward run stands for a reverse one.
  // `place` names the array, if it is scratch.
  void reverse(float* values, const sim::Access& place = {}) const {
    for_each(place, [&](std::int64_t row, std::int64_t length) {
      for (std::int64_t step = 0; step < length / 2; ++step) {
        std::swap_ranges(at(values, step, row), at(values, step, row) + width_,
                         at(values, length - 1 - step, row));
      }
    });
  }

  // Keeps each sequence's own last state, if `last` is given, and zeroes what follows it.
  void cut(float* states, float* last) const {
    for_each({}, [&](std::int64_t row, std::int64_t length) {
      if (last != nullptr) std::fill_n(at(last, 0, row), width_, 0.0F);
      if (last != nullptr && length > 0) std::copy_n(at(states, length - 1, row), width_, at(last, 0, row));
      for (std::int64_t step = length; step < steps_; ++step)
        std::fill_n(at(states, step, row), width_, 0.0F);
    });
  }

 private:
  float* at(float* values, std::int64_t step, std::int64_t row) const {
    return values + (step * batch_ + row) * width_;
  }

  template <typename Visit>
  void for_each(const sim::Access& place, const Visit& visit) const {
    const std::uint64_t bytes = steps_ * batch_ * width_ * sizeof(float);
    call_.context().run_on_host(traces::HostActivity::compute, "sequence lengths",
                                {sim::HostKernel::copy, bytes, bytes}, {place});
    for (std::int64_t row = 0; call_.context().computes_values() && row < batch_; ++row) {
      const std::int64_t length = call_.host_in(kLengths).values<std::int32_t>()[row];
      require(length >= 0 && length <= steps_, "the sequence length ", length, " is outside 0 to ", steps_);
      visit(row, length);
    }
  }

  DeviceCall& call_;
  std::int64_t steps_, batch_, width_;
};

TensorView tile_reversed(DeviceCall& call, const Tiling& tiling) {
  const Tensor& x = call.host_in(kX);
  auto* copy = reinterpret_cast<float*>(call.context().scratch(x.byte_size()));
  if (call.context().computes_values()) std::copy_n(x.data<float>(), x.size(), copy);
  Sequences(call, tiling.dims()).reverse(copy, writing(copy, x.size()));
  return call.tile(copy, tiling, sim::Address::of(copy));
}

DeviceForm lower_rnn_of_any_weights(Lowering& node) {
  const bool lstm = node.op().is("LSTM");
  need_plain_cell(node, lstm);
  const std::string named = node.attributes().string("direction", "forward");
  const auto direction = named == "forward" ? driver::RnnDirection::forward
                                            : (named == "reverse" ? driver::RnnDirection::backward
                                                                  : driver::RnnDirection::bidirectional);
  const bool cuts = node.has(kLengths);
  need(!cuts || (named != "bidirectional" && !node.uses_output(kLastC) &&
                 node.program().dtype(node.op().input(kLengths)) == DType::int32),
       "sequence lengths are applied only to the hidden states of one direction");

  const Tiling x = tile_matrices(node.shape(kX));
  const Tiling y = tile_matrices(node.output_shape(kY));
  need_descriptor(x);
  need_descriptor(y);
  const std::uint32_t steps = x.dims().e4;
  const isa::Dims state{y.dims().e4 / steps, 1, y.dims().e2, y.dims().e1};
  const bool reverses = cuts && direction == driver::RnnDirection::backward;
  DeviceForm form{.inputs = {reverses ? std::nullopt : std::optional(x)}};
  form.inputs.resize(kPeepholes);
  for (const RnnInput input : {kInitialH, kInitialC}) {
    if (node.has(input)) form.inputs[input] = tile_matrices(node.shape(input));
  }
  form.outputs.resize(kLastC + 1);
  for (const RnnOutput output : {kY, kLastH, kLastC}) {
    if (node.uses_output(output) && !cuts) form.outputs[output] = tile_matrices(node.output_shape(output));
  }

  const std::array given{node.has(kInitialH), node.has(kInitialC)};
  const std::array wanted{node.uses_output(kY), node.uses_output(kLastH), node.uses_output(kLastC)};
  const WeightsHandle zeros = given[0] && (given[1] || !lstm) ? nullptr : node.filled(0, state);
  form.run = [=, weights = RnnWeights(node)](DeviceCall& call) {
    driver::RnnCall rnn{.cell = lstm ? driver::RnnCell::lstm : driver::RnnCell::gru,
                        .direction = reverses ? driver::RnnDirection::forward : direction,
                        .input = reverses ? tile_reversed(call, x) : call.in(kX),
                        .h0 = given[0] ? call.in(kInitialH) : call.weights(zeros),
                        .weights = weights.input.view(call),
                        .biases = weights.input_bias.view(call),
                        .hidden_weights = weights.hidden.view(call),
                        .hidden_biases = weights.hidden_bias.view(call)};
    const TensorView states =
        cuts ? call.scratch(y.dims())
             : (wanted[kY] ? call.out(kY) : (wanted[kLastH] ? call.out(kLastH) : call.scratch(state)));
    rnn.hn = states;
    if (lstm) {
      rnn.c0 = given[1] ? call.in(kInitialC) : call.weights(zeros);
      rnn.cf = wanted[kLastC] ? call.out(kLastC) : call.scratch(state);
    }
    run_rnn(call, rnn);

    if (cuts) {
      auto* all = call.host_out(kY).data<float>();
      call.context().untile(states.data, y, all);
      const Sequences sequences(call, y.dims());
      sequences.cut(all, wanted[kLastH] ? call.host_out(kLastH).data<float>() : nullptr);
      if (reverses) sequences.reverse(all);
    } else if (wanted[kY] && wanted[kLastH]) {
      for (std::uint32_t d = 0; d < state.e4; ++d) {
        const std::uint32_t last_step = d == 1 || direction == driver::RnnDirection::backward ? 0 : steps - 1;
        call.pad(stack_slice(states, last_step * state.e4 + d, 1), stack_slice(call.out(kLastH), d, 1), 0, 0,
                 0);
      }
    }
  };
  return form;
}

DeviceForm lower_rnn(Lowering& node) {
  need_plain_cell(node, node.op().is("LSTM"));
  need(node.is_constant(kW) && node.is_constant(kR) && (!node.has(kBias) || node.is_constant(kBias)),
       "its weights are not constant");
  return lower_rnn_of_any_weights(node);
}

}  // namespace

void add_recurrent_rules_for_any_weights(Rules& rules) {
  rules.insert({{"LSTM", {lower_rnn_of_any_weights}}, {"GRU", {lower_rnn_of_any_weights}}});
}

void add_recurrent_rules(Rules& rules) { rules.insert({{"LSTM", {lower_rnn}}, {"GRU", {lower_rnn}}}); }

}  // namespace nnpa::lowering
