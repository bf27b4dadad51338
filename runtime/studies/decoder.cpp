#include "nnpa/runtime/studies/decoder.hpp"

#include <limits>

#include "nnpa/runtime/data/decoder_inputs.hpp"
#include "nnpa/runtime/data/kv_cache.hpp"
#include "nnpa/runtime/graph/messages.hpp"

namespace nnpa {
namespace {

std::size_t declared_rank(const ValueInfo& input) { return input.shape ? input.shape->size() : 2; }

/// One row for each sequence, in as many axes as the input has.
Tensor repeated_rows(const ValueInfo& input, std::int64_t batch, std::span<const std::int64_t> row) {
  Shape shape(std::max<std::size_t>(declared_rank(input), 1), 1);
  for (std::size_t axis = 0; axis + 1 < shape.size(); ++axis) {
    const std::int64_t fixed = input.shape ? (*input.shape)[axis].size : -1;
    shape[axis] = fixed >= 0 ? fixed : batch;
  }
  shape.back() = std::ssize(row);
  Tensor rows({DType::int64, shape});
  for (std::int64_t i = 0; i < rows.size(); ++i) rows.data<std::int64_t>()[i] = row[i % row.size()];
  return convert_tensor(rows, input.dtype);
}

/// A scalar, or a vector with the number once or for each sequence.
Tensor filled_with(const ValueInfo& input, std::int64_t batch, std::int64_t number) {
  Shape shape;
  for (const Dimension& dim : input.shape.value_or(std::vector<Dimension>(1)))
    shape.push_back(dim.size >= 0 ? dim.size : batch);
  return convert_tensor(Tensor::of(shape, std::vector<std::int64_t>(element_count(shape), number)),
                        input.dtype);
}

/// A mask with an axis for the queries says itself which keys each may see. A float one is added to the
/// scores.
Tensor causal_mask(const ValueInfo& input, std::int64_t batch, std::int64_t past, std::int64_t count) {
  constexpr float kLowestHalf = -65504;
  Shape shape{batch, count, past + count};
  if (declared_rank(input) == 4)
    shape.insert(shape.begin() + 1, std::max<std::int64_t>((*input.shape)[1].size, 1));
  const bool is_added = is_float(input.dtype);
  const float hidden = is_half(input.dtype) ? kLowestHalf : std::numeric_limits<float>::lowest();
  Tensor mask({DType::float32, shape});
  for (std::int64_t i = 0; i < mask.size(); ++i) {
    const bool is_seen = i % (past + count) <= past + i / (past + count) % count;
    mask.data<float>()[i] = is_added ? (is_seen ? 0 : hidden) : static_cast<float>(is_seen);
  }
  return convert_tensor(mask, input.dtype);
}

}  // namespace

Decoder::Decoder(Model model, GenerateOptions sizes, Inputs given)
    : model_(std::move(model)), sizes_(std::move(sizes)), given_(std::move(given)) {
  find_tokens();
  cache_ = find_kv_cache(model_, sizes_);
  check_inputs_are_explained();
  find_logits();
}

void Decoder::find_tokens() {
  const auto found = std::ranges::find(model_.inputs(), DecoderInput::tokens, role_of);
  if (found == model_.inputs().end() || !found->shape || found->shape->size() != 2) {
    std::vector<std::string> names;
    for (const ValueInfo& input : model_.inputs()) {
      if (!input.has_default && names.size() < 4)
        names.push_back(text("'", input.name, "', ", input.describe()));
    }
    unsupported(
        "the model is no decoder of tokens: it has no input like input_ids, of integers and of shape "
        "[batch, tokens]. Its inputs begin with ",
        joined(names, "; "));
  }
  tokens_ = &*found;
  const Dimension &sequences = tokens_->shape->front(), &length = tokens_->shape->back();
  if (length.size > 1)
    unsupported("the input '", tokens_->name, "' takes exactly ", length.size,
                " tokens, and a step gives it one");
  const auto named = sizes_.dims.find(sequences.symbol);
  batch_ = sizes_.batch.value_or(named != sizes_.dims.end() ? named->second
                                                            : std::max<std::int64_t>(sequences.size, 1));
  require(batch_ >= 1 && (sequences.size < 0 || sequences.size == batch_), "the batch size cannot be ",
          batch_, ": '", tokens_->name, "' takes ", tokens_->describe());
  if (sequences.size >= 0) sizes_.batch.reset();
}

void Decoder::check_inputs_are_explained() const {
  std::vector<std::string> unexplained;
  for (const ValueInfo& input : model_.inputs()) {
    const DecoderInput role = role_of(input);
    const bool is_cache = std::ranges::count(cache_.states, input.name, &StateBinding::input) != 0;
    const bool is_made =
        is_cache || (role == DecoderInput::tokens ? &input == tokens_ : role != DecoderInput::unknown);
    require(!is_made || !given_.contains(input.name), "the input '", input.name,
            "' changes at every step, so it cannot be given");
    if (!is_made && !input.has_default && !given_.contains(input.name))
      unexplained.push_back("'" + input.name + "'");
  }
  if (unexplained.empty()) return;
  constexpr std::size_t kMostNamed = 4;
  if (const std::size_t count = unexplained.size(); count > kMostNamed) {
    unexplained.resize(kMostNamed);
    unexplained.push_back(text("and ", count - kMostNamed, " more"));
  }
  unsupported("these inputs are neither tokens, a mask, positions nor a cache that an output continues: ",
              joined(unexplained),
              ". Give the data of one that is the same at every step, such as an encoder's result");
}

void Decoder::find_logits() {
  for (const ValueInfo& output : model_.outputs()) {
    if (std::ranges::count(cache_.states, output.name, &StateBinding::output) != 0) continue;
    const auto names = [&](std::string_view word) { return output.name.find(word) != std::string::npos; };
    const bool may_be_logits =
        (is_float(output.dtype) || output.dtype == DType::undefined) && !names("hidden");
    if (may_be_logits && (logits_.empty() || (names("logits") && logits_ != "logits"))) logits_ = output.name;
  }
  if (logits_.empty()) unsupported("the model gives no logits. Export it with its language-model head");
}

std::vector<std::int64_t> Decoder::made_up_prompt(std::int64_t length) const {
  GenerateOptions sizes{.seed = sizes_.seed};
  sizes.shapes[tokens_->name] = {std::max<std::int64_t>(tokens_->shape->front().size, 1),
                                 takes_single_tokens() ? 1 : length};
  Inputs inputs = given_;
  generate_inputs(inputs, model_, sizes);
  std::vector<std::int64_t> prompt = inputs.at(tokens_->name).to_ints();
  prompt.resize(length, prompt[0]);
  return prompt;
}

Inputs Decoder::step_inputs(std::span<const std::int64_t> tokens, std::int64_t past) const {
  const std::int64_t count = std::ssize(tokens), total = past + count;
  const auto counting = [](std::int64_t first, std::int64_t size, std::int64_t step) {
    std::vector<std::int64_t> numbers(size);
    for (std::int64_t i = 0; i < size; ++i) numbers[i] = first + i * step;
    return numbers;
  };
  const auto make = [&](const ValueInfo& input) {
    switch (role_of(input)) {
      case DecoderInput::tokens: return &input == tokens_ ? repeated_rows(input, batch_, tokens) : Tensor();
      case DecoderInput::mask:
        return declared_rank(input) > 2 ? causal_mask(input, batch_, past, count)
                                        : repeated_rows(input, batch_, counting(1, total, 0));
      case DecoderInput::positions: return repeated_rows(input, batch_, counting(past, count, 1));
      case DecoderInput::token_types: return repeated_rows(input, batch_, counting(0, count, 0));
      case DecoderInput::has_past: return filled_with(input, 1, past > 0 ? 1 : 0);
      case DecoderInput::past_length: return filled_with(input, 1, past);
      case DecoderInput::total_length: return filled_with(input, 1, total);
      case DecoderInput::last_position: return filled_with(input, batch_, total - 1);
      default: return Tensor();
    }
  };
  Inputs inputs = given_;
  for (const ValueInfo& input : model_.inputs()) {
    if (Tensor made = make(input)) inputs[input.name] = std::move(made);
  }
  return inputs;
}

}  // namespace nnpa
