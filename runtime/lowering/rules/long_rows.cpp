#include "nnpa/runtime/lowering/rules/long_rows.hpp"

#include "nnpa/runtime/lowering/parts.hpp"

namespace nnpa::lowering {
namespace {

using isa::Function;
using isa::TensorView;

// Turns the moments of each stretch of a row into those of the row, in the first entry.
void pool_moments(const DeviceCall& call, const TensorView& row, const TensorView& means,
                  const TensorView& variances) {
  const Stretches stretches(call.device(), row.dims.e1);
  const std::uint64_t cells = 2 * std::uint64_t{stretches.count};
  call.context().run_on_host(traces::HostActivity::compute, "pool moments",
                             {sim::HostKernel::gather, cells, cells * isa::kStickBytes},
                             {sim::writing(means), sim::writing(variances)});
  const auto average = [&](const auto& term) {
    double sum = 0;
    for (std::uint32_t i = 0; i < stretches.count; ++i) {
      sum += stretches.of(row, i).dims.e1 * term(value_at(call, stack_slice(means, i, 1), 0, 0),
                                                 value_at(call, stack_slice(variances, i, 1), 0, 0));
    }
    return sum / row.dims.e1;
  };
  if (!call.context().computes_values()) return;
  const double mean = average([](double own, double /*variance*/) { return own; });
  const double variance =
      average([&](double own, double own_variance) { return own_variance + (own - mean) * (own - mean); });
  *cell_at(means, 0, 0) = call.finite_cell(static_cast<float>(mean));
  *cell_at(variances, 0, 0) = call.finite_cell(static_cast<float>(variance));
}

}  // namespace

std::uint16_t* cell_at(const TensorView& view, std::uint64_t row, std::uint64_t column) {
  return reinterpret_cast<std::uint16_t*>(view.data + view.offset(0, 0, row, column));
}

double value_at(const DeviceCall& call, const TensorView& view, std::uint64_t row, std::uint64_t column) {
  return isa::decode_cell(call.context().cell_format(), *cell_at(view, row, column));
}

void reduce_rows(const DeviceCall& call, const TensorView& input, const TensorView& output,
                 isa::ReduceOp reduction) {
  const auto reduce = [&](const TensorView& x, const TensorView& y) {
    call.map_rows({Function::reduce, {x}, {y}, {.reduce_op = reduction}});
  };
  const Stretches stretches(call.device(), input.dims.e1);
  if (stretches.count == 1) return reduce(input, output);
  for (std::uint32_t entry = 0; entry < input.dims.e4; ++entry) {
    fold_terms(call, reduction == isa::ReduceOp::min ? Function::min : Function::max, stretches.count,
               stack_slice(output, entry, 1), [&](std::uint32_t i, const TensorView& target) {
                 reduce(stretches.of(stack_slice(input, entry, 1), i), target);
               });
  }
}

void normalize_rows(const DeviceCall& call, const TensorView& input, const TensorView& output,
                    const isa::Parameters& parameters) {
  const Stretches stretches(call.device(), input.dims.e1);
  const TensorView means = call.scratch({stretches.count == 1 ? input.dims.e4 : stretches.count, 1, 1, 1});
  const TensorView variances = call.scratch(means.dims);
  if (stretches.count == 1) {
    call.submit({Function::moments, {input}, {means, variances}});
    return call.submit({Function::layernorm, {input, means, variances}, {output}, parameters});
  }
  for (std::uint32_t entry = 0; entry < input.dims.e4; ++entry) {
    const TensorView x = stack_slice(input, entry, 1);
    for (std::uint32_t i = 0; i < stretches.count; ++i) {
      call.submit({Function::moments,
                   {stretches.of(x, i)},
                   {stack_slice(means, i, 1), stack_slice(variances, i, 1)}});
    }
    pool_moments(call, x, means, variances);
    for (std::uint32_t i = 0; i < stretches.count; ++i) {
      call.submit({Function::layernorm,
                   {stretches.of(x, i), stack_slice(means, 0, 1), stack_slice(variances, 0, 1)},
                   {stretches.of(stack_slice(output, entry, 1), i)},
                   parameters});
    }
  }
}

}  // namespace nnpa::lowering
