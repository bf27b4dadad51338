#include <array>
#include <map>
#include <ranges>
#include <set>

#include "nnpa/runtime/graph/hash.hpp"
#include "nnpa/runtime/ops/nn/masked_softmax.hpp"
#include "nnpa/runtime/passes/masks/mask_steps.hpp"
#include "nnpa/runtime/passes/masks/masks.hpp"

namespace nnpa::passes {
namespace {

using ops::kMaskBias;
using ops::kMaskKeep;

/// Fingerprints that are equal for values that are computed in the same way from the same values. Fused
/// attention operators, and some exporters, derive the same mask again in every layer.
class Derivations {
 public:
  explicit Derivations(const Program& program) : program_(program) {}

  std::uint64_t of(ValueId value, int depth = 0) {
    if (value == kAbsent) return 0;
    if (const auto known = known_.find(value); known != known_.end()) return known->second;
    const TensorType type = program_.type(value);
    const Op* op = program_[value].producer;
    constexpr std::size_t kMostBytesRead = 1024;
    constexpr int kDeepest = 48;
    Hash hash;
    hash.add(static_cast<std::uint64_t>(type.dtype)).add(type.shape);
    if (program_.is_readable(value) && type.byte_size() <= kMostBytesRead) {
      const Tensor loaded = program_.elements(value).snapshot();
      hash.add(loaded.bytes(), loaded.byte_size());
    } else if (op != nullptr && depth < kDeepest && !op->inputs.empty() && !multiplies(*op)) {
      hash.add(ops::qualified_name(op->node)).add(op->node.opset).add(op->attributes().identity());
      hash.add(value - op->outputs[0]);
      for (const ValueId input : op->inputs) hash.add(of(input, depth + 1));
    } else {
      hash.add("itself").add(value);
    }
    return known_[value] = hash.value();
  }

 private:
  const Program& program_;
  std::map<ValueId, std::uint64_t> known_;
};

/// The shape that an operand has when it is broadcast to `rank` axes.
Shape with_rank(Shape shape, std::size_t rank) {
  shape.insert(shape.begin(), rank - shape.size(), 1);
  return shape;
}

/// Whether an operand that broadcasts against one shape means the same against the other, its reshape.
bool suits_both(const Shape& operand, const Shape& a, const Shape& b) {
  const auto axes = std::ranges::find_if(operand, [](std::int64_t size) { return size != 1; });
  const auto shared = std::mismatch(a.rbegin(), a.rend(), b.rbegin(), b.rend()).first - a.rbegin();
  return operand.end() - axes <= shared;
}

class MaskFuser {
 public:
  MaskFuser(Program& program, isa::CellFormat format)
      : program_(program),
        masks_(program),
        derivations_(program),
        format_(static_cast<std::int64_t>(format)) {
    for (const Op* op : program.schedule()) {
      const std::optional<SoftmaxGuard> guard = find_guard(program, *op);
      if (guard && is_candidate(*guard->softmax) && find_mask_steps(program, masks_, *guard->softmax))
        guarded_.insert(guard->softmax);
    }
  }

  ValueIds rewrite(const Op& op) {
    const std::optional<SoftmaxGuard> guard = find_guard(program_, op);
    // A softmax with a guard waits for it, since the guard's condition may be computed in between.
    if (guard ? !guarded_.contains(guard->softmax) : !is_candidate(op) || guarded_.contains(&op)) return {};
    const Op& softmax = guard ? *guard->softmax : op;
    if (const std::optional<MaskedScores> found = find_mask_steps(program_, masks_, softmax)) {
      program_.attribute_to(softmax);
      return {program_.reshape(fuse(*found, guard, program_.shape(op.outputs[0])),
                               program_.shape(op.outputs[0]))};
    }
    if (guard || !masks_.is_masked(op.input(0))) return {};
    return program_.repeat(op,
                           {program_.op(ops::kPrepareMask, {op.input(0)}, {{ops::kCellFormat, format_}})});
  }

 private:
  /// By MaskPart.
  using Parts = std::array<ValueId, 3>;

  struct Mask {
    Parts exact, prepared;
  };

  /// How a MaskedSoftmax sees its scores.
  struct Frame {
    /// The shape in which the steps' operands are combined.
    Shape shape;
    /// How many heads have their scores in one matrix, as in grouped-query attention.
    std::int64_t group = 1;

    /// The shape of the scores or of an operand, with the heads of a group as an axis of their own.
    Shape grouped(const Shape& operand) const {
      Shape result = with_rank(operand, shape.size());
      if (group == 1) return result;
      const auto heads = result.end() - 3;
      const std::int64_t members = *heads == 1 ? 1 : group;
      *heads /= members;
      result.insert(heads + 1, members);
      return result;
    }
  };

  bool is_candidate(const Op& op) const {
    return op.is("Softmax") && program_.dtype(op.input(0)) == DType::float32 &&
           program_.type(op.input(0)).size() > 0;
  }

  ValueId fuse(const MaskedScores& found, const std::optional<SoftmaxGuard>& guard, const Shape& result) {
    const Frame frame = frame_for(found, result);
    Attributes attributes{{ops::kSumType, static_cast<std::int64_t>(found.sum_type)},
                          {ops::kZeroesNan, std::int64_t{guard && guard->condition == kAbsent}}};
    Hash key;
    key.add(attributes.identity()).add(result).add(frame.shape).add(frame.group);
    for (const MaskStep& step : found.steps) {
      key.add(static_cast<std::uint64_t>(step.kind)).add(program_.shape(step.scores));
      key.add(derivations_.of(step.operand)).add(derivations_.of(step.condition));
    }
    if (guard) key.add(derivations_.of(guard->condition)).add(guard->drops_where_true ? 1 : 2);

    const auto [entry, fresh] = made_.try_emplace(key.value());
    if (fresh) {
      const std::size_t first_new = program_.schedule().size();
      Parts exact = combine(found.steps, frame.shape);
      if (guard) exact[kMaskKeep] = kept_by(*guard, result, frame.shape);
      entry->second = prepare(exact, frame, attributes);
      // A pin on the softmax does not mean the host's share of the work.
      for (Op* op : program_.schedule() | std::views::drop(first_new)) op->origin.pin = {};
    }
    ValueIds inputs{as_shape(found.steps.front().scores, frame.grouped(frame.shape))};
    for (const Parts& parts : {entry->second.exact, entry->second.prepared})
      inputs.insert(inputs.end(), parts.begin(), parts.end());
    return program_.op(ops::kMaskedSoftmax, inputs, std::move(attributes));
  }

  // A reshape may lie between a mask and the softmax. The softmax then moves before it, so that the mask can
  // still be broadcast.
  Frame frame_for(const MaskedScores& found, const Shape& result) const {
    Frame frame{result};
    for (const MaskStep& step : found.steps) {
      const Shape& own = program_.shape(step.scores);
      const auto needs_own = [&](ValueId v) {
        return v != kAbsent && !suits_both(program_.shape(v), own, result);
      };
      if (!own.empty() && own.back() == result.back() &&
          (needs_own(step.operand) || needs_own(step.condition)))
        frame.shape = own;
    }
    const std::size_t rank = frame.shape.size();
    const Shape& product = product_shape(found.steps.front().scores);
    if (rank < 3 || rank == kMaxRank || product.size() < 2 || product.back() != result.back()) return frame;
    const std::int64_t rows = product[product.size() - 2], queries = frame.shape[rank - 2];
    if (rows % queries == 0 && frame.shape[rank - 3] % (rows / queries) == 0) frame.group = rows / queries;
    return frame;
  }

  // The shape in which the scores were first computed, which decides how they are tiled.
  const Shape& product_shape(ValueId scores) const {
    for (const Op* op = program_[scores].producer; op != nullptr; op = program_[scores].producer) {
      const ValueId before = op->input(0);
      if (multiplies(*op) || before == kAbsent ||
          (!op->is_view() && program_.shape(before) != program_.shape(scores)))
        break;
      scores = before;
    }
    return program_.shape(scores);
  }

  ValueId as_shape(ValueId value, const Shape& shape) {
    return program_.shape(value) == shape ? value : program_.reshape(value, shape);
  }

  // An operand that broadcasts against `own`, for `frame`.
  ValueId in_frame(ValueId operand, const Shape& own, const Shape& frame) {
    if (operand == kAbsent) return kAbsent;
    Shape shape = program_.shape(operand);
    if (!suits_both(shape, own, frame))
      return program_.reshape(program_.op("Expand", {operand, program_.ints(own)}), frame);
    if (shape.size() > frame.size()) shape.erase(shape.begin(), shape.end() - std::ssize(frame));
    return as_shape(operand, shape);
  }

  // Takes the steps on the gain and the bias, in place of the scores.
  Parts combine(const std::vector<MaskStep>& steps, const Shape& frame) {
    const ValueId zero = program_.scalar(0);
    ValueId gain = program_.scalar(1), bias = zero;
    for (const MaskStep& step : steps) {
      const ValueId operand = in_frame(step.operand, program_.shape(step.scores), frame);
      const ValueId condition = in_frame(step.condition, program_.shape(step.scores), frame);
      switch (step.kind) {
        case MaskStep::Kind::add: bias = bias == zero ? operand : program_.op("Add", {bias, operand}); break;
        case MaskStep::Kind::subtract: bias = program_.op("Sub", {bias, operand}); break;
        case MaskStep::Kind::raise: bias = program_.op("Max", {bias, operand}); break;
        case MaskStep::Kind::multiply:
        case MaskStep::Kind::divide: {
          const char* const op = step.kind == MaskStep::Kind::multiply ? "Mul" : "Div";
          gain = program_.op(op, {gain, operand});
          if (bias != zero) bias = program_.op(op, {bias, operand});
          break;
        }
        case MaskStep::Kind::replace_where:
          gain = program_.op("Where", {condition, zero, gain});
          bias = program_.op("Where", {condition, operand, bias});
          break;
        case MaskStep::Kind::replace_unless:
          gain = program_.op("Where", {condition, gain, zero});
          bias = program_.op("Where", {condition, bias, operand});
          break;
      }
    }
    return {bias, gain, kAbsent};
  }

  ValueId kept_by(const SoftmaxGuard& guard, const Shape& own, const Shape& frame) {
    if (guard.condition == kAbsent) return program_.scalar(1);
    return program_.op(
        "Where", {in_frame(guard.condition, own, frame), program_.scalar(guard.drops_where_true ? 0 : 1),
                  program_.scalar(guard.drops_where_true ? 1 : 0)});
  }

  Mask prepare(const Parts& exact, const Frame& frame, Attributes attributes) {
    Mask mask{exact, {kAbsent, kAbsent, kAbsent}};
    for (ValueId& part : mask.exact) {
      if (part != kAbsent && frame.group > 1)
        part = program_.reshape(part, frame.grouped(program_.shape(part)));
    }
    attributes.set(ops::kCellFormat, format_);
    const ValueIds prepared = program_.emit(ops::kPrepareMask, {mask.exact.begin(), mask.exact.end()},
                                            std::move(attributes), exact[kMaskKeep] == kAbsent ? 2 : 3);
    std::ranges::copy(prepared, mask.prepared.begin());
    if (frame.group == 1) return mask;

    // The rows of one matrix must all be there, or be all the same.
    Shape shape = program_.shape(prepared[kMaskBias]);
    const Shape whole = frame.grouped(frame.shape);
    if (shape.end()[-3] == 1 && shape.end()[-2] == 1) return mask;
    std::copy(whole.end() - 3, whole.end() - 1, shape.end() - 3);
    for (std::size_t part = 0; part < prepared.size(); ++part)
      mask.prepared[part] = program_.op("Expand", {prepared[part], program_.ints(shape)});
    return mask;
  }

  Program& program_;
  const MaskAnalysis masks_;
  Derivations derivations_;
  std::int64_t format_;
  std::set<const Op*> guarded_;
  /// By a fingerprint of all that went into them.
  std::map<std::uint64_t, Mask> made_;
};

}  // namespace

void fuse_masks(Program& program, const PassOptions& options) {
  if (std::ranges::none_of(program.schedule(), [](const Op* op) { return op->is("Softmax"); })) return;
  MaskFuser fuser(program, options.cell_format);
  program.rewrite([&](Program&, const Op& op) { return fuser.rewrite(op); });
}

}  // namespace nnpa::passes
