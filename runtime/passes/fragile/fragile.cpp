// A need starts at a node that 16 bits would ruin, and flows back through element-wise arithmetic and pooling
// until it meets a layer of the network. The layer's own rounding is the price of using the device at all.
#include "nnpa/runtime/passes/fragile/fragile.hpp"

#include <cmath>
#include <ranges>

#include "nnpa/runtime/passes/fragile/cell_fit.hpp"
#include "nnpa/runtime/passes/patterns.hpp"

namespace nnpa::passes {
namespace {

using ops::Hazard;

class FragileValues {
 public:
  FragileValues(Program& program, isa::CellFormat format)
      : program_(program), format_(format), needs_(program.value_count()), facts_(program.value_count()) {}

  void protect(std::span<const Need> results) {
    for (std::size_t i = 0; i < results.size(); ++i) needs_[program_.results()[i]].raise_to(results[i]);
    for (const Op* op : std::views::reverse(program_.schedule())) note_singular_readers(*op);
    const std::vector<bool> centres = find_centring_operations(program_);
    for (std::size_t i = 0; i < centres.size(); ++i) {
      Op& op = *program_.schedule()[i];
      find_own_needs(op);
      find_tie(op);
      find_fraction(op);
      find_high_power(op);
      find_lost_tail(op);
      find_guard(op);
      if (centres[i]) keep(op, {Need::Kind::digits, about(op, "subtracts a mean that dwarfs the spread")});
    }
    for (Op* op : std::views::reverse(program_.schedule())) pass_needs_back(*op);
  }

 private:
  // What is known of a value from the element-wise operations on either side of it.
  struct Facts {
    /// It is the result of a function that nears a limit, as a sigmoid does.
    bool squashed = false;
    /// Then a constant was added to it, or one of the two was subtracted from the other.
    const Op* shifted_by = nullptr;
    /// It has had a constant too small for a cell added to it.
    const Op* guarded_by = nullptr;
    /// It flows into a logarithm, a divisor or the like.
    bool reaches_singularity = false;
  };

  static std::string about(const Op& op, const char* clause) {
    return text("node '", op.origin.node->name, "' ", clause);
  }

  auto computed_inputs(const Op& op) const {
    return op.inputs |
           std::views::filter([this](ValueId v) { return v != kAbsent && !program_.is_constant(v); });
  }

  static void protect(Op& op, const std::string& why) {
    if (op.origin.needs_fp32.empty()) op.origin.needs_fp32 = why;
  }

  // The operation itself has the need, so it stays in fp32 along with what feeds it.
  void keep(Op& op, const Need& need) {
    protect(op, need.why);
    if (!is_transparent(program_, op)) return;
    for (const ValueId input : computed_inputs(op)) needs_[input].raise_to(need);
  }

  void note_singular_readers(const Op& op) {
    if (const ValueId operand = singular_operand(program_, op); operand != kAbsent)
      facts_[operand].reaches_singularity = true;
    if (!is_transparent(program_, op) || !facts_[op.outputs[0]].reaches_singularity) return;
    for (const ValueId input : computed_inputs(op)) facts_[input].reaches_singularity = true;
  }

  void find_own_needs(const Op& op) {
    for (std::size_t i = 0; i < op.inputs.size(); ++i) {
      if (op.inputs[i] != kAbsent && is_float(program_.dtype(op.inputs[i])))
        needs_[op.inputs[i]].raise_to(own_need(op.node, *op.definition, i, *op.origin.node));
    }
  }

  void find_tie(const Op& op) {
    const auto sources_of = [&](ValueId value) {
      const Op* producer = program_[value].producer;
      ValueIds sources;
      if (producer != nullptr && is_transparent(program_, *producer))
        std::ranges::copy(computed_inputs(*producer), std::back_inserter(sources));
      return sources;
    };
    if (op.traits().numerics.hazard != Hazard::orders ||
        !share_a_source(op.input(0), op.input(1), sources_of))
      return;
    for (const ValueId input : computed_inputs(op)) needs_[input].raise_to(need_of_tie(*op.origin.node));
  }

  // In x - Floor(x), the digits that a cell would keep are the very ones that cancel.
  void find_fraction(Op& op) {
    if (op.traits().numerics.hazard != Hazard::cancels) return;
    for (const ValueId input : computed_inputs(op)) {
      const Op* whole = program_[input].producer;
      if (whole != nullptr && whole->traits().numerics.reach == ops::Reach::element &&
          !whole->traits().numerics.exact_inputs.empty() &&
          std::ranges::count(op.inputs, whole->input(0)) != 0)
        keep(op, {Need::Kind::digits, about(op, "takes the fraction of a number")});
    }
  }

  void find_high_power(Op& op) {
    if (op.is("Pow") && std::abs(scalar_value(program_, op.input(1)).value_or(0)) > kMostMagnification)
      keep(op, {Need::Kind::digits, about(op, "multiplies every error by its exponent")});
  }

  // In 1 - sigmoid(x) and 1 + exp(x), all that tells one tail value from another is in the last digits. A
  // logarithm brings those digits back, and so does a division by the difference.
  void find_lost_tail(Op& op) {
    if (!is_transparent(program_, op)) return;
    if (const ValueId operand = singular_operand(program_, op); operand != kAbsent) {
      const Op* shift = facts_[operand].shifted_by;
      if (shift != nullptr && (op.is("Log") || shift->is("Sub")))
        keep(op, {Need::Kind::digits, about(op, "magnifies the tail of a function that nears a limit")});
      return;
    }
    Facts& result = facts_[op.outputs[0]];
    const Hazard hazard = op.traits().numerics.hazard;
    result.squashed = hazard == Hazard::squashes;
    if (result.squashed) return;
    for (const ValueId input : computed_inputs(op)) {
      result.squashed |= facts_[input].squashed;
      if (result.shifted_by == nullptr) result.shifted_by = facts_[input].shifted_by;
    }
    if (result.squashed && hazard == Hazard::cancels && result.shifted_by == nullptr &&
        shifts_by_about_one(op))
      result.shifted_by = &op;
  }

  // A guard such as 1e-7 swamps no digits.
  bool shifts_by_about_one(const Op& op) const {
    constexpr float kLeastShift = 0.25F;
    return std::ranges::any_of(op.inputs, [&](ValueId input) {
      const Tensor shift = inspect(program_, input);
      return shift && extremes(shift.values<float>()).most >= kLeastShift;
    });
  }

  // Whether the operation brings in a constant that is too small for a cell and is there on purpose. A vector
  // of them is only a dead bias, unless a logarithm or a division depends on it.
  bool has_guard(const Op& op) const {
    const bool matters = facts_[op.outputs[0]].reaches_singularity;
    const auto vanishes = [&](ValueId input) {
      if (!program_.is_constant(input) || (!matters && program_.elements(input).size() != 1)) return false;
      const Tensor constant = inspect(program_, input);
      return constant && fit_in_cells(constant.values<float>(), format_).loses_some;
    };
    if (op.is("Conv") || op.is("FusedMatMul")) return matters && vanishes(op.input(2));
    if (op.traits().numerics.reach != ops::Reach::element) return false;
    const float bound = op.is("Clip") ? std::abs(op.attributes().real("min", 0)) : 0;
    return (bound != 0 && bound < smallest_cell(format_)) || std::ranges::any_of(op.inputs, vanishes);
  }

  // A guard is lost as soon as its sum is rounded, so all from the guard to what it guards stays in fp32.
  void find_guard(Op& op) {
    Facts& result = facts_[op.outputs[0]];
    const auto why = [](const Op& guard) {
      return about(guard, "has a constant that is too small for a cell");
    };
    if (has_guard(op)) {
      keep(op, {Need::Kind::range, why(op)});
      result.guarded_by = &op;
      return;
    }
    if (!is_transparent(program_, op)) return;
    for (const ValueId input : computed_inputs(op)) {
      const Op* guard = facts_[input].guarded_by;
      const bool is_guarded = input == singular_operand(program_, op);
      if (guard == nullptr || !(is_guarded || result.reaches_singularity)) continue;
      protect(op, why(*guard));
      if (!is_guarded) result.guarded_by = guard;
    }
  }

  void pass_needs_back(Op& op) {
    Need need;
    for (const ValueId output : op.outputs) need.raise_to(needs_[output]);
    if (!need || !is_transparent(program_, op)) return;
    protect(op, need.why);
    const bool only_scales = op.is("Mul") && std::ranges::distance(computed_inputs(op)) == 1;
    if (need.kind == Need::Kind::range && can_make_tiny(op.traits()) && !only_scales) return;
    for (const ValueId input : computed_inputs(op)) needs_[input].raise_to(need);
  }

  Program& program_;
  isa::CellFormat format_;
  std::vector<Need> needs_;
  std::vector<Facts> facts_;
};

}  // namespace

void protect_fragile_values(Program& program, const PassOptions& options) {
  FragileValues(program, options.cell_format).protect(options.results);
}

}  // namespace nnpa::passes
