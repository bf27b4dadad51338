// One plan serves many lengths of a cache if it is made for the longest. The model is shown a mask that is
// padded on the left, as in a batch of unequal prompts, which keeps the distances between tokens. The cache
// has its tokens first, so that it can be appended to. So the masks' columns are moved to match it.
#include <map>
#include <set>

#include "nnpa/runtime/ops/nn/kv_cache.hpp"
#include "nnpa/runtime/passes/caches/caches.hpp"

namespace nnpa::passes {
namespace {

class PaddingFinder {
 public:
  PaddingFinder(Program& program, const CachePadding& padding)
      : program_(program),
        padding_(padding),
        tokens_(program.type(padding.penalty).size()),
        is_by_token_(program.value_count()),
        hashes_(program.value_count()) {}

  /// Nothing if padding could reach a result.
  std::optional<std::uint64_t> follow(std::span<const CarriedState> states) {
    const auto is_kept = [&](const CarriedState& carried) {
      return program_[carried.input].uses == 0 && program_.is_state(program_.results()[carried.result]);
    };
    if (states.empty() || !std::ranges::all_of(states, is_kept)) return std::nullopt;
    for (const Op* op : program_.schedule()) {
      if (!follow(*op)) return std::nullopt;
      add_hashes(*op);
    }
    Hash all;
    for (const ValueId result : program_.results()) {
      if (is_by_token_[result]) return std::nullopt;
      all.add(hash_of(result)).add(program_.is_state(result) ? Shape() : program_.shape(result));
    }
    return placements_.size() == 1 ? std::optional(all.value()) : std::nullopt;
  }

  ValueIds rewrite(const Op& op) {
    const bool moves_masks = placements_.contains(Placement::at_the_end) && masks_.contains(&op);
    if (!moves_masks && !last_before_softmax_.contains(&op)) return {};
    ValueIds inputs = op.inputs;
    for (const std::size_t mask : moves_masks ? masks_.at(&op) : std::set<std::size_t>())
      inputs[mask] =
          program_.op("Gather", {inputs[mask], padding_.mask_columns}, {{"axis", std::int64_t{-1}}});
    const ValueId scores = program_.repeat(op, inputs)[0];
    return {last_before_softmax_.contains(&op) ? program_.op("Add", {scores, padding_.penalty}) : scores};
  }

 private:
  /// Where the model takes its new token to be. One that gives a position has its masks in the cache's order.
  enum class Placement : std::uint8_t { at_the_end, at_its_position };

  bool has_token_axis(ValueId value) const {
    return !program_.shape(value).empty() && program_.shape(value).back() == tokens_;
  }

  // Marks the values whose last axis runs over the cache's rows. Returns false unless each is read in a way
  // that keeps the padding apart.
  bool follow(const Op& op) {
    const ValueId output = op.outputs[0];
    if (program_.is_state(output)) {
      placements_.insert(op.input(2) == kAbsent ? Placement::at_the_end : Placement::at_its_position);
      return program_.shape(output).end()[-2] == tokens_ && program_.shape(op.input(1)).end()[-2] == 1 &&
             !is_by_token_[op.input(1)];
    }
    if (program_.is_state(op.input(1))) {
      is_by_token_[output] = op.attributes().flag("transpose_b");
      return is_by_token_[output] != is_by_token_[op.input(0)];
    }
    if (std::ranges::none_of(op.inputs,
                             [&](ValueId input) { return input != kAbsent && is_by_token_[input]; }))
      return true;
    is_by_token_[output] = true;
    if (op.outputs.size() != 1 || !has_token_axis(output)) return false;
    if (op.is("Softmax")) return follow_softmax(op);
    if (op.is_view() || op.traits().flow == ops::Flow::converts) return true;
    for (std::size_t i = 0; i < op.inputs.size(); ++i) {
      if (op.inputs[i] != kAbsent && !is_by_token_[op.inputs[i]] && has_token_axis(op.inputs[i]))
        masks_[&op].insert(i);
    }
    return op.traits().is_pointwise;
  }

  // The penalty goes before any casts, where fuse_masks takes it.
  bool follow_softmax(const Op& op) {
    const Op* before = program_[op.input(0)].producer;
    while (before->is("Cast") && program_.dtype(before->input(0)) != DType::boolean)
      before = program_[before->input(0)].producer;
    last_before_softmax_.insert(before);
    const auto rank = std::ssize(program_.shape(op.input(0)));
    constexpr int kLastAxisByDefault = 13;
    return program_.dtype(before->outputs[0]) == DType::float32 &&
           normalize_axis(op.attributes().integer("axis", op.node.opset < kLastAxisByDefault ? 1 : -1),
                          rank) == rank - 1;
  }

  std::uint64_t hash_of(ValueId value) const {
    if (value == kAbsent) return 0;
    if (program_.is_constant(value)) return program_.elements(value).identity();
    return program_[value].producer != nullptr || program_.is_state(value) ? hashes_[value] : value;
  }

  void add_hashes(const Op& op) {
    Hash hash;
    hash.add(op.node.op).add(op.attributes().identity());
    const auto masks = masks_.find(&op);
    for (std::size_t i = 0; i < op.inputs.size(); ++i) {
      // A condition for whole rows of scores is made from a mask, as where all of a row's keys are hidden.
      const bool is_mask = (masks != masks_.end() && masks->second.contains(i)) ||
                           (is_by_token_[op.outputs[0]] && op.is("Where") && i == 0);
      if (!is_mask) hash.add(hash_of(op.inputs[i]));
    }
    for (const ValueId output : op.outputs) hashes_[output] = hash.add(1).value();
  }

  Program& program_;
  const CachePadding& padding_;
  std::int64_t tokens_;
  std::vector<bool> is_by_token_;
  std::vector<std::uint64_t> hashes_;
  std::set<Placement> placements_;
  /// The operands that have a column for each token, and do not come from the cache.
  std::map<const Op*, std::set<std::size_t>> masks_;
  std::set<const Op*> last_before_softmax_;
};

}  // namespace

void bar_cache_padding(Program& program, const PassOptions& options) {
  if (options.padding == nullptr) return;
  PaddingFinder finder(program, *options.padding);
  options.padding->fingerprint = finder.follow(options.states);
  if (options.padding->fingerprint)
    program.rewrite([&](Program&, const Op& op) { return finder.rewrite(op); });
}

}  // namespace nnpa::passes
