// Greedy decoding of a language model with a KV cache: its tokens, and how fast they come.
#pragma once

#include <functional>
#include <memory>
#include <optional>

#include "nnpa/runtime/data/inputs.hpp"

namespace nnpa {

struct DecodingOptions {
  std::vector<std::int64_t> prompt_ids;
  /// In place of the ids: the length of a prompt that is made up from the seed.
  std::int64_t prompt_tokens = 0;
  std::int64_t new_tokens = 32;
  /// Decoding ends early with one of these.
  std::vector<std::int64_t> stop_ids;
  /// The seed, any size that the model leaves open, and the batch, whose sequences all get the same prompt.
  GenerateOptions sizes;
  /// Any further inputs, which are the same at every step.
  Inputs inputs;
  /// Gets one trace of all the steps, which is finished with the last token.
  traces::Sink* trace = nullptr;
  /// Called with the share of the tokens that is done. Throwing cancels.
  std::function<void(double)> progress;
};

struct Generation {
  /// The new ones. Timing mode computes none.
  std::vector<std::int64_t> tokens;
  std::int64_t prompt_tokens = 0, batch = 1;
  /// Simulated seconds for the prompt, which gives the first token, and for each later token.
  double first_token_s = 0;
  std::vector<double> token_s;
  /// After the first, over all the sequences of the batch. It is zero if there are no later tokens.
  double tokens_per_s = 0;
  /// Of the prompt alone, and of all the steps together.
  Report prompt, whole;

  /// The report of the whole, with a section "generation".
  std::string to_json() const;
};

/// Gives the tokens one at a time. It keeps its plans and its tiled weights from one prompt to the next.
class Generator {
 public:
  explicit Generator(Model model, SessionOptions options = {});
  Generator(Generator&&) noexcept;
  Generator& operator=(Generator&&) noexcept;
  ~Generator();

  /// Empties the cache for a new prompt. Fails, and says why, if the model is no decoder that it can drive.
  void start(DecodingOptions options);
  /// Also true before start(), and after a step has failed.
  bool is_done() const;
  /// Runs the prompt or one more step, and returns the token, of which timing mode has none.
  std::optional<std::int64_t> next();
  /// The scores of which the latest token had the highest.
  const std::vector<float>& logits() const;
  /// Of the tokens so far.
  Generation result() const;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

Generation generate(const Model& model, const SessionOptions& session, DecodingOptions options);

}  // namespace nnpa
