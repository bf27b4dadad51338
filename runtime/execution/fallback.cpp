#include "nnpa/runtime/execution/fallback.hpp"

#include <cmath>

#include "nnpa/runtime/execution/probes.hpp"
#include "nnpa/runtime/passes/fragile/fragile.hpp"
#include "nnpa/runtime/plan/specialize.hpp"
#include "nnpa/traces/log/log.hpp"

namespace nnpa::execution {
namespace {

constexpr const char* kRangeViolation = "a range violation";

// Whether `got` is further from `exact` than the rounding of a layer explains.
bool is_ruined(const Tensor& got, const Tensor& exact) {
  constexpr double kMostError = 0.005;
  if (exact.dtype() != DType::float32) return false;
  const std::span<const float> a = got.values<float>(), b = exact.values<float>();
  double error = 0, norm = 0;
  for (std::size_t i = 0; i < b.size(); ++i) {
    if (std::isfinite(a[i]) != std::isfinite(b[i])) return true;
    if (!std::isfinite(b[i])) continue;
    error += std::pow(static_cast<double>(a[i]) - b[i], 2);
    norm += std::pow(static_cast<double>(b[i]), 2);
  }
  return error > kMostError * kMostError * norm;
}

}  // namespace

void Fallback::take_over(plan::Step& step) {
  if (step.placed->form->run) note(step, kRangeViolation);
  stand_in(step);
}

void Fallback::stand_in(plan::Step& step) { adopt(step, recompute(frame_, step, Lookback::operands)); }

// The device reports its own infinities. The host's may be the fault of a rounded operand, so it goes further
// back until they are gone or are known to be true.
void Fallback::remove_false_infinities(plan::Step& step) {
  const plan::StepOperand& result = step.outputs[0];
  const auto may_be_false = [&] {
    return frame_.is_rounded(result.value) && !frame_.is_only_tiled(result) &&
           has_non_finite(frame_.read(result));
  };
  if (!may_be_false()) return;
  if (step.kind == plan::Step::Kind::host) note(step, kRangeViolation);
  for (const Lookback lookback : {Lookback::no_layer, Lookback::two_layers, Lookback::all_layers}) {
    const Recomputation recomputed = recompute(frame_, step, lookback);
    if (!recomputed.earlier.empty()) adopt(step, recomputed);
    if (!may_be_false()) return;
  }
  throw RoundedEarlier();
}

void Fallback::review(plan::Step& step) {
  const std::size_t output = frame_.main_output(step);
  const plan::StepOperand& result = step.outputs[output];
  const bool is_view = step.placed->form ? !step.placed->form->run : step.placed->op->is_view();
  if (is_view || !frame_.is_rounded(result.value)) return;
  if (passes::singular_operand(frame_.program(), *step.placed->op) != passes::kAbsent)
    remove_false_infinities(step);
  if (!frame_.is_rounded(result.value) || !is_doubtful(frame_, step)) return;
  const Recomputation recomputed = recompute(frame_, step, Lookback::two_layers);
  if (!is_ruined(frame_.read(result), recomputed.outputs[output])) return;
  note(step, "16 bits ruined its result");
  adopt(step, recomputed);
}

void Fallback::note(const plan::Step& step, const char* cause) {
  ++profiler_.current().range_violations;
  profiler_.current().fallback_cause = cause;
  if (log::enabled(log::Level::info)) {
    log::write(log::Level::info,
               text(plan::describe(*step.placed->op->origin.node), " falls back to the host after ", cause));
  }
}

void Fallback::adopt(plan::Step& step, const Recomputation& recomputed) {
  for (const isa::TensorView& view : recomputed.untiled) context_.charge(lowering::Conversion::untile, view);
  for (const plan::PlacedOp* earlier : recomputed.earlier)
    profiler_.run_on_host(earlier->op->node.op, earlier->host_work, {});
  profiler_.run_on_host(step.placed->op->node.op, step.placed->host_work,
                        frame_.host_accesses(step, /*runs_on_host=*/true));

  for (std::size_t i = 0; i < recomputed.outputs.size(); ++i) {
    const plan::StepOperand& operand = step.outputs[i];
    const Tensor& output = recomputed.outputs[i];
    frame_.set_rounded(operand.value, recomputed.is_rounded);
    if (!operand.tiled) {
      step.host_outputs[i].assign(output);
      continue;
    }
    const driver::ConversionCounts counts =
        context_.tile(output.data<float>(), operand.tiling, frame_.address(operand.tiled));
    frame_.set_spill(operand.value, {output, fits_cells(output, counts, frame_.cell_format())});
  }
}

}  // namespace nnpa::execution
