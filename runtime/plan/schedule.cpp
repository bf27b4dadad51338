#include "nnpa/runtime/plan/schedule.hpp"

#include <ranges>

#include "nnpa/runtime/passes/fragile/fragile.hpp"

namespace nnpa::plan {
namespace {

using lowering::Tiling;
using passes::kAbsent;
using passes::ValueId;

constexpr std::uint64_t kCacheLineBytes = 64;

class Scheduler {
 public:
  Scheduler(const passes::Program& program, const passes::ValueIds& inputs)
      : program_(program), copies_(program.value_count()) {
    for (std::size_t i = 0; i < inputs.size(); ++i) copies_[inputs[i]].host = {Location::Kind::input, i};
  }

  void add(const PlacedOp& placed) {
    const passes::Op& op = *placed.op;
    Step step{.kind = placed.form ? Step::Kind::device : Step::Kind::host, .placed = &placed};
    for (std::size_t i = 0; i < op.inputs.size(); ++i) {
      StepOperand& operand = step.inputs.emplace_back(StepOperand{.value = op.inputs[i]});
      if (operand.value == kAbsent || !has_buffer(operand.value)) continue;
      if (placed.form && placed.form->inputs[i]) {
        operand.tiling = *placed.form->inputs[i];
        operand.tiled = tiled_copy(operand.value, operand.tiling, placed);
        operand.host = copies_[operand.value].host;
      } else {
        operand.host = host_copy(operand.value);
      }
    }
    const bool rounded = placed.form || std::ranges::any_of(op.inputs, [&](ValueId input) {
                           return input != kAbsent && copies_[input].rounded;
                         });
    const bool is_view = placed.form ? !placed.form->run : op.is_view();
    for (std::size_t i = 0; i < op.outputs.size(); ++i) {
      StepOperand& operand = step.outputs.emplace_back(StepOperand{.value = op.outputs[i]});
      Copies& copies = copies_[operand.value];
      copies.producer = &placed;
      if (!has_buffer(operand.value)) continue;
      copies.rounded = rounded;
      if (placed.form && placed.form->outputs[i]) {
        operand.tiling = *placed.form->outputs[i];
        operand.tiled =
            is_view ? step.inputs[0].tiled : new_buffer(operand.tiling.view().bytes(), isa::kPageBytes);
        copies.tiled.emplace_back(operand.tiling, operand.tiled);
      } else {
        operand.host = copies.host = is_view ? step.inputs[0].host : new_host_buffer(operand.value);
      }
    }
    append(std::move(step));
  }

  // When a logarithm or a division fails, its operand is usually ruined already, by the few element-wise
  // operations before it. So the values that those began with live until the operation just added has run.
  void keep_good_operands(const passes::Op& op) {
    constexpr int kLookBack = 5;
    const ValueId operand = passes::singular_operand(program_, op);
    const bool repeats = op.traits().numerics.hazard == ops::Hazard::repeats;
    if (operand == kAbsent && !repeats) return;
    std::map<ValueId, int> pending{{repeats ? op.input(0) : operand, kLookBack}};
    while (!pending.empty()) {
      const auto [value, left] = *pending.rbegin();
      pending.erase(value);
      if (value == kAbsent || !has_buffer(value)) continue;
      const Copies& copies = copies_[value];
      if (copies.rounded && left > 0 && (repeats || passes::is_transparent(program_, *copies.producer->op))) {
        const bool ends = !passes::is_transparent(program_, *copies.producer->op);
        for (const ValueId input : copies.producer->op->inputs) pending.emplace(input, ends ? 0 : left - 1);
      } else if (left < kLookBack) {
        const Location kept = copies.host ? copies.host : copies.tiled.front().second;
        if (kept.kind == Location::Kind::buffer)
          schedule_.buffers[kept.index].last_step = schedule_.steps.size() - 1;
      }
    }
  }

  Schedule finish(const std::vector<bool>& essential_results) {
    std::vector<bool> essential(program_.value_count());
    for (std::size_t i = 0; i < program_.results().size(); ++i) {
      const ValueId result = program_.results()[i];
      schedule_.results.push_back(has_buffer(result) ? host_copy(result) : Location{});
      if (essential_results[i]) essential[result] = true;
    }
    for (const Location& result : schedule_.results) keep_alive(result);
    for (Step& step : std::views::reverse(schedule_.steps)) {
      const auto& made = step.outputs.empty() ? step.inputs : step.outputs;
      step.essential =
          std::ranges::any_of(made, [&](const StepOperand& operand) { return essential[operand.value]; });
      for (const StepOperand& input : step.inputs) {
        if (step.essential && input.value != kAbsent) essential[input.value] = true;
      }
    }
    for (const ValueId result : program_.results()) schedule_.essential_results.push_back(essential[result]);
    schedule_.producers.resize(program_.value_count());
    for (std::size_t i = 0; i < schedule_.steps.size(); ++i) {
      for (const StepOperand& output : schedule_.steps[i].outputs) schedule_.producers[output.value] = i;
    }
    schedule_.copies.reserve(copies_.size());
    for (Copies& copies : copies_) {
      StepOperand& kept = schedule_.copies.emplace_back(
          StepOperand{.value = static_cast<ValueId>(schedule_.copies.size()), .host = copies.host});
      if (!copies.tiled.empty()) std::tie(kept.tiling, kept.tiled) = std::move(copies.tiled.front());
    }
    schedule_.arena_bytes = assign_offsets(schedule_.buffers);
    return std::move(schedule_);
  }

 private:
  struct Copies {
    const PlacedOp* producer = nullptr;
    /// Whether the device has a part in it.
    bool rounded = false;
    Location host;
    /// The producer's own comes first.
    std::vector<std::pair<Tiling, Location>> tiled;
  };

  bool has_buffer(ValueId value) const { return !program_.is_constant(value) && !program_.is_state(value); }

  Location new_buffer(std::uint64_t bytes, std::uint64_t alignment) {
    schedule_.buffers.push_back({bytes, alignment, schedule_.steps.size(), schedule_.steps.size()});
    return {Location::Kind::buffer, schedule_.buffers.size() - 1};
  }

  Location new_host_buffer(ValueId value) {
    return new_buffer(program_.type(value).byte_size(), kCacheLineBytes);
  }

  void keep_alive(const Location& location) {
    if (location.kind == Location::Kind::buffer)
      schedule_.buffers[location.index].last_step = schedule_.steps.size();
  }

  Tensor argument(ValueId value) const {
    if (value == kAbsent) return {};
    return program_.is_constant(value) ? program_.elements(value)
                                       : Tensor::borrow(program_.type(value), nullptr);
  }

  void append(Step step) {
    const auto prepare = [&](const std::vector<StepOperand>& operands, std::vector<Tensor>& host,
                             std::vector<isa::TensorView>& tiled) {
      for (const StepOperand& operand : operands) {
        keep_alive(operand.host);
        keep_alive(operand.tiled);
        host.push_back(argument(operand.value));
        tiled.push_back(operand.tiled ? operand.tiling.view() : isa::TensorView{});
      }
    };
    prepare(step.inputs, step.host_inputs, step.tiled_inputs);
    prepare(step.outputs, step.host_outputs, step.tiled_outputs);
    schedule_.steps.push_back(std::move(step));
  }

  Location host_copy(ValueId value) {
    Copies& copies = copies_[value];
    if (!copies.host) {
      require(!copies.tiled.empty(), "internal error: nothing computes '", program_[value].name, "'");
      copies.host = new_host_buffer(value);
      const auto& [tiling, tiled] = copies.tiled.front();
      append({.kind = Step::Kind::untile,
              .placed = copies.producer,
              .inputs = {{value, copies.host, tiled, tiling}}});
    }
    return copies.host;
  }

  Location tiled_copy(ValueId value, const Tiling& tiling, const PlacedOp& reader) {
    for (const auto& [known, location] : copies_[value].tiled) {
      if (same_cells(known, tiling)) return location;
    }
    const Location host = host_copy(value);
    const Location tiled = new_buffer(tiling.view().bytes(), isa::kPageBytes);
    copies_[value].tiled.emplace_back(tiling, tiled);
    append({.kind = Step::Kind::tile, .placed = &reader, .inputs = {{value, host, tiled, tiling}}});
    return tiled;
  }

  const passes::Program& program_;
  std::vector<Copies> copies_;
  Schedule schedule_;
};

}  // namespace

Schedule make_schedule(const passes::Program& program, const passes::ValueIds& inputs,
                       const std::vector<PlacedOp>& placed, const std::vector<bool>& essential,
                       bool falls_back) {
  Scheduler scheduler(program, inputs);
  for (const PlacedOp& op : placed) {
    scheduler.add(op);
    if (falls_back) scheduler.keep_good_operands(*op.op);
  }
  return scheduler.finish(essential);
}

}  // namespace nnpa::plan
