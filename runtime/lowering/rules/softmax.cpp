// Softmax. A row that is longer than E1 may be is cut into stretches. Each gets a softmax of its own, which
// is then scaled by the stretch's share of the row's sum of exponentials.
#include "nnpa/runtime/lowering/rules/softmax.hpp"

#include <cmath>
#include <limits>

#include "nnpa/runtime/lowering/parts.hpp"
#include "nnpa/runtime/lowering/rules/long_rows.hpp"
#include "nnpa/runtime/lowering/rules/rules.hpp"

namespace nnpa::lowering {
namespace {

using isa::Function;
using isa::TensorView;

// The column of a row's greatest value, among `count` from the start of the stick at `first`.
std::uint32_t greatest_column(const TensorView& view, std::uint32_t row, std::uint32_t first,
                              std::uint32_t count) {
  const std::uint32_t end = std::min(first + count, view.dims.e1);
  std::uint32_t best = first;
  int best_rank = std::numeric_limits<int>::min();
  for (std::uint32_t start = first; start < end; start += isa::kStickCells) {
    const std::uint16_t* stick = cell_at(view, row, start);
    for (std::uint32_t lane = 0; lane < isa::kStickCells && start + lane < end; ++lane) {
      // Both formats are a sign and a magnitude, so cells can be ordered without decoding them.
      const int rank = stick[lane] < 0x8000 ? stick[lane] : 0x8000 - stick[lane];
      if (rank <= best_rank) continue;
      best_rank = rank;
      best = start + lane;
    }
  }
  return best;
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

// Turns each row's logarithms of its stretches' sums into those of their shares of the whole sum.
void normalize_logarithms(std::vector<double>& logarithms, std::size_t rows) {
  for (std::size_t row = 0; row < rows; ++row) {
    double greatest = logarithms[row];
    for (std::size_t at = row; at < logarithms.size(); at += rows)
      greatest = std::max(greatest, logarithms[at]);
    double sum = 0;
    for (std::size_t at = row; at < logarithms.size(); at += rows) sum += std::exp(logarithms[at] - greatest);
    for (std::size_t at = row; at < logarithms.size(); at += rows)
      logarithms[at] = logarithms[at] - greatest - std::log(sum);
  }
}

class Softmax {
 public:
  Softmax(Lowering& node, const Tiling& tiling)
      : logarithms_(node.op().is("LogSoftmax")),
        stretches_(node.driver().capabilities(), tiling.dims().e1),
        group_(stretches_.length) {
    // With fewer rows, reading the matrix of groups would cost more than it saves.
    constexpr std::int64_t kRowsWorthGrouping = 64;
    if (!is_split() || logarithms_ || tiling.e2.extent < kRowsWorthGrouping ||
        stretches_.length > node.limits().e2)
      return;
    group_ = isa::round_up(isa::ceil_div(stretches_.length, isa::kStickCells), isa::kStickCells);
    const Shape shape{stretches_.length, static_cast<std::int64_t>(isa::ceil_div(stretches_.length, group_))};
    const auto fill = [shape, group = group_](Tensor& matrix) {
      std::fill_n(matrix.data<float>(), matrix.size(), 0.0F);
      for (std::int64_t column = 0; column < shape[0]; ++column)
        matrix.data<float>()[column * shape[1] + column / group] = 1;
    };
    const Tensor matrix =
        Tensor::deferred({DType::float32, shape}, fill, Hash().add("softmax groups").add(shape).value());
    groups_ = node.weights(node.program().constant(matrix), tile_matrices(shape));
    zeros_ = node.filled(0, {1, 1, 1, groups_->spec().dims.e1});
  }

  bool is_split() const { return stretches_.count > 1; }

  void operator()(const DeviceCall& call, const TensorView& input, const TensorView& output) const {
    if (!is_split()) return apply(call, input, output);
    for (std::uint32_t entry = 0; entry < output.dims.e4; ++entry) {
      const TensorView x = stack_slice(input, entry, 1);
      const Temporary local(call, x.dims);
      std::vector<double> shares;
      for (std::uint32_t i = 0; i < stretches_.count; ++i) {
        apply(call, stretches_.of(x, i), stretches_.of(local.view(), i));
        append_log_sums(call, stretches_.of(x, i), stretches_.of(local.view(), i), shares);
      }
      if (call.context().computes_values()) normalize_logarithms(shares, x.dims.e2);
      for (std::uint32_t i = 0; i < stretches_.count; ++i) {
        const auto share = [&](std::uint64_t row) {
          const double logarithm = shares[std::uint64_t{i} * x.dims.e2 + row];
          return static_cast<float>(logarithms_ ? logarithm : std::exp(logarithm));
        };
        map_with_column(call, logarithms_ ? Function::add : Function::mul, stretches_.of(local.view(), i),
                        share, stretches_.of(stack_slice(output, entry, 1), i));
      }
    }
  }

 private:
  void apply(const DeviceCall& call, const TensorView& x, const TensorView& y) const {
    const auto activation = logarithms_ ? isa::SoftmaxActivation::log : isa::SoftmaxActivation::none;
    call.map_rows({Function::softmax, {x}, {y}, {.softmax_activation = activation}});
  }

  // The device does not give the sum of a row's exponentials, but any input x with its result y = exp(x) /
  // sum does, unless y has underflowed. So the host looks for a large one. With many rows, the device first
  // adds up the results in groups of columns, and the host searches only the heaviest group.
  void append_log_sums(const DeviceCall& call, const TensorView& x, const TensorView& y,
                       std::vector<double>& log_sums) const {
    std::optional<Temporary> masses;
    if (groups_) {
      // A matrix that is one stick wide loses its last rows without a copy.
      TensorView groups = call.weights(groups_);
      groups.dims.e2 = y.dims.e1;
      masses.emplace(call, isa::Dims{1, 1, y.dims.e2, groups.dims.e1});
      call.matmul({y, groups, call.weights(zeros_), masses->view()});
    }
    const std::uint64_t searched = std::min(group_, x.dims.e1) + (groups_ ? isa::kStickCells : 0);
    const std::uint64_t cells = x.dims.e2 * searched;
    call.context().run_on_host(traces::HostActivity::compute, "softmax sums",
                               {sim::HostKernel::reduce, cells, cells * isa::cell_bytes(x.type)},
                               {sim::reading(masses ? masses->view() : x)});
    for (std::uint32_t row = 0; call.context().computes_values() && row < x.dims.e2; ++row) {
      const std::uint32_t group = masses ? greatest_column(masses->view(), row, 0, isa::kStickCells) : 0;
      const std::uint32_t column = greatest_column(x, row, group * group_, group_);
      const double result = value_at(call, y, row, column);
      log_sums.push_back(value_at(call, x, row, column) - (logarithms_ ? result : std::log(result)));
    }
  }

  bool logarithms_;
  Stretches stretches_;
  /// The columns in a group. Without the matrix that sums them, a stretch is one group.
  std::uint32_t group_;
  WeightsHandle groups_, zeros_;
};

// Other axes have been moved to the end by then.
DeviceForm lower_softmax(Lowering& node) {
  const Tiling tiling = node.rows(0);
  const RowSoftmax softmax = row_softmax(node, tiling);
  return {.inputs = {tiling},
          .outputs = {tiling},
          .run = [run = softmax.run](DeviceCall& call) { run(call, call.in(0), call.out()); },
          .note = softmax.note};
}

}  // namespace

RowSoftmax row_softmax(Lowering& node, const Tiling& tiling) {
  const Softmax softmax(node, tiling);
  return {softmax, softmax.is_split() ? "in two passes, since its rows are over the device's limit" : ""};
}

void add_softmax_rules(Rules& rules) {
  rules.insert({{"Softmax", {lower_softmax}}, {"LogSoftmax", {lower_softmax}}});
}

}  // namespace nnpa::lowering
