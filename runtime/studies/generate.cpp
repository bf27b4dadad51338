#include "nnpa/runtime/studies/generate.hpp"

#include <cmath>
#include <nlohmann/json.hpp>
#include <numeric>

#include "nnpa/runtime/graph/messages.hpp"
#include "nnpa/runtime/session/writing.hpp"
#include "nnpa/runtime/studies/decoder.hpp"
#include "nnpa/traces/forwarding_sink.hpp"

namespace nnpa {
namespace {

constexpr std::int64_t kMostTokens = 1 << 24;

/// Makes one trace of runs that each begin and finish their own, on a clock that goes on.
class JoiningSink final : public traces::ForwardingSink {
 public:
  using ForwardingSink::ForwardingSink;

  void begin(const traces::Header& header) override {
    if (!std::exchange(has_begun_, true)) ForwardingSink::begin(header);
  }
  void finish(traces::Picoseconds time) override { end_ = time; }
  void finish_all() { ForwardingSink::finish(end_); }

 private:
  bool has_begun_ = false;
  traces::Picoseconds end_ = 0;
};

/// The scores for the token after the first sequence's last.
std::vector<float> last_logits(const Output& output, std::int64_t batch) {
  const Tensor& all = output.tensor;
  require(all.rank() >= 2 && all.size() > 0 && all.shape()[0] == batch, "the output '", output.name, "' is ",
          all.type().describe(), ", and logits are [batch, tokens, vocabulary]");
  const TensorType row{all.dtype(), {all.shape().back()}};
  const std::byte* const last = all.bytes() + all.byte_size() / batch - row.byte_size();
  const Tensor scores = convert_tensor(Tensor::borrow(row, const_cast<std::byte*>(last)), DType::float32);
  return {scores.data<float>(), scores.data<float>() + scores.size()};
}

bool are_alike(const StateBindings& a, const StateBindings& b) {
  return std::ranges::equal(a.states, b.states, [](const StateBinding& one, const StateBinding& other) {
    return one.initial.type() == other.initial.type();
  });
}

nlohmann::ordered_json times_json(const Report::Simulated& end, const Report::Simulated& start) {
  return {{"total_s", end.total_s - start.total_s},
          {"device_s", end.device_s - start.device_s},
          {"layout_s", end.layout_s - start.layout_s},
          {"host_s", end.host_s - start.host_s},
          {"dram_bytes", end.dram_bytes - start.dram_bytes}};
}

}  // namespace

struct Generator::State {
  State(Model model, SessionOptions chosen)
      : mode(chosen.mode), session(std::move(model), std::move(chosen)) {}

  std::vector<Output> run(std::span<const std::int64_t> tokens) {
    RunOptions run{
        .trace = trace ? &*trace : nullptr, .seed = options.sizes.seed, .adds_to_report = past > 0};
    if (options.progress) {
      run.progress = [&](double share) {
        options.progress((static_cast<double>(past) + share * static_cast<double>(tokens.size())) /
                         static_cast<double>(so_far.prompt_tokens + options.new_tokens - 1));
      };
    }
    std::vector<Output> outputs = session.run(decoder->step_inputs(tokens, past), run);
    past += std::ssize(tokens);
    return outputs;
  }

  std::vector<Output> run_prompt() {
    const std::span prompt(options.prompt_ids);
    const std::size_t last_step = decoder->takes_single_tokens() ? prompt.size() - 1 : 0;
    for (std::size_t i = 0; i < last_step; ++i) run(prompt.subspan(i, 1));
    std::vector<Output> outputs = run(prompt.subspan(last_step));
    so_far.prompt = session.report();
    so_far.first_token_s = so_far.prompt.simulated.total_s;
    return outputs;
  }

  std::vector<Output> run_token() {
    const double start = session.elapsed().total_s;
    // Timing mode does not know the token, and no time depends on it.
    std::vector<Output> outputs =
        run(std::array{so_far.tokens.empty() ? options.prompt_ids.back() : so_far.tokens.back()});
    so_far.token_s.push_back(session.elapsed().total_s - start);
    return outputs;
  }

  std::int64_t choose(const std::vector<Output>& outputs) {
    logits = last_logits(*std::ranges::find(outputs, decoder->logits(), &Output::name), decoder->batch());
    require(std::ranges::none_of(logits, [](float score) { return std::isnan(score); }),
            "the logits hold NaN, so no token can be chosen");
    return so_far.tokens.emplace_back(std::ranges::max_element(logits) - logits.begin());
  }

  Mode mode;
  Session session;
  std::optional<Decoder> decoder;
  DecodingOptions options;
  std::optional<JoiningSink> trace;
  /// The tokens that are in the cache, and the new ones that have been given.
  std::int64_t past = 0, made = 0;
  bool is_done = true;
  Generation so_far;
  std::vector<float> logits;
};

Generator::Generator(Model model, SessionOptions options)
    : state_(std::make_unique<State>(std::move(model), std::move(options))) {}

Generator::Generator(Generator&&) noexcept = default;
Generator& Generator::operator=(Generator&&) noexcept = default;
Generator::~Generator() = default;

void Generator::start(DecodingOptions options) {
  require(options.prompt_ids.empty() != (options.prompt_tokens == 0),
          "give either a prompt's ids or its length");
  require(options.prompt_tokens >= 0 && options.prompt_tokens <= kMostTokens, "a prompt must have from 1 to ",
          kMostTokens, " tokens");
  require(options.new_tokens >= 1 && options.new_tokens <= kMostTokens,
          "the number of new tokens must be from 1 to ", kMostTokens);
  for (const std::int64_t id : options.prompt_ids)
    require(id >= 0, "the prompt has the id ", id, ", and no id is negative");

  State& state = *state_;
  Decoder decoder(state.session.model(), options.sizes, options.inputs);
  if (options.prompt_ids.empty()) options.prompt_ids = decoder.made_up_prompt(options.prompt_tokens);
  if (state.decoder && are_alike(state.decoder->cache(), decoder.cache())) {
    state.session.reset_state();
  } else {
    state.session.bind_state(decoder.cache());
  }
  state.so_far = {.prompt_tokens = std::ssize(options.prompt_ids), .batch = decoder.batch()};
  state.decoder = std::move(decoder);
  state.trace.reset();
  if (options.trace != nullptr) state.trace.emplace(*options.trace);
  state.options = std::move(options);
  state.past = state.made = 0;
  state.logits.clear();
  state.is_done = false;
}

bool Generator::is_done() const { return state_->is_done; }

std::optional<std::int64_t> Generator::next() {
  State& state = *state_;
  require(!std::exchange(state.is_done, true), "there are no more tokens; start with another prompt");
  std::optional<std::int64_t> token;
  at_place(state.made == 0 ? "the prompt"
                           : text("new token ", state.made + 1, ", after ", state.past + 1, " in all"),
           [&] {
             const std::vector<Output> outputs = state.made == 0 ? state.run_prompt() : state.run_token();
             if (state.mode != Mode::timing) token = state.choose(outputs);
           });
  state.is_done =
      ++state.made == state.options.new_tokens || std::ranges::count(state.options.stop_ids, token) != 0;
  if (state.is_done && state.trace) writing([&] { state.trace->finish_all(); });
  return token;
}

const std::vector<float>& Generator::logits() const { return state_->logits; }

Generation Generator::result() const {
  require(state_->made > 0, "there is no result before the first token");
  Generation result = state_->so_far;
  result.whole = state_->session.report();
  const double later_s = std::accumulate(result.token_s.begin(), result.token_s.end(), 0.0);
  if (later_s > 0)
    result.tokens_per_s = static_cast<double>(result.batch * std::ssize(result.token_s)) / later_s;
  // Only the prompt would find the processor's cache cold.
  Report::Simulated& time = result.whole.simulated;
  time.cold_s =
      time.total_s - result.first_token_s + std::max(result.prompt.simulated.cold_s, result.first_token_s);
  return result;
}

Generation generate(const Model& model, const SessionOptions& session, DecodingOptions options) {
  Generator generator(model, session);
  generator.start(std::move(options));
  while (!generator.is_done()) generator.next();
  return generator.result();
}

std::string Generation::to_json() const {
  const nlohmann::ordered_json section = {{"tokens", tokens},
                                          {"prompt_tokens", prompt_tokens},
                                          {"batch", batch},
                                          {"first_token_s", first_token_s},
                                          {"token_s", token_s},
                                          {"tokens_per_s", tokens_per_s},
                                          {"prompt", times_json(prompt.simulated, {})},
                                          {"later_tokens", times_json(whole.simulated, prompt.simulated)}};
  return whole.to_json({{"generation", section.dump()}});
}

}  // namespace nnpa
