#include "nnpa/runtime/lowering/device_call.hpp"

#include <cstring>

namespace nnpa::lowering {
namespace {

using isa::TensorView;

// How many entries of E4 one instruction can take, given that `view` is among its operands.
std::uint32_t stack_limit(const isa::QueryBlock& device, const TensorView& view) {
  if (view.dims.e4 <= 1) return device.limits().e4;
  const std::uint64_t fitting = device.max_tensor_bytes / (view.bytes() / view.dims.e4);
  return std::clamp<std::uint64_t>(fitting, 1, device.limits().e4);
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

TensorView DeviceCall::weights(const WeightsHandle& weights) const {
  const std::optional<TensorView> view = weights->view(context_->backend());
  if (!view) throw RangeViolation();
  return *view;
}

TensorView DeviceCall::scratch(isa::Dims dims, isa::DataType type) const {
  TensorView view{.type = type, .dims = dims};
  view.data = context_->scratch(view.bytes());
  return view;
}

TensorView DeviceCall::tile(const float* source, const Tiling& tiling) {
  const TensorView view = scratch(tiling.dims());
  const driver::ConversionCounts counts = context_->tile(source, tiling, view.data);
  if (counts.non_finite != 0) throw RangeViolation();
  saturated_ += counts.saturated;
  return view;
}

void DeviceCall::pad(const TensorView& source, const TensorView& target, std::uint32_t top,
                     std::uint32_t left, float fill) const {
  const std::uint64_t bytes = target.dims.elements() / target.dims.e1 * target.tiles() * isa::kStickBytes;
  context_->run_on_host(traces::HostActivity::layout, "pad", {sim::HostKernel::copy, bytes, 2 * bytes});
  if (context_->computes_values()) driver::pad(source, target, top, left, context_->driver().cell(fill));
}

void DeviceCall::copy_rows(const TensorView& source, const TensorView& target) const {
  const std::uint64_t rows = std::uint64_t{source.dims.e4} * source.dims.e2;
  const std::uint64_t bytes = rows * source.tiles() * isa::kStickBytes;
  context_->run_on_host(traces::HostActivity::layout, "move rows", {sim::HostKernel::copy, bytes, 2 * bytes});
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

void DeviceCall::check(const isa::Completion& completion) {
  if (completion.condition == isa::ConditionCode::rejected) throw Rejection(completion.detail);
  if (completion.range_violation) throw RangeViolation();
}

void DeviceCall::submit(const isa::Instruction& instruction) const {
  const isa::QueryBlock& device = context_->driver().capabilities();
  const std::uint32_t step =
      std::min(stack_limit(device, instruction.inputs[0]), stack_limit(device, instruction.outputs[0]));
  for (std::uint32_t first = 0; first < instruction.outputs[0].dims.e4; first += step) {
    isa::Instruction piece = instruction;
    for (TensorView& view : piece.inputs) view = stack_slice(view, first, step);
    for (TensorView& view : piece.outputs) view = stack_slice(view, first, step);
    check(context_->driver().submit(piece));
  }
}

void DeviceCall::map(isa::Function function, std::initializer_list<TensorView> inputs,
                     const TensorView& output, const isa::Parameters& parameters) const {
  isa::Instruction whole{.function = function, .outputs = {output}, .parameters = parameters};
  std::ranges::copy(inputs, whole.inputs.begin());
  const isa::Dims limits = context_->driver().capabilities().limits();
  const isa::Dims dims = output.dims;
  if (dims.e3 <= limits.e3 && dims.e2 <= limits.e2 && dims.e1 <= limits.e1) return submit(whole);

  // A piece must be a tensor in its own right, and so contiguous. If E3 and E2 fit, any run of whole sticks
  // along E1 is. Otherwise only rows that are one stick wide, within one entry of E3, lie together.
  const bool planes_fit = dims.e3 <= limits.e3 && dims.e2 <= limits.e2;
  const isa::Dims step =
      planes_fit ? isa::Dims{1, dims.e3, dims.e2, limits.e1} : isa::Dims{1, 1, limits.e2, isa::kStickCells};
  const auto submit_at = [&](isa::Dims at) {
    const isa::Dims size{1, step.e3, std::min(step.e2, dims.e2 - at.e2), std::min(step.e1, dims.e1 - at.e1)};
    const auto cut = [&](const TensorView& view) {
      if (view.dims.e1 == 0) return view;
      if (view.dims != dims) return column_slice(view, at.e1, size.e1);  // BATCHNORM's rows.
      return TensorView{.dims = size, .data = view.data + view.offset(at.e4, at.e3, at.e2, at.e1)};
    };
    isa::Instruction piece = whole;
    std::ranges::transform(whole.inputs, piece.inputs.begin(), cut);
    piece.outputs[0] = cut(output);
    submit(piece);
  };
  for (std::uint32_t e4 = 0; e4 < dims.e4; ++e4) {
    for (std::uint32_t e1 = 0; e1 < dims.e1; e1 += step.e1) {
      for (std::uint32_t e3 = 0; e3 < dims.e3; e3 += step.e3) {
        for (std::uint32_t e2 = 0; e2 < dims.e2; e2 += step.e2) submit_at({e4, e3, e2, e1});
      }
    }
  }
}

void DeviceCall::matmul(
    const driver::MatmulCall& call,
    const std::function<isa::Instruction(const driver::MatmulCall&)>& instruction_for) const {
  const isa::QueryBlock& device = context_->driver().capabilities();
  const std::uint64_t rows = std::uint64_t{call.a.dims.e4} * call.a.dims.e2;
  const bool joinable =
      call.a.dims.e4 > 1 && call.b.dims.e4 == 1 && !call.transpose_a && rows <= device.limits().e2;
  could_join_stack_ |= joinable;
  if (joinable && strategy_.joins_stack) {
    driver::MatmulCall joined = call;
    for (TensorView* view : {&joined.a, &joined.output})
      *view = scratch({1, 1, static_cast<std::uint32_t>(rows), view->dims.e1}, view->type);
    copy_rows(call.a, joined.a);
    matmul(joined, instruction_for);
    return copy_rows(joined.output, call.output);
  }

  const std::uint32_t columns = call.output.dims.e1;
  std::uint32_t width = columns;
  if (!call.transpose_b) {
    const std::uint64_t stick_column_bytes =
        std::max(call.b.padded_sticks(), call.output.padded_sticks()) * isa::kStickBytes;
    const std::uint64_t fitting =
        std::max<std::uint64_t>(device.max_tensor_bytes / stick_column_bytes, 1) * isa::kStickCells;
    width = std::min<std::uint64_t>({columns, device.limits().e1, fitting});
  }
  const std::uint32_t stack = call.output.dims.e4;
  if (stack < strategy_.accelerators && !call.transpose_b) {
    const std::uint64_t share = isa::ceil_div(columns, isa::ceil_div(strategy_.accelerators, stack));
    width = std::min<std::uint64_t>(width, isa::round_up(share, isa::kStickCells));
  }
  const std::uint32_t step =
      width < columns ? 1
                      : std::min({stack_limit(device, call.a), stack_limit(device, call.b),
                                  stack_limit(device, call.output),
                                  static_cast<std::uint32_t>(isa::ceil_div(stack, strategy_.accelerators))});
  std::vector<isa::Instruction> side_by_side;
  for (std::uint32_t first = 0; first < stack; first += step) {
    for (std::uint32_t column = 0; column < columns; column += width) {
      driver::MatmulCall piece = call;
      for (TensorView* view : {&piece.a, &piece.b, &piece.c, &piece.output}) {
        *view = stack_slice(*view, first, step);
        if (width < columns && view != &piece.a) *view = column_slice(*view, column, width);
      }
      if (strategy_.accelerators > 1) {
        side_by_side.push_back(instruction_for(piece));
      } else {
        check(context_->driver().submit(instruction_for(piece)));
      }
    }
  }
  if (!side_by_side.empty()) check(context_->backend().execute_side_by_side(side_by_side));
}

void DeviceCall::matmul(const driver::MatmulCall& call) const { matmul(call, driver::matmul_instruction); }

}  // namespace nnpa::lowering
