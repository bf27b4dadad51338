// LSTM, GRU and RNN.
#include <array>

#include "nnpa/runtime/ops/nn/gate_activation.hpp"
#include "nnpa/runtime/ops/nn/product.hpp"

namespace nnpa::ops {
namespace {

enum RecurrentInput : std::uint8_t {
  kSequence,
  kInputWeights,
  kStateWeights,
  kGateBias,
  kLengths,
  kFirstH,
  kFirstC,
  kPeepholes
};

/// The value is the number of gates.
enum class CellKind : std::uint8_t { rnn = 1, gru = 3, lstm = 4 };

struct DirectionWeights {
  RightMatrix input;
  /// Leaves out a GRU's hidden gate, which is `candidate`.
  RightMatrix state;
  std::optional<RightMatrix> candidate;
};

struct Recurrence {
  CellKind kind;
  Index steps, batch, features, hidden, directions;
  /// The columns of all the gates.
  Index width;
  bool reversed, linear_before_reset, input_forget;
  std::optional<float> clip;
  std::vector<GateActivation> activations;
  std::vector<DirectionWeights> weights;

  /// The gates of every step, three arrays shaped like the state, and one row of biases.
  Index scratch_floats() const {
    return element_count(std::array{steps, batch, width}) + 3 * batch * hidden + width;
  }
};

/// One direction of one run.
class RecurrentPass {
 public:
  RecurrentPass(const Recurrence& r, const KernelArgs& args, Index direction)
      : r_(r),
        args_(args),
        direction_(direction),
        n_(r.hidden),
        weights_(r.weights[direction]),
        activations_(
            &r.activations[direction * (r.kind == CellKind::rnn ? 1 : static_cast<int>(r.kind) - 1)]),
        lengths_(args.in<std::int32_t>(kLengths)),
        bias_(part(kGateBias, 2 * r.width)),
        peepholes_(part(kPeepholes, 3 * n_)),
        gates_(reinterpret_cast<float*>(args.scratch)),
        h_(gates_ + r.steps * r.batch * r.width),
        c_(h_ + r.batch * n_),
        work_(c_ + r.batch * n_) {}

  void run() {
    start(kFirstH, h_);
    start(kFirstC, c_);
    project_inputs();
    const bool backward = r_.reversed || direction_ == 1;
    for (Index i = 0; i < r_.steps; ++i) step(backward ? r_.steps - 1 - i : i);
    finish(1, h_);
    finish(2, c_);
  }

 private:
  /// This direction's share of an input, or null.
  const float* part(RecurrentInput input, Index size) const {
    return args_.has(input) ? args_.in<float>(input) + direction_ * size : nullptr;
  }

  void start(RecurrentInput input, float* state) const {
    if (const float* first = part(input, r_.batch * n_)) {
      std::copy_n(first, r_.batch * n_, state);
    } else {
      std::fill_n(state, r_.batch * n_, 0.0F);
    }
  }

  void finish(std::size_t output, const float* state) const {
    if (output >= args_.outputs.size()) return;
    for (Index row = 0; row < r_.batch; ++row)
      emit(is_live(0, row), state + row * n_, args_.out<float>(output) + (direction_ * r_.batch + row) * n_);
  }

  void emit(bool live, const float* state, float* to) const {
    if (live) {
      std::copy_n(state, n_, to);
    } else {
      std::fill_n(to, n_, 0.0F);
    }
  }

  bool is_live(Index time, Index row) const {
    return time < (lengths_ != nullptr ? lengths_[row] : r_.steps);
  }

  void project_inputs() const {
    kernels::Gemm problem = weights_.input.product(args_);
    problem.m = r_.steps * r_.batch;
    problem.a = {args_.in<float>(kSequence), r_.features};
    problem.c = {gates_, r_.width};
    if (bias_ != nullptr) {
      // The state's bias joins the input's, unless the reset gate has to scale it.
      float* joined = work_ + r_.batch * n_;
      std::copy_n(bias_, r_.width, joined);
      add(joined, bias_ + r_.width, r_.linear_before_reset ? 2 * n_ : r_.width);
      problem.bias = {joined};
    }
    kernels::gemm(problem);
  }

  void product(const RightMatrix& matrix, const float* state, kernels::Matrix<float> to,
               kernels::Matrix<const float> addend) const {
    kernels::Gemm problem = matrix.product(args_);
    problem.m = r_.batch;
    problem.a = {state, n_};
    problem.c = to;
    problem.bias = addend;
    kernels::gemm(problem);
  }

  void for_each_row(kernels::FunctionRef<void(Index)> visit) const {
    kernels::parallel_for(r_.batch, grain_for(4 * r_.width), [&](Index begin, Index end) {
      for (Index row = begin; row < end; ++row) visit(row);
    });
  }

  void step(Index time) const {
    float* gates = gates_ + time * r_.batch * r_.width;
    product(weights_.state, h_, {gates, r_.width}, {gates, r_.width});
    if (r_.kind == CellKind::gru) reset_candidates(gates);
    float* y = args_.out<float>() + (time * r_.directions + direction_) * r_.batch * n_;
    for_each_row([&](Index row) {
      float *gate = gates + row * r_.width, *h = h_ + row * n_;
      const bool live = is_live(time, row);
      if (live && r_.kind == CellKind::lstm) update_lstm(gate, h, c_ + row * n_);
      if (live && r_.kind == CellKind::gru) update_gru(gate, h);
      if (live && r_.kind == CellKind::rnn) std::copy_n(activate(0, gate, n_), n_, h);
      emit(live, h, y + row * n_);
    });
  }

  /// Activates a GRU's update and reset gates, and adds the state's share to its hidden gate.
  void reset_candidates(float* gates) const {
    if (r_.linear_before_reset)
      product(*weights_.candidate, h_, {work_, n_}, {bias_ != nullptr ? bias_ + r_.width + 2 * n_ : nullptr});
    for_each_row([&](Index row) {
      float *gate = activate(0, gates + row * r_.width, 2 * n_), *work = work_ + row * n_;
      times(gate + n_, r_.linear_before_reset ? work : h_ + row * n_, work);
      if (r_.linear_before_reset) add(gate + 2 * n_, work, n_);
    });
    if (!r_.linear_before_reset)
      product(*weights_.candidate, work_, {gates + 2 * n_, r_.width}, {gates + 2 * n_, r_.width});
  }

  void update_gru(float* gate, float* h) const {
    float* candidate = activate(1, gate + 2 * n_, n_);
    times(gate, h, h);
    kernels::binary(kernels::Binary::sub, 1.0F, gate, gate, n_);
    times(gate, candidate, candidate);
    add(h, candidate, n_);
  }

  void update_lstm(float* gate, float* h, float* c) const {
    float *input = gate, *output = gate + n_, *forget = gate + 2 * n_, *candidate = gate + 3 * n_;
    const auto peep = [&](float* to) {
      if (peepholes_ == nullptr) return;
      for (Index i = 0; i < n_; ++i) to[i] += peepholes_[to - gate + i] * c[i];
    };
    peep(input);
    peep(forget);
    activate(0, input, n_);
    if (r_.input_forget) {
      kernels::binary(kernels::Binary::sub, 1.0F, input, forget, n_);
    } else {
      activate(0, forget, n_);
    }
    times(input, activate(1, candidate, n_), candidate);
    times(forget, c, c);
    add(c, candidate, n_);
    peep(output);
    activations_[2].apply(c, h, n_);
    times(activate(0, output, n_), h, h);
  }

  float* activate(int function, float* values, Index count) const {
    if (r_.clip) kernels::clamp(values, {-*r_.clip, *r_.clip}, values, count);
    activations_[function].apply(values, values, count);
    return values;
  }
  void times(const float* a, const float* b, float* to) const {
    kernels::binary(kernels::Binary::mul, a, b, to, n_);
  }
  static void add(float* to, const float* from, Index count) {
    kernels::binary(kernels::Binary::add, to, from, to, count);
  }

  const Recurrence& r_;
  const KernelArgs& args_;
  Index direction_, n_;
  const DirectionWeights& weights_;
  const GateActivation* activations_;
  const std::int32_t* lengths_;
  const float *bias_, *peepholes_;
  float *gates_, *h_, *c_, *work_;
};

Recurrence read_recurrence(const NodeView& node) {
  const Attributes& attributes = node.attributes();
  if (shared_float_dtype(node, {kInputWeights, kStateWeights, kGateBias, kFirstH, kFirstC, kPeepholes}) !=
      DType::float32)
    unsupported("float64 is not supported");
  const Shape& x = node.shape(kSequence);
  require(x.size() == 3 && node.type(kStateWeights).rank() == 3, "X and R need three axes, but are ", x,
          " and ", node.shape(kStateWeights));
  const std::string direction = attributes.string("direction", "forward");
  require(direction == "forward" || direction == "reverse" || direction == "bidirectional",
          "unknown direction '", direction, "'");

  Recurrence r{.kind = node.op() == "LSTM"  ? CellKind::lstm
                       : node.op() == "GRU" ? CellKind::gru
                                            : CellKind::rnn,
               .steps = x[0],
               .batch = x[1],
               .features = x[2],
               .hidden = node.shape(kStateWeights)[2],
               .directions = direction == "bidirectional" ? 2 : 1,
               .reversed = direction == "reverse",
               .input_forget = attributes.flag("input_forget")};
  r.width = static_cast<Index>(r.kind) * r.hidden;
  r.linear_before_reset = r.kind == CellKind::gru && attributes.flag("linear_before_reset");
  if (attributes.has("clip")) r.clip = attributes.real("clip");
  require(attributes.integer("hidden_size", r.hidden) == r.hidden, "hidden_size does not match R, which is ",
          node.shape(kStateWeights));
  require_shape(node, kInputWeights, "W", {r.directions, r.width, r.features});
  require_shape(node, kStateWeights, "R", {r.directions, r.width, r.hidden});
  require_shape(node, kGateBias, "B", {r.directions, 2 * r.width});
  require_shape(node, kLengths, "sequence_lens", {r.batch});
  require_shape(node, kFirstH, "initial_h", {r.directions, r.batch, r.hidden});
  require_shape(node, kFirstC, "initial_c", {r.directions, r.batch, r.hidden});
  require_shape(node, kPeepholes, "P", {r.directions, 3 * r.hidden});
  require(!node.has(kLengths) || node.dtype(kLengths) == DType::int32, "sequence_lens must be int32");

  Strings functions{"Tanh"};
  if (r.kind == CellKind::gru) functions = {"Sigmoid", "Tanh"};
  if (r.kind == CellKind::lstm) functions = {"Sigmoid", "Tanh", "Tanh"};
  r.activations = gate_activations(attributes, functions, r.directions);

  for (Index first = 0; std::ssize(r.weights) < r.directions; first += r.width) {
    const Index joint = r.kind == CellKind::gru ? 2 * r.hidden : r.width;
    r.weights.push_back({RightMatrix(node, kInputWeights, first * r.features, r.features, r.width, true),
                         RightMatrix(node, kStateWeights, first * r.hidden, r.hidden, joint, true)});
    if (r.kind == CellKind::gru)
      r.weights.back().candidate.emplace(node, kStateWeights, (first + joint) * r.hidden, r.hidden, r.hidden,
                                         true);
  }
  return r;
}

Prepared prepare_recurrent(const NodeView& node) {
  const Recurrence r = read_recurrence(node);
  const Index cells = element_count(std::array{r.steps, r.directions, r.batch, r.hidden});
  const Index gates = static_cast<Index>(r.kind), tanhs = r.kind == CellKind::lstm ? 2 : 1;
  Prepared prepared{
      .outputs = {{DType::float32, {r.steps, r.directions, r.batch, r.hidden}}},
      .cost = {{HostKernel::matmul_fp32, element_count(std::array{cells, gates, r.features + r.hidden})},
               {HostKernel::sigmoid, cells * (gates - 1)},
               {HostKernel::tanh, cells * tanhs},
               {HostKernel::arithmetic, cells * gates}},
      .scratch_bytes = r.scratch_floats() * sizeof(float)};
  const std::size_t outputs = r.kind == CellKind::lstm && node.wants(2) ? 3 : node.wants(1) ? 2 : 1;
  prepared.outputs.resize(outputs, {DType::float32, {r.directions, r.batch, r.hidden}});
  prepared.kernel = [r](const KernelArgs& args) {
    if (args.has(kLengths)) {
      for (const std::int32_t length : args.inputs[kLengths].values<std::int32_t>())
        require(length >= 0 && length <= r.steps, "sequence_lens has ", length, ", but X has ", r.steps,
                " steps");
    }
    for (Index direction = 0; direction < r.directions; ++direction) RecurrentPass(r, args, direction).run();
  };
  return prepared;
}

/// Turns the batch-first layout into the time-first one.
ValueIds expand_recurrent(const NodeView& node, const ValueIds& inputs, Builder& builder) {
  if (!node.attributes().flag("layout")) return {};
  ValueIds operands = inputs;
  for (const std::size_t input : {kSequence, kFirstH, kFirstC})
    if (node.has(input)) operands[input] = builder.transpose(inputs[input], {1, 0, 2});
  Attributes attributes = node.attributes();
  attributes.erase("layout");
  ValueIds outputs = builder.emit(node.op(), operands, attributes, node.output_count());
  for (std::size_t i = 0; i < outputs.size(); ++i)
    outputs[i] = builder.transpose(outputs[i], i == 0 ? Ints{2, 0, 1, 3} : Ints{1, 0, 2});
  return outputs;
}

}  // namespace

void register_recurrent(Registry& registry) {
  for (const std::string name : {"LSTM", "GRU", "RNN"}) {
    registry.add({.name = name,
                  .min_inputs = 3,
                  .max_inputs = name == "LSTM" ? 8U : 6U,
                  .prepare = prepare_recurrent,
                  .expand = expand_recurrent,
                  .note = "No float64",
                  .traits = {.sequence_lengths = 4},
                  .known_attributes = {"activation_alpha", "activation_beta", "output_sequence"}});
  }
}

}  // namespace nnpa::ops
