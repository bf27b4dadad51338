// The values of the region that is running.
#pragma once

#include <map>
#include <optional>
#include <vector>

#include "nnpa/runtime/plan/region.hpp"

namespace nnpa::execution {

class Frame {
 public:
  /// The exact fp32 form of a value whose tiled copy was not made by the device: the host computed it in a
  /// fallback, or an observer changed it. Readers on the host take it from here, and so lose nothing to the
  /// 16-bit copy.
  struct Spill {
    Tensor tensor;
    /// Whether the tiled copy holds its values. If it does not, readers on the device fall back too.
    bool fits = true;
  };

  explicit Frame(isa::CellFormat format) : format_(format) {}

  /// `base` is where the region's buffers start. `rounded` says whether its inputs may have been rounded.
  void enter(const plan::Region& region, const plan::Scope& scope, std::byte* base, bool rounded);

  /// Gives each large result a tensor of its own in place of its buffer, so that it need not be copied out.
  void allocate_results();
  /// The elements at a result's location, as a tensor that owns them.
  Tensor result(const plan::Location& location, const TensorType& type) const;
  /// Lets go of those tensors, or whoever gets them would have to copy them after all.
  void release_results() { results_.clear(); }

  const passes::Program& program() const { return region_->program; }
  const plan::Schedule& schedule() const { return region_->schedule; }
  isa::CellFormat cell_format() const { return format_; }
  const Tensor& input(std::size_t index) const { return *inputs_[index]; }

  std::byte* address(const plan::Location& location) const;
  /// Where the host's copy of an operand lies in simulated memory, if it has one.
  std::optional<sim::Address> host_address(const plan::StepOperand& operand) const;
  /// The step's operands on the host. Those of a device step that it gets tiled are left out. The next call
  /// reuses the list.
  std::span<sim::Access> host_accesses(const plan::Step& step, bool runs_on_host);

  /// Null unless the value has been spilled.
  const Spill* spill(passes::ValueId value) const;
  void set_spill(passes::ValueId value, Spill spill) { spills_[value] = std::move(spill); }

  /// Whether the device's rounding has had a part in the value.
  bool is_rounded(passes::ValueId value) const { return value != passes::kAbsent && rounded_[value]; }
  void set_rounded(passes::ValueId value, bool rounded) { rounded_[value] = rounded; }

  /// The position of the step's first output that has a reader. The device need not write any other.
  std::size_t main_output(const plan::Step& step) const;
  /// The copies of a value whose buffers still hold it while `step` runs, or nothing if it is gone.
  std::optional<plan::StepOperand> surviving(passes::ValueId value, const plan::Step& step) const;
  /// Whether `read` has to untile the operand.
  bool is_only_tiled(const plan::StepOperand& operand) const {
    return operand.tiled && !operand.host && spill(operand.value) == nullptr;
  }
  /// The operand's best copy, as a host array that may lie in a buffer. This charges nothing.
  Tensor read(const plan::StepOperand& operand) const;

 private:
  isa::CellFormat format_;
  const plan::Region* region_ = nullptr;
  std::byte* base_ = nullptr;
  std::vector<const Tensor*> inputs_;
  /// By buffer. It is empty if no result has a tensor.
  std::vector<Tensor> results_;
  std::map<passes::ValueId, Spill> spills_;
  std::vector<bool> rounded_;
  std::vector<sim::Access> accesses_;
};

}  // namespace nnpa::execution
