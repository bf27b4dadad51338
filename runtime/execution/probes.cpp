// Every step is probed, so each probe reads the first rows of a tensor, and the rest only if it must.
#include "nnpa/runtime/execution/probes.hpp"

#include <cmath>

#include "nnpa/runtime/passes/fragile/cell_fit.hpp"
#include "nnpa/runtime/passes/fragile/fragile.hpp"

namespace nnpa::execution {
namespace {

using passes::Extremes;
using passes::kMostMagnification;
using plan::Step;
using plan::StepOperand;

// How many numbers a probe reads at least. It always reads whole rows.
constexpr std::int64_t kOneRow = 1, kSample = 256, kAll = INT64_MAX / 2;

// Normally distributed numbers whose largest is this small lose about 0.3% of their norm to underflow.
float faint_limit(isa::CellFormat format) { return 128 * passes::smallest_cell(format); }

Extremes of_array(const Tensor& tensor, std::int64_t wanted) {
  if (tensor.dtype() != DType::float32 || tensor.size() == 0) return {};
  const std::int64_t row = tensor.rank() == 0 ? 1 : tensor.shape().back();
  return passes::extremes(
      tensor.values<float>().first(std::min<std::int64_t>(isa::round_up(wanted, row), tensor.size())));
}

// In either format, magnitudes order as their bits do.
Extremes of_cells(const isa::TensorView& view, std::int64_t wanted, isa::CellFormat format) {
  const isa::Dims dims = view.dims;
  const std::uint64_t rows = std::min(isa::ceil_div(wanted, dims.e1), dims.elements() / dims.e1);
  std::int16_t least = INT16_MAX, most = 0;
  for (std::uint64_t row = 0; row < rows; ++row) {
    const std::byte* stick =
        view.data + view.offset(row / dims.e2 / dims.e3, row / dims.e2 % dims.e3, row % dims.e2, 0);
    for (std::int64_t left = dims.e1; left > 0; left -= isa::kStickCells) {
      const auto* cells = reinterpret_cast<const std::int16_t*>(stick);
      const std::int64_t count = std::min<std::int64_t>(left, isa::kStickCells);
#pragma omp simd reduction(min : least) reduction(max : most)
      for (std::int64_t i = 0; i < count; ++i) {
        const auto bits = static_cast<std::int16_t>(cells[i] & INT16_MAX);
        least = bits < least ? bits : least;
        most = bits > most ? bits : most;
      }
      if (left > count) stick += dims.e3 * view.padded_sticks() * isa::kStickBytes;
    }
  }
  return {.least = isa::decode_cell(format, least), .most = isa::decode_cell(format, most)};
}

class StepProbes {
 public:
  StepProbes(const Frame& frame, const Step& step)
      : frame_(frame),
        step_(step),
        op_(*step.placed->op),
        result_(step.outputs[frame.main_output(step)]),
        faint_(faint_limit(frame.cell_format())) {}

  bool is_doubtful() const {
    if (step_.placed->form && (underflows() || strains_weights())) return true;
    if (const passes::ValueId operand = passes::singular_operand(frame_.program(), op_);
        operand != passes::kAbsent)
      return probe(*std::ranges::find(step_.inputs, operand, &StepOperand::value), kAll).least < faint_;
    switch (op_.traits().numerics.hazard) {
      case ops::Hazard::cancels: return cancels();
      case ops::Hazard::centres: return has_flat_row();
      case ops::Hazard::repeats: return probe(step_.inputs[0], kAll).most > kMostMagnification;
      default: return false;
    }
  }

 private:
  static bool is_computed(const StepOperand& operand) { return operand.host || operand.tiled; }

  Extremes probe(const StepOperand& operand, std::int64_t wanted) const {
    if (!frame_.is_only_tiled(operand)) return of_array(frame_.read(operand), wanted);
    return of_cells(operand.tiling.view(frame_.address(operand.tiled)), wanted, frame_.cell_format());
  }

  bool is_all_below(const StepOperand& operand, float limit) const {
    return frame_.program().dtype(operand.value) == DType::float32 && probe(operand, kSample).most < limit &&
           probe(operand, kAll).most < limit;
  }

  // An operand that is faint is truly zero, or the step would have fallen back.
  bool underflows() const {
    return is_all_below(result_, faint_) && std::ranges::none_of(step_.inputs, [&](const StepOperand& input) {
             return is_computed(input) && is_all_below(input, faint_);
           });
  }

  // Weights that vanished count if they meet huge operands, and operands that vanished if they meet huge
  // weights. A bias far larger than the result has cancelled most of the sum, as after a mean is folded in.
  bool strains_weights() const {
    const bool is_layer = !passes::is_transparent(op_.traits());
    const float huge = std::sqrt(isa::largest_finite(frame_.cell_format()));
    bool loses_some = false;
    for (const lowering::WeightsHandle& weights : step_.placed->form->weights) {
      const passes::CellFit fit = weights->fit();
      const bool is_bias = is_layer && weights->is_row();
      if (is_bias ? is_far_above_result(fit.largest) : fit.vanishes) return true;
      if (is_layer && fit.largest > huge) return true;
      loses_some |= fit.loses_some;
    }
    return (is_layer || loses_some) && std::ranges::any_of(step_.inputs, [&](const StepOperand& input) {
             return is_computed(input) && probe(input, loses_some ? kAll : kSample).most > huge;
           });
  }

  // A result of only a few numbers is often small by chance.
  bool is_far_above_result(float magnitude) const {
    constexpr std::int64_t kFewest = 8;
    return frame_.program().type(result_.value).size() >= kFewest &&
           is_all_below(result_, magnitude / kMostMagnification);
  }

  bool cancels() const {
    return std::ranges::any_of(step_.inputs, [&](const StepOperand& input) {
      return is_computed(input) && is_far_above_result(probe(input, kSample).most);
    });
  }

  // The first row hardly varies about its mean, or its squares are faint.
  bool has_flat_row() const {
    const Extremes row = probe(step_.inputs[0], kOneRow);
    return row.most - row.least < row.most * 4 / kMostMagnification || row.most * row.most < 16 * faint_;
  }

  const Frame& frame_;
  const Step& step_;
  const passes::Op& op_;
  const StepOperand& result_;
  float faint_;
};

}  // namespace

bool fits_cells(const Tensor& tensor, driver::ConversionCounts counts, isa::CellFormat format) {
  if (counts.saturated + counts.non_finite != 0) return false;
  if (of_array(tensor, kSample).most >= faint_limit(format)) return true;
  const float most = of_array(tensor, kAll).most;
  return most == 0 || most >= faint_limit(format);
}

bool has_non_finite(const Tensor& tensor) { return !std::isfinite(of_array(tensor, kAll).most); }

bool is_doubtful(const Frame& frame, const Step& step) { return StepProbes(frame, step).is_doubtful(); }

}  // namespace nnpa::execution
