// The inputs that a decoder takes at each step, beside its cache.
#pragma once

#include <span>

#include "nnpa/runtime/data/inputs.hpp"

namespace nnpa {

class Decoder {
 public:
  /// `given` holds the inputs that are the same at every step. Fails, and says why, unless it is clear what
  /// every other input is for.
  Decoder(Model model, GenerateOptions sizes, Inputs given);

  const StateBindings& cache() const { return cache_; }
  const std::string& logits() const { return logits_; }
  std::int64_t batch() const { return batch_; }
  /// Whether the model can take only one token at a time, even of a prompt.
  bool takes_single_tokens() const { return tokens_->shape->back().size == 1; }

  /// Valid ids, from the seed.
  std::vector<std::int64_t> made_up_prompt(std::int64_t length) const;
  /// Every sequence of the batch gets the same `tokens`, after `past` earlier ones.
  Inputs step_inputs(std::span<const std::int64_t> tokens, std::int64_t past) const;

 private:
  void find_tokens();
  void check_inputs_are_explained() const;
  void find_logits();

  Model model_;
  GenerateOptions sizes_;
  Inputs given_;
  const ValueInfo* tokens_ = nullptr;
  std::int64_t batch_ = 1;
  StateBindings cache_;
  std::string logits_;
};

}  // namespace nnpa
