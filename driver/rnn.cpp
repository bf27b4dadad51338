// LSTM and GRU layers as instruction sequences: one matmul for all steps, then two instructions a step.
#include "nnpa/driver/driver.hpp"

namespace nnpa::driver {
namespace {

using isa::TensorView;

struct RnnShape {
  explicit RnnShape(const RnnCall& call)
      : steps(call.input.dims.e4),
        gates(call.cell == RnnCell::lstm ? 4 : 3),
        directions(call.direction == RnnDirection::bidirectional ? 2 : 1),
        state{1, 1, call.h0.dims.e2, call.h0.dims.e1},
        state_bytes(TensorView{.dims = state}.bytes()) {}

  /// The gates of every step's input, the gates of one hidden state, and two states.
  std::uint64_t work_bytes_per_direction() const {
    return (std::uint64_t{gates} * steps + gates + 2) * state_bytes;
  }

  std::uint32_t steps, gates, directions;
  isa::Dims state;
  std::uint64_t state_bytes;
};

TensorView slice(TensorView tensor, std::uint32_t index) {
  tensor.dims.e4 = 1;
  tensor.data += index * tensor.bytes();
  return tensor;
}

bool ends_sequence(const isa::Completion& completion) {
  return completion.condition != isa::ConditionCode::complete || completion.range_violation;
}

isa::Completion run_direction(Driver& driver, const RnnCall& call, std::uint32_t direction) {
  const RnnShape shape(call);
  const bool lstm = call.cell == RnnCell::lstm;
  const bool backward = call.direction == RnnDirection::backward || direction == 1;
  const std::uint32_t batch = shape.state.e2;
  const auto width =
      static_cast<std::uint32_t>(shape.gates * isa::round_up(shape.state.e1, isa::kStickCells));

  const TensorView input_gates{.dims = {shape.steps, 1, batch, width},
                               .data = call.work_area + direction * shape.work_bytes_per_direction()};
  const TensorView hidden_gates{.dims = {1, 1, batch, width}, .data = input_gates.data + input_gates.bytes()};
  const TensorView spare_states{.dims = {2, 1, batch, shape.state.e1},
                                .data = hidden_gates.data + hidden_gates.bytes()};
  // With E3 = 1, gates side by side along E1 and gates stacked along E4 are the same bytes.
  const auto by_gate = [&](const TensorView& gates) {
    return TensorView{.dims = {shape.gates, 1, batch, shape.state.e1}, .data = gates.data};
  };
  const auto own_half = [&](const TensorView& output, std::uint32_t step) {
    return TensorView{.dims = shape.state, .data = slice(output, step).data + direction * shape.state_bytes};
  };

  isa::Completion completion =
      driver.submit({.function = isa::Function::matmul_bcast23,
                     .inputs = {call.input, slice(call.weights, direction), slice(call.biases, direction)},
                     .outputs = {input_gates}});
  TensorView h = slice(call.h0, direction);
  TensorView c = lstm ? slice(call.c0, direction) : TensorView{};
  const bool every_step = call.hn.dims.e4 > 1;
  for (std::uint32_t i = 0; i < shape.steps && !ends_sequence(completion); ++i) {
    completion = driver.matmul(
        {h, slice(call.hidden_weights, direction), slice(call.hidden_biases, direction), hidden_gates});
    if (ends_sequence(completion)) break;

    // The state that the activation reads alternates between two buffers: outputs may not overlap inputs.
    const std::uint32_t step = backward ? shape.steps - 1 - i : i;
    const bool last = i + 1 == shape.steps;
    const TensorView spare = slice(spare_states, i % 2);
    const TensorView previous = lstm ? c : h;
    h = lstm || every_step || last ? own_half(call.hn, every_step ? step : 0) : spare;
    if (lstm) c = last ? own_half(call.cf, 0) : spare;
    completion =
        driver.submit({.function = lstm ? isa::Function::lstmact : isa::Function::gruact,
                       .inputs = {by_gate(slice(input_gates, step)), by_gate(hidden_gates), previous},
                       .outputs = {h, c}});
  }
  return completion;
}

}  // namespace

std::uint64_t rnn_work_bytes(const RnnCall& call) {
  const RnnShape shape(call);
  return shape.directions * shape.work_bytes_per_direction();
}

isa::Completion Driver::rnn(const RnnCall& call) {
  isa::Completion completion = run_direction(*this, call, 0);
  if (call.direction != RnnDirection::bidirectional || ends_sequence(completion)) return completion;
  return run_direction(*this, call, 1);
}

}  // namespace nnpa::driver
