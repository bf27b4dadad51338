// MAXPOOL2D and AVGPOOL2D. Each window is folded in fp32, row by row and left to right.
#include <algorithm>
#include <cstring>
#include <limits>

#include "nnpa/sim/datapath/functions.hpp"
#include "nnpa/sim/datapath/traversal.hpp"

namespace nnpa::datapath {
namespace {

class Pooling {
 public:
  explicit Pooling(const ComputeStep& step)
      : step_(step),
        codec_(step.extensions.cell_format),
        whole_input_(step.instruction->inputs[0].dims),
        average_(step.instruction->function == isa::Function::avgpool2d),
        height_(parameters().padding, whole_input_.e3, whole_output().e3, parameters().window_h,
                parameters().stride_h),
        width_(parameters().padding, whole_input_.e2, whole_output().e2, parameters().window_w,
               parameters().stride_w) {}

  bool run(const Run& run, Carry carry) const {
    alignas(64) float results[kRunValues];
    std::fill_n(results, run.size(), average_ ? 0.0F : -std::numeric_limits<float>::infinity());
    const std::size_t stick_bytes = run.pitch() * sizeof(float);
    for (Index i = 0; carry.from != nullptr && i < run.count; ++i) {
      std::memcpy(results + i * run.pitch(), carry.from + state_offset(run, i), stick_bytes);
    }
    if (carry.folds()) fold(run, results);
    if (carry.to != nullptr) {
      for (Index i = 0; i < run.count; ++i) {
        std::memcpy(carry.to + state_offset(run, i), results + i * run.pitch(), stick_bytes);
      }
      return false;
    }
    for (Index i = 0; average_ && i < run.count; ++i) {
      const Row row = run.row_of(i);
      const Index cells = window(height_, row.e3, {0, whole_input_.e3}).size *
                          window(width_, row.e2, {0, whole_input_.e2}).size;
      float* stick = results + i * run.pitch();
      kernels::binary(kernels::Binary::div, stick, static_cast<float>(cells), stick, run.pitch());
    }
    return codec_.encode(results, run.pitch(), run.in(step_.outputs[0]));
  }

 private:
  const isa::Parameters& parameters() const { return step_.instruction->parameters; }
  const isa::Dims& whole_output() const { return step_.instruction->outputs[0].dims; }

  /// The part of `inputs` under an output's window.
  static Range window(const WindowAxis& axis, Index output, Range inputs) {
    return overlap({axis.input_of(output, 0), axis.size}, inputs);
  }

  Index state_offset(const Run& run, Index i) const {
    const Block& box = step_.outputs[0];
    const Row row = run.row_of(i);
    const Index number = ((row.e4 - box.origin.e4) * box.dims.e3 + row.e3 - box.origin.e3) * box.dims.e2 +
                         row.e2 - box.origin.e2;
    const Index tile = (run.column_of(i) - box.origin.e1) / kCells;
    return (tile * row_count(box) + number) * kCells * Index{sizeof(float)};
  }

  void fold(const Run& run, float* results) const {
    const Block& input = step_.inputs[0];
    const Range rows = window(height_, run.row.e3, e3_range(input));
    for (Index e3 = rows.begin; e3 < rows.end(); ++e3) {
      for (Index tap = 0; tap < width_.size; ++tap) {
        const Range outputs =
            width_.outputs_reading({run.row.e2, run.along_e1 ? 1 : run.count}, tap, e2_range(input));
        if (outputs.size == 0) continue;
        Run part = run;
        part.row = {run.row.e4, e3, width_.input_of(outputs.begin, tap)};
        if (!run.along_e1) part.count = outputs.size;
        Sticks sticks = part.in(input);
        if (!run.along_e1) sticks.stride *= width_.stride;

        alignas(64) float values[kRunValues];
        part.decode(codec_, sticks, values);
        float* folded = results + (outputs.begin - run.row.e2) * run.pitch();
        kernels::binary(average_ ? kernels::Binary::add : kernels::Binary::max, folded, values, folded,
                        part.size());
      }
    }
  }

  const ComputeStep& step_;
  Codec codec_;
  isa::Dims whole_input_;
  bool average_;
  WindowAxis height_, width_;
};

}  // namespace

bool run_pooling(const ComputeStep& step, Carry carry) {
  const Pooling pooling(step);
  return any_run(step.outputs[0], [&](const Run& run) { return pooling.run(run, carry); });
}

}  // namespace nnpa::datapath
