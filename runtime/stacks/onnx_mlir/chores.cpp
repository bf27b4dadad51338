#include "nnpa/runtime/stacks/onnx_mlir/chores.hpp"

#include "nnpa/runtime/stacks/onnx_mlir/cpu_code.hpp"
#include "nnpa/runtime/stacks/onnx_mlir/forms.hpp"
#include "nnpa/runtime/stacks/onnx_mlir/passages.hpp"

namespace nnpa::stacks::onnx_mlir {
namespace {

using lowering::Conversion;
using plan::Chore;
using plan::Step;
using plan::StepOperand;
using sim::HostKernel;
using traces::HostActivity;

constexpr std::uint64_t kHugePageBytes = std::uint64_t{1} << 20;

class ChoreWriter {
 public:
  ChoreWriter(const plan::Region& region, const Version& version)
      : program_(region.program),
        version_(version),
        passages_(find_passages(region.program, region.placed, version)) {}

  std::vector<Chore> of(const Step& step) {
    switch (step.kind) {
      case Step::Kind::host: compute(step); break;
      case Step::Kind::device: allocate_outputs(step); break;
      case Step::Kind::tile: convert(step.inputs[0], Conversion::tile); break;
      case Step::Kind::untile: convert(step.inputs[0], Conversion::untile); break;
    }
    return std::exchange(chores_, {});
  }

 private:
  Passage::Kind passage(const StepOperand& operand) const { return passages_[operand.value].kind; }
  std::uint64_t array_bytes(const StepOperand& operand) const {
    return program_.type(operand.value).byte_size();
  }

  // There is no pool: every buffer is allocated on every inference. What is smaller than a page is part of
  // the fixed cost of a call. A huge page is found at once, but still has to be cleared.
  void allocate(std::uint64_t bytes) {
    if (version_.asks_for_huge_pages && bytes >= kHugePageBytes) {
      const std::uint64_t pages = isa::ceil_div(bytes, kHugePageBytes);
      chores_.push_back({"allocate", HostActivity::compute, {{HostKernel::allocate, pages}}});
      chores_.push_back({"clear huge pages", HostActivity::compute, {{HostKernel::copy, bytes}}});
    } else if (bytes >= isa::kPageBytes) {
      chores_.push_back(
          {"allocate", HostActivity::compute, {{HostKernel::allocate, bytes / isa::kPageBytes}}});
    }
  }

  void allocate_outputs(const Step& step) {
    for (const StepOperand& output : step.outputs) {
      if (output.tiled) {
        allocate(output.tiling.view().bytes());
      } else if (passage(output) == Passage::Kind::array) {
        allocate(array_bytes(output));
      }
    }
  }

  void compute(const Step& step) {
    const plan::PlacedOp& placed = *step.placed;
    // Moving tiled data is charged once, where it arrives. Only single elements cost more than that.
    const bool is_free =
        passage(step.outputs[0]) == Passage::Kind::tiled &&
        (!version_.generates_conversions ||
         std::ranges::count(placed.host_work, HostKernel::gather, &sim::HostWork::kernel) == 0);
    if (placed.op->is_view() || is_free) return;
    allocate_outputs(step);
    if (const std::uint64_t bytes = array_bytes(step.outputs[0]); placed.op->is("Pad"))
      chores_.push_back({"fill before Pad", HostActivity::compute, {{HostKernel::copy, bytes, bytes}}});
    chores_.push_back(
        {work_name(*placed.op, placed.host_work), HostActivity::compute, placed.host_work, true});
  }

  void move_tiled(const StepOperand& operand) {
    const std::optional<lowering::Tiling>& in_place = passages_[operand.value].in_place;
    if (in_place && same_cells(*in_place, operand.tiling)) return;
    const isa::TensorView view = operand.tiling.view();
    const std::uint64_t cells = view.dims.elements(), bytes = cells * isa::cell_bytes(view.type);
    allocate(view.bytes());
    const sim::HostWork work = version_.generates_conversions
                                   ? sim::HostWork{HostKernel::copy, bytes, 2 * bytes}
                                   : sim::HostWork{HostKernel::gather, cells, 2 * bytes};
    chores_.push_back({"move tiled data", HostActivity::layout, {work}, true});
  }

  void convert(const StepOperand& operand, Conversion conversion) {
    const bool tiles = conversion == Conversion::tile;
    if (passage(operand) == Passage::Kind::tiled) {
      if (tiles) move_tiled(operand);
      return;
    }
    const isa::TensorView view = operand.tiling.view();
    const bool has_array = passage(operand) == Passage::Kind::array;
    if (tiles || has_array) allocate(tiles ? view.bytes() : array_bytes(operand));
    sim::HostWork work = GeneratedCode(version_).conversion(conversion, view);
    if (is_image(operand.tiling)) {
      // zDNN takes a row of one channel at a time, and moves its elements singly. Today's code transposes the
      // whole image into another buffer instead.
      work.items = view.dims.elements();
      if (version_.generates_conversions) allocate(array_bytes(operand));
      chores_.push_back({"NCHW conversion", HostActivity::layout, {{HostKernel::scatter, work.items}}});
    }
    const std::string name = tiles ? "tile" : "untile";
    chores_.push_back({has_array ? name : name + " within a loop", HostActivity::layout, {work}, true});
  }

  const passes::Program& program_;
  const Version& version_;
  std::vector<Passage> passages_;
  std::vector<Chore> chores_;
};

}  // namespace

void assign_chores(plan::Region& region, const Version& version) {
  ChoreWriter writer(region, version);
  for (Step& step : region.schedule.steps) step.chores = writer.of(step);
}

}  // namespace nnpa::stacks::onnx_mlir
