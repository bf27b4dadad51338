#include "nnpa/runtime/lowering/rules/long_rows.hpp"

#include <cmath>
#include <limits>

#include "nnpa/runtime/lowering/parts.hpp"

namespace nnpa::lowering {
namespace {

using isa::Function;
using isa::TensorView;

// The stretches into which the rows of a tensor are cut.
struct Stretches {
  std::uint32_t length, count;

  Stretches(const DeviceCall& call, const TensorView& view)
      : length(even_step(view.dims.e1, call.device().limits().e1, isa::kStickCells)),
        count(isa::ceil_div(view.dims.e1, length)) {}

  TensorView of(const TensorView& entry, std::uint32_t index) const {
    return column_slice(entry, index * length, length);
  }
};

std::uint16_t* cell_at(const TensorView& view, std::uint64_t row, std::uint64_t column) {
  return reinterpret_cast<std::uint16_t*>(view.data + view.offset(0, 0, row, column));
}

double value_at(const DeviceCall& call, const TensorView& view, std::uint64_t row, std::uint64_t column) {
  return isa::decode_cell(call.context().cell_format(), *cell_at(view, row, column));
}

// For each row, the column of its greatest value.
std::vector<std::uint32_t> greatest_columns(const TensorView& view) {
  // Both formats are a sign and a magnitude, so cells can be ordered without decoding them.
  const auto rank = [](std::uint16_t cell) { return cell < 0x8000 ? cell : 0x8000 - cell; };
  std::vector<std::uint32_t> columns(view.dims.e2);
  std::vector<int> ranks(view.dims.e2, std::numeric_limits<int>::min());
  for (std::uint32_t first = 0; first < view.dims.e1; first += isa::kStickCells) {
    const std::uint32_t lanes = std::min<std::uint32_t>(isa::kStickCells, view.dims.e1 - first);
    for (std::uint32_t row = 0; row < view.dims.e2; ++row) {
      const std::uint16_t* stick = cell_at(view, row, first);
      for (std::uint32_t lane = 0; lane < lanes; ++lane) {
        if (rank(stick[lane]) <= ranks[row]) continue;
        ranks[row] = rank(stick[lane]);
        columns[row] = first + lane;
      }
    }
  }
  return columns;
}

// For each stretch and then each row, the logarithm of the stretch's share in the row's sum of exponentials.
// The device does not give its sums, but any input x with its result y = exp(x) / sum does. The host takes
// the greatest, whose result cannot have underflowed.
std::vector<double> log_shares(const DeviceCall& call, const TensorView& input, const TensorView& results,
                               bool logarithms) {
  call.context().run_on_host(traces::HostActivity::compute, "softmax sums",
                             {sim::HostKernel::reduce, input.dims.elements(), used_bytes(input)});
  if (!call.context().computes_values()) return {};
  const Stretches stretches(call, input);
  const std::size_t rows = input.dims.e2;
  std::vector<double> shares;
  shares.reserve(stretches.count * rows);
  for (std::uint32_t i = 0; i < stretches.count; ++i) {
    const TensorView x = stretches.of(input, i);
    const std::vector<std::uint32_t> columns = greatest_columns(x);
    for (std::size_t row = 0; row < rows; ++row) {
      const double y = value_at(call, stretches.of(results, i), row, columns[row]);
      shares.push_back(value_at(call, x, row, columns[row]) - (logarithms ? y : std::log(y)));
    }
  }
  for (std::size_t row = 0; row < rows; ++row) {
    double greatest = shares[row];
    for (std::size_t at = row; at < shares.size(); at += rows) greatest = std::max(greatest, shares[at]);
    double sum = 0;
    for (std::size_t at = row; at < shares.size(); at += rows) sum += std::exp(shares[at] - greatest);
    for (std::size_t at = row; at < shares.size(); at += rows)
      shares[at] = shares[at] - greatest - std::log(sum);
  }
  return shares;
}

// Applies `function` to each row and a number of its own. The device cannot broadcast along a row, so the
// host repeats the numbers over a few sticks, which the columns then meet in turn.
void map_with_column(const DeviceCall& call, Function function, const TensorView& input,
                     const std::function<float(std::uint64_t)>& number, const TensorView& output) {
  constexpr std::uint64_t kSticksWorthAnInstruction = 4096;
  const std::uint32_t width = std::min<std::uint64_t>(
      input.dims.e1, isa::ceil_div(kSticksWorthAnInstruction, input.dims.e2) * isa::kStickCells);
  const Temporary numbers(call, {1, 1, input.dims.e2, width});
  call.fill_rows(numbers.view(), number);
  for (std::uint32_t first = 0; first < input.dims.e1; first += width) {
    const TensorView slice = column_slice(input, first, width);
    call.map(function, {slice, column_slice(numbers.view(), 0, slice.dims.e1)},
             column_slice(output, first, width));
  }
}

// Turns the moments of each stretch of a row into those of the row, in the first entry.
void pool_moments(const DeviceCall& call, const TensorView& row, const TensorView& means,
                  const TensorView& variances) {
  const Stretches stretches(call, row);
  const std::uint64_t cells = 2 * std::uint64_t{stretches.count};
  call.context().run_on_host(traces::HostActivity::compute, "pool moments",
                             {sim::HostKernel::gather, cells, cells * isa::kStickBytes});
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

void softmax_rows(const DeviceCall& call, const TensorView& input, const TensorView& output,
                  isa::SoftmaxActivation activation) {
  const auto softmax = [&](const TensorView& x, const TensorView& y) {
    call.map_rows({Function::softmax, {x}, {y}, {.softmax_activation = activation}});
  };
  const Stretches stretches(call, input);
  if (stretches.count == 1) return softmax(input, output);

  // Each stretch gets a softmax of its own, which is then scaled by the stretch's share of the whole.
  const bool logarithms = activation == isa::SoftmaxActivation::log;
  for (std::uint32_t entry = 0; entry < input.dims.e4; ++entry) {
    const TensorView x = stack_slice(input, entry, 1);
    const Temporary local(call, x.dims);
    for (std::uint32_t i = 0; i < stretches.count; ++i)
      softmax(stretches.of(x, i), stretches.of(local.view(), i));
    const std::vector<double> shares = log_shares(call, x, local.view(), logarithms);
    for (std::uint32_t i = 0; i < stretches.count; ++i) {
      const auto share = [&](std::uint64_t row) {
        const double logarithm = shares[std::uint64_t{i} * x.dims.e2 + row];
        return static_cast<float>(logarithms ? logarithm : std::exp(logarithm));
      };
      map_with_column(call, logarithms ? Function::add : Function::mul, stretches.of(local.view(), i), share,
                      stretches.of(stack_slice(output, entry, 1), i));
    }
  }
}

void reduce_rows(const DeviceCall& call, const TensorView& input, const TensorView& output,
                 isa::ReduceOp reduction) {
  const auto reduce = [&](const TensorView& x, const TensorView& y) {
    call.map_rows({Function::reduce, {x}, {y}, {.reduce_op = reduction}});
  };
  const Stretches stretches(call, input);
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
  const Stretches stretches(call, input);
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
