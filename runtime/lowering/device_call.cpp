#include "nnpa/runtime/lowering/device_call.hpp"

#include <cstring>

#include "nnpa/runtime/lowering/parts.hpp"

namespace nnpa::lowering {
namespace {

using isa::TensorView;

// The cells of an operand that go with a box of the domain.
Box operand_box(const TensorView& operand, isa::Dims domain, const Box& box) {
  Box own{.size = operand.dims};
  for (const auto& [first, size] :
       {std::pair{&Box::e4, &isa::Dims::e4}, std::pair{&Box::e3, &isa::Dims::e3},
        std::pair{&Box::e2, &isa::Dims::e2}, std::pair{&Box::e1, &isa::Dims::e1}}) {
    if (operand.dims.*size != domain.*size) continue;
    own.*first = box.*first;
    own.size.*size = box.size.*size;
  }
  return own;
}

}  // namespace

TensorView stack_slice(TensorView view, std::uint32_t first, std::uint32_t count) {
  if (view.dims.e4 <= 1 || view.layout == isa::Layout::kernel) return view;
  view.data += view.offset(first, 0, 0, 0);
  view.dims.e4 = std::min(count, view.dims.e4 - first);
  return view;
}

TensorView column_slice(TensorView view, std::uint32_t first, std::uint32_t count) {
  view.data += view.offset(0, 0, 0, first);
  view.dims.e1 = std::min(count, view.dims.e1 - first);
  return view;
}

std::uint64_t used_bytes(const TensorView& view) {
  return std::uint64_t{view.dims.e4} * view.dims.e3 * view.dims.e2 * view.tiles() * isa::kStickBytes;
}

TensorView DeviceCall::weights(const WeightsHandle& weights) const {
  const auto [view, unfit] = weights->on(context_->backend(), context_->overflow().saturation);
  if (unfit.saturated + unfit.non_finite != 0 && context_->overflow().falls_back) throw RangeViolation();
  saturated_ += unfit.saturated;
  return view;
}

TensorView DeviceCall::scratch(isa::Dims dims, isa::DataType type) const {
  TensorView view{.type = type, .dims = dims};
  view.data = context_->scratch(view.bytes());
  return view;
}

TensorView DeviceCall::tile(const float* source, const Tiling& tiling, std::optional<sim::Address> array) {
  const TensorView view = scratch(tiling.dims());
  const driver::ConversionCounts counts = context_->tile(source, tiling, view.data, array);
  if (counts.saturated + counts.non_finite != 0 && context_->overflow().falls_back) throw RangeViolation();
  saturated_ += counts.saturated;
  return view;
}

void DeviceCall::charge_copy(const char* what, const TensorView& source, const TensorView& target) const {
  const std::uint64_t bytes = used_bytes(target);
  context_->run_on_host(traces::HostActivity::layout, what, {sim::HostKernel::copy, bytes, 2 * bytes},
                        {sim::reading(source), sim::writing(target)});
}

void DeviceCall::pad(const TensorView& source, const TensorView& target, std::uint32_t top,
                     std::uint32_t left, float fill) const {
  charge_copy("pad", source, target);
  if (context_->computes_values()) driver::pad(source, target, top, left, context_->driver().cell(fill));
}

void DeviceCall::copy_rows(const TensorView& source, const TensorView& target) const {
  const std::uint64_t rows = std::uint64_t{source.dims.e4} * source.dims.e2;
  const std::uint64_t bytes = used_bytes(source);
  context_->run_on_host(traces::HostActivity::layout, "move rows", {sim::HostKernel::copy, bytes, 2 * bytes},
                        {sim::reading(source), sim::writing(target)});
  if (!context_->computes_values()) return;
  const auto stick = [](const TensorView& view, std::uint64_t row, std::uint64_t column) {
    return view.data + view.offset(row / view.dims.e2, 0, row % view.dims.e2, column);
  };
  for (std::uint64_t row = 0; row < rows; ++row) {
    for (std::uint64_t column = 0; column < source.dims.e1; column += source.lanes()) {
      std::memcpy(stick(target, row, column), stick(source, row, column), isa::kStickBytes);
    }
  }
}

void DeviceCall::fill_rows(const TensorView& target,
                           const std::function<float(std::uint64_t)>& number) const {
  const std::uint64_t bytes = used_bytes(target);
  context_->run_on_host(traces::HostActivity::layout, "fill rows", {sim::HostKernel::copy, bytes, bytes},
                        {sim::writing(target)});
  if (!context_->computes_values()) return;
  for (std::uint64_t row = 0; row < target.dims.e2; ++row) {
    const std::uint16_t cell = finite_cell(number(row));
    for (std::uint64_t column = 0; column < target.dims.e1; column += isa::kStickCells) {
      std::fill_n(reinterpret_cast<std::uint16_t*>(target.data + target.offset(0, 0, row, column)),
                  isa::kStickCells, cell);
    }
  }
}

void DeviceCall::run_with_inputs(std::span<const TensorView> inputs,
                                 const std::function<void(DeviceCall&)>& run) {
  std::swap(inputs_, inputs);
  run(*this);
  inputs_ = inputs;
}

std::uint16_t DeviceCall::finite_cell(float number) const {
  const std::uint16_t cell = context_->driver().cell(number);
  if (!isa::is_finite_cell(context_->cell_format(), cell)) throw RangeViolation();
  return cell;
}

void DeviceCall::check(const isa::Completion& completion) {
  if (completion.condition == isa::ConditionCode::rejected) throw Rejection(completion.detail);
  if (completion.range_violation) throw RangeViolation();
}

void DeviceCall::submit(const isa::Instruction& instruction) const {
  const std::uint32_t step =
      std::min(most_entries(device(), instruction.inputs[0]), most_entries(device(), instruction.outputs[0]));
  for (std::uint64_t first = 0; first < instruction.outputs[0].dims.e4; first += step) {
    isa::Instruction piece = instruction;
    for (TensorView& view : piece.inputs) view = stack_slice(view, first, step);
    for (TensorView& view : piece.outputs) view = stack_slice(view, first, step);
    check(context_->driver().submit(piece));
  }
}

void DeviceCall::submit_boxes(const isa::Instruction& instruction, isa::Dims domain, isa::Dims step) const {
  for_each_box(domain, step, [&](const Box& box) {
    isa::Instruction piece = instruction;
    std::array<std::optional<Part>, 3> inputs;
    std::array<std::optional<Part>, 2> outputs;
    for (std::size_t i = 0; i < inputs.size(); ++i) {
      TensorView& view = piece.inputs[i];
      if (view.dims.e1 != 0) view = inputs[i].emplace(*this, view, operand_box(view, domain, box)).load();
    }
    for (std::size_t i = 0; i < outputs.size(); ++i) {
      TensorView& view = piece.outputs[i];
      if (view.dims.e1 != 0) view = outputs[i].emplace(*this, view, operand_box(view, domain, box)).view();
    }
    submit(piece);
    for (const std::optional<Part>& output : outputs) {
      if (output) output->store();
    }
  });
}

void DeviceCall::map(isa::Function function, std::initializer_list<TensorView> inputs,
                     const TensorView& output, const isa::Parameters& parameters) const {
  isa::Instruction whole{.function = function, .outputs = {output}, .parameters = parameters};
  std::ranges::copy(inputs, whole.inputs.begin());
  if (entry_fits(device(), output)) return submit(whole);

  // The largest boxes that are contiguous, so that nothing is copied: as many sticks of E1 as fit, or else
  // planes that are one stick wide, or else rows of one such plane.
  TensorView box{.dims = {1, output.dims.e3, output.dims.e2, isa::kStickCells}};
  if (entry_fits(device(), box)) {
    box.dims.e1 = most_columns(device(), box);
  } else if (box.dims.e2 <= device().limits().e2) {
    box.dims.e3 = most_planes(device(), box);
  } else {
    box.dims = {1, 1, device().limits().e2, isa::kStickCells};
  }
  submit_boxes(whole, output.dims, box.dims);
}

void DeviceCall::map_rows(const isa::Instruction& instruction) const {
  const TensorView& input = instruction.inputs[0];
  if (entry_fits(device(), input)) return submit(instruction);
  const std::uint64_t pages =
      std::max<std::uint64_t>(staging_bytes(device()) / (input.tiles() * isa::kPageBytes), 1);
  const std::uint64_t rows = pages * isa::kSticksPerPage;
  isa::Dims step{1, 1, 1, input.dims.e1};
  step.e2 =
      even_step(input.dims.e2, std::min<std::uint64_t>(rows, device().limits().e2), isa::kSticksPerPage);
  step.e3 =
      std::clamp<std::uint64_t>(rows / isa::round_up(step.e2, isa::kSticksPerPage), 1, device().limits().e3);
  submit_boxes(instruction, input.dims, step);
}

}  // namespace nnpa::lowering
