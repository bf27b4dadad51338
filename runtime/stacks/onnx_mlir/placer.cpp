#include "nnpa/runtime/stacks/onnx_mlir/placer.hpp"

#include "nnpa/runtime/stacks/onnx_mlir/cpu_code.hpp"
#include "nnpa/runtime/stacks/onnx_mlir/forms.hpp"
#include "nnpa/runtime/stacks/onnx_mlir/legality.hpp"
#include "nnpa/runtime/stacks/onnx_mlir/neighbours.hpp"

namespace nnpa::stacks::onnx_mlir {
namespace {

using lowering::Tiling;
using plan::PlacedOp;

constexpr const char* kNotBetween = "the compiler builds it on the device only between two device operations";

class QualifyingPlacer {
 public:
  QualifyingPlacer(Program& program, const plan::PlacementContext& context, const Version& version)
      : program_(program),
        context_(context),
        target_{version, context.driver.capabilities(), context.placement},
        tilings_(program.value_count()) {}

  std::vector<PlacedOp> place() {
    std::vector<PlacedOp> placed;
    // The schedule is copied, because lowering emits operations on constants while it is walked.
    for (const Op* op : std::vector(program_.schedule())) placed.push_back(judge(*op));
    const Neighbours neighbours(program_, placed);
    for (PlacedOp& each : placed) {
      if (const char* reason = each.form ? reason_to_return(each, neighbours) : nullptr) {
        each.form.reset();
        each.reason = reason;
      }
      explain(each);
    }
    return placed;
  }

 private:
  PlacedOp judge(const Op& op) {
    PlacedOp placed{.op = &op, .host_work = cpu_work(context_.host_costs, program_, op)};
    if (Verdict verdict =
            op.is_view() ? Objection{"changes only the shape"} : objection_to(program_, op, target_)) {
      placed.reason = std::move(verdict->reason);
      placed.symbolic_causes = std::move(verdict->symbolic_causes);
      return placed;
    }
    try {
      lowering::Lowering node(program_, op, context_.rules, context_.driver, tilings_);
      lowering::need(!only_between_device_operations(op, target_) || node.producer_tiling(0), kNotBetween);
      lowering::DeviceForm form = node.lower();
      context_.cost_model.device_time(program_, op, form, {});
      for (std::size_t i = 0; i < op.outputs.size(); ++i) tilings_[op.outputs[i]] = form.outputs[i];
      placed.form = std::move(form);
      placed.reason = "it qualifies";
    } catch (const lowering::NotLowered& refusal) {
      placed.reason = refusal.what();
    } catch (const lowering::Rejection& rejection) {
      placed.reason = text("over a limit of the device: ", rejection.what());
    }
    if (exceeds_limit_at_run_time(program_, op, target_)) {
      program_.warn(op,
                    "a symbolic dimension is over the device's limit, so the compiled model would stop here; "
                    "make it static or pin the node to the host");
    }
    return placed;
  }

  // An image and a matrix layout are far enough apart for a value to go through the host between them.
  static bool stays_tiled(ValueId value, const Neighbours& neighbours) {
    const Tiling& made = *neighbours.made_as(value);
    return std::ranges::any_of(neighbours.readers(value), [&](const Neighbours::Use& use) {
      const Tiling* wanted = Neighbours::read_as(use);
      return wanted != nullptr && (same_cells(made, *wanted) || !(is_image(made) || is_image(*wanted)));
    });
  }

  // The compiler's pattern passes over an input of the model.
  bool is_tiled_only_for(const PlacedOp& placed, std::size_t input, const Neighbours& neighbours) const {
    const ValueId value = placed.op->inputs[input];
    if (program_.is_constant(value)) return true;
    if (neighbours.producer(value) == nullptr || neighbours.made_as(value) != nullptr) return false;
    const Tiling& own = *Neighbours::read_as({&placed, input});
    return std::ranges::none_of(neighbours.readers(value), [&](const Neighbours::Use& use) {
      const Tiling* wanted = Neighbours::read_as(use);
      return use.placed != &placed && wanted != nullptr && same_cells(own, *wanted);
    });
  }

  const char* reason_to_return(const PlacedOp& placed, const Neighbours& neighbours) const {
    const Op& op = *placed.op;
    if (only_between_device_operations(op, target_))
      return stays_tiled(op.outputs[0], neighbours) ? nullptr : kNotBetween;
    const bool is_cheap =
        op.is("Add") || op.is("Sub") || op.is("Mul") || op.is("Min") || op.is("Max") || op.is("Relu");
    if (!is_cheap || stays_tiled(op.outputs[0], neighbours)) return nullptr;
    for (std::size_t input = 0; input < op.inputs.size(); ++input) {
      if (!is_tiled_only_for(placed, input, neighbours)) return nullptr;
    }
    return "its operands and its result would be converted for it alone";
  }

  static void explain(PlacedOp& placed) {
    const Op& op = *placed.op;
    if (placed.form && !placed.form->note.empty()) placed.reason += "; " + placed.form->note;
    if (!op.remark.empty()) placed.reason += "; " + op.remark;
  }

  Program& program_;
  const plan::PlacementContext& context_;
  Target target_;
  std::vector<std::optional<Tiling>> tilings_;
};

}  // namespace

std::vector<PlacedOp> place(Program& program, const plan::PlacementContext& context, const Version& version) {
  return QualifyingPlacer(program, context, version).place();
}

}  // namespace nnpa::stacks::onnx_mlir
