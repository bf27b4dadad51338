// A node as the device runs it: which operands are tiled how, and the instructions that it issues.
#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <stdexcept>
#include <string>
#include <vector>

#include "nnpa/runtime/lowering/device_context.hpp"
#include "nnpa/runtime/lowering/device_limits.hpp"
#include "nnpa/runtime/lowering/tiled_weights.hpp"

namespace nnpa::lowering {

/// The numbers did not fit the device; the node must run on the host.
class RangeViolation : public std::exception {};

/// The device refused an instruction. The planner tries every form once, so a run never sees this.
class Rejection : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// How a form's matmuls are issued. The planner tries the choices and keeps the quickest.
struct MatmulStrategy {
  /// Each is cut into this many parts, which run side by side.
  std::uint32_t accelerators = 1;
  /// A stack that meets one matrix is first made one tall matrix by the host, so the weights are read once.
  bool joins_stack = false;
};

/// One execution of a DeviceForm. Without values (DeviceContext::computes_values) the host tensors have no
/// elements, and the form must issue the same instructions and charge the same host work as it would with
/// them.
class DeviceCall {
 public:
  DeviceCall(DeviceContext& context, std::span<const isa::TensorView> inputs,
             std::span<const isa::TensorView> outputs, std::span<const Tensor> host_inputs,
             std::span<Tensor> host_outputs)
      : context_(&context),
        inputs_(inputs),
        outputs_(outputs),
        host_inputs_(host_inputs),
        host_outputs_(host_outputs) {}

  DeviceContext& context() const { return *context_; }
  const isa::QueryBlock& device() const { return context_->driver().capabilities(); }
  const isa::TensorView& in(std::size_t index) const { return inputs_[index]; }
  const isa::TensorView& out(std::size_t index = 0) const { return outputs_[index]; }
  /// Operands that the form did not ask to have tiled.
  const Tensor& host_in(std::size_t index) const { return host_inputs_[index]; }
  Tensor& host_out(std::size_t index = 0) const { return host_outputs_[index]; }

  isa::TensorView weights(const WeightsHandle& weights) const;
  isa::TensorView scratch(isa::Dims dims, isa::DataType type = isa::DataType::float16) const;
  /// Converts a host array into scratch memory.
  isa::TensorView tile(const float* source, const Tiling& tiling, std::optional<sim::Address> array = {});
  /// Charges the host for writing all of `target` from `source`.
  void charge_copy(const char* what, const isa::TensorView& source, const isa::TensorView& target) const;
  /// Copies `source` into the middle of `target`, on the host, with `fill` around it.
  void pad(const isa::TensorView& source, const isa::TensorView& target, std::uint32_t top,
           std::uint32_t left, float fill) const;

  /// Copies the rows of one tensor to another that spreads them differently over E4 and E2, on the host.
  void copy_rows(const isa::TensorView& source, const isa::TensorView& target) const;
  /// Gives all the cells in each row of a matrix that row's `number`, on the host. It is not called without
  /// values.
  void fill_rows(const isa::TensorView& target, const std::function<float(std::uint64_t)>& number) const;
  /// Throws RangeViolation if the number does not fit a cell.
  std::uint16_t finite_cell(float number) const;

  /// Throws RangeViolation or Rejection unless the instruction went well.
  static void check(const isa::Completion& completion);
  /// Issues an instruction, in pieces along E4 if its tensors are too large for one.
  void submit(const isa::Instruction& instruction) const;
  /// Issues an instruction once for each box of `domain`, in steps of `step`. An operand is cut along the
  /// dimensions in which it is as large as the domain.
  void submit_boxes(const isa::Instruction& instruction, isa::Dims domain, isa::Dims step) const;
  /// Issues a function of each element alone, in pieces along any dimension that is too large.
  void map(isa::Function function, std::initializer_list<isa::TensorView> inputs,
           const isa::TensorView& output, const isa::Parameters& parameters = {}) const;
  /// Issues a function of each row alone, for any number of rows.
  void map_rows(const isa::Instruction& instruction) const;

  /// Makes the instruction for one piece of a matmul.
  using MatmulInstruction = std::function<isa::Instruction(const driver::MatmulCall&)>;
  /// Issues a matmul in pieces, where it is too large for one instruction or the strategy spreads it over
  /// accelerators. Each matrix of B may meet several consecutive entries of A, as after cut_rows. If B is one
  /// matrix whose rows have been tiled in stretches, those stand in for its cells.
  void matmul(const driver::MatmulCall& call, const MatmulInstruction& instruction_for,
              std::span<const isa::TensorView> stretches_of_b = {}) const;
  /// The same for 16-bit operands.
  void matmul(const driver::MatmulCall& call) const;

  /// Runs another form as a part of this call, on other tiled inputs.
  void run_with_inputs(std::span<const isa::TensorView> inputs, const std::function<void(DeviceCall&)>& run);

  void use_strategy(MatmulStrategy strategy) { strategy_ = strategy; }
  /// Marks a call that only prices the form, and so must not depend on what ran before it.
  void set_is_estimate() { is_estimate_ = true; }
  bool is_estimate() const { return is_estimate_; }
  MatmulStrategy strategy() const { return strategy_; }
  /// Whether MatmulStrategy::joins_stack would apply to a matmul so far.
  bool could_join_stack() const { return could_join_stack_; }
  std::uint64_t saturated() const { return saturated_; }

 private:
  friend class Temporary;

  struct Buffer {
    std::byte* data;
    std::uint64_t bytes;
    bool in_use = false;
  };

  DeviceContext* context_;
  std::span<const isa::TensorView> inputs_, outputs_;
  std::span<const Tensor> host_inputs_;
  std::span<Tensor> host_outputs_;
  mutable std::uint64_t saturated_ = 0;
  MatmulStrategy strategy_;
  bool is_estimate_ = false;
  mutable bool could_join_stack_ = false;
  /// The scratch memory that temporaries take turns with.
  mutable std::vector<Buffer> buffers_;
};

struct DeviceForm {
  /// For each operand, the tiling in which the form reads or writes it. The planner converts such an operand
  /// from or to fp32 where a neighbour needs that. An operand without a tiling stays a host array.
  std::vector<std::optional<Tiling>> inputs, outputs;
  /// Issues the instructions. If it is empty, the node is a view, whose output is its input's buffer.
  std::function<void(DeviceCall&)> run;
  bool uses_s8 = false;
  /// Auxiliary work, which even `device` placement leaves to whichever side is faster.
  bool only_if_faster = false;
  /// What the user should know about this form.
  std::string note;

  // Filled in by the planner: the strategy, the tiled constants among the inputs, and
  // all the weights that `run` uses.
  MatmulStrategy strategy;
  std::vector<WeightsHandle> constant_inputs, weights;
};

/// `count` entries of E4 from `first` on. A tensor that has only one is broadcast, and stays whole.
isa::TensorView stack_slice(isa::TensorView view, std::uint32_t first, std::uint32_t count);
/// Columns of a tensor whose E4 is one; `first` is the start of a stick.
isa::TensorView column_slice(isa::TensorView view, std::uint32_t first, std::uint32_t count);
/// The bytes of a feature tensor's sticks, without the padding of its pages.
std::uint64_t used_bytes(const isa::TensorView& view);

/// These name an array in scratch memory, which has the same place in simulated memory in every mode. A form
/// must therefore ask for the same scratch with and without values.
template <typename T>
sim::Access reading(const T* scratch, std::uint64_t count) {
  return sim::reading(sim::Address::of(scratch), count * sizeof(T));
}
template <typename T>
sim::Access writing(const T* scratch, std::uint64_t count) {
  return sim::writing(sim::Address::of(scratch), count * sizeof(T));
}

}  // namespace nnpa::lowering
