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
  need(node.is_constant(kW) && node.is_constant(kR) && (!node.has(kBias) || node.is_constant(kBias)),
       "its weights are not constant");
}

// Turns (directions, gates * units, depth) into the device's (directions, 1, depth, gates * padded units).
WeightsHandle gate_weights(Lowering& node, ValueId weights, bool lstm) {
  Program& program = node.program();
  const Shape shape = program.shape(weights);
  // ONNX has input, output, forget, cell.
  const Ints order = lstm ? Ints{2, 0, 3, 1} : Ints{0, 1, 2};
  const std::int64_t gates = std::ssize(order);
  const std::int64_t units = shape[1] / gates;
  const auto padded = static_cast<std::int64_t>(isa::round_up(units, isa::kStickCells));
  ValueId value = program.reshape(weights, {shape[0], gates, units, shape[2]});
  value = program.op("Gather", {value, program.ints(order)}, {{"axis", std::int64_t{1}}});
  value = program.op("Pad", {value, program.ints({0, 0, 0, 0, 0, 0, padded - units, 0})});
  return node.weights(value, tile_axes({shape[0], gates * padded, shape[2]}, kNoAxis, 2, 1));
}

struct RnnWeights {
  WeightsHandle input, hidden, input_bias, hidden_bias;

  RnnWeights(Lowering& node, bool lstm)
      : input(gate_weights(node, node.op().input(kW), lstm)),
        hidden(gate_weights(node, node.op().input(kR), lstm)) {
    const isa::Dims dims = input->spec().dims;
    const std::int64_t length = node.shape(kW)[1];
    const auto bias = [&](std::int64_t half) {
      if (!node.has(kBias)) return node.filled(0, {dims.e4, 1, 1, dims.e1});
      const ValueId part =
          node.program().slice(node.op().input(kBias), 1, half * length, (half + 1) * length);
      return gate_weights(node, node.program().reshape(part, {dims.e4, length, 1}), lstm);
    };
    input_bias = bias(0);
    hidden_bias = bias(1);
  }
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

DeviceForm lower_rnn(Lowering& node) {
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
  form.run = [=, weights = RnnWeights(node, lstm)](DeviceCall& call) {
    driver::RnnCall rnn{.cell = lstm ? driver::RnnCell::lstm : driver::RnnCell::gru,
                        .direction = reverses ? driver::RnnDirection::forward : direction,
                        .input = reverses ? tile_reversed(call, x) : call.in(kX),
                        .h0 = given[0] ? call.in(kInitialH) : call.weights(zeros),
                        .weights = call.weights(weights.input),
                        .biases = call.weights(weights.input_bias),
                        .hidden_weights = call.weights(weights.hidden),
                        .hidden_biases = call.weights(weights.hidden_bias)};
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

}  // namespace

void add_recurrent_rules(Rules& rules) { rules.insert({{"LSTM", {lower_rnn}}, {"GRU", {lower_rnn}}}); }

}  // namespace nnpa::lowering
