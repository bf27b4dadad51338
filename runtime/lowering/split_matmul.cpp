// DeviceCall::matmul: a product of any size, as instructions that are within the device's limits.
#include "nnpa/runtime/lowering/parts.hpp"

namespace nnpa::lowering {
namespace {

using driver::MatmulCall;
using isa::TensorView;

// With no more rows than this, reading A again for each stick of B's columns costs less than copying B.
constexpr std::uint32_t kRowsCheapToReread = 128;

// Rows and columns of one matrix in a stack, wherever the tensor stores them.
Box matrix_box(std::int64_t row, std::uint32_t rows, std::int64_t column, std::uint32_t columns,
               bool transposed) {
  return transposed ? Box{0, 0, column, row, {1, 1, columns, rows}}
                    : Box{0, 0, row, column, {1, 1, rows, columns}};
}

std::uint32_t depth_of(const MatmulCall& product) {
  return product.transpose_a ? product.a.dims.e2 : product.a.dims.e1;
}

class MatmulSplitter {
 public:
  MatmulSplitter(const DeviceCall& call, const DeviceCall::MatmulInstruction& instruction_for,
                 std::span<const TensorView> stretches)
      : call_(call), device_(call.device()), instruction_for_(instruction_for), stretches_(stretches) {}

  /// How many of A's matrices can be joined into a tall one. It is one if none can.
  std::uint32_t joinable(const MatmulCall& product) const {
    const TensorView& a = product.a;
    if (product.b.dims.e4 != 1 || product.transpose_a) return 1;
    return even_step(a.dims.e4, std::max(most_rows(device_, a.dims.e1, a.type) / a.dims.e2, 1U));
  }

  void issue_joined(const MatmulCall& product) const {
    const std::uint32_t step = joinable(product);
    for (std::uint64_t first = 0; first < product.a.dims.e4; first += step) {
      const TensorView a = stack_slice(product.a, first, step);
      const TensorView output = stack_slice(product.output, first, step);
      const std::uint32_t rows = a.dims.e4 * a.dims.e2;
      const Temporary tall_a(call_, {1, 1, rows, a.dims.e1}, a.type);
      const Temporary tall_output(call_, {1, 1, rows, output.dims.e1}, output.type);
      MatmulCall joined = product;
      joined.a = tall_a.view();
      joined.output = tall_output.view();
      call_.copy_rows(a, joined.a);
      issue(joined);
      call_.copy_rows(joined.output, output);
    }
  }

  void issue(const MatmulCall& product) const {
    const std::uint32_t stack = product.output.dims.e4;
    const std::uint32_t matrices = product.b.dims.e4;
    if (matrices > 1 && stack > matrices) {
      // The rows of each matrix of A have been cut into several entries.
      const std::uint32_t entries = stack / matrices;
      for (std::uint32_t i = 0; i < matrices; ++i) {
        MatmulCall one = product;
        if (one.a.dims.e4 == stack) one.a = stack_slice(one.a, i * entries, entries);
        one.b = stack_slice(one.b, i, 1);
        one.c = stack_slice(one.c, i, 1);
        one.output = stack_slice(one.output, i * entries, entries);
        issue(one);
      }
    } else if (stretches_.empty() && slices_suffice(product)) {
      issue_slices(product);
    } else {
      for (std::uint32_t entry = 0; entry < stack; ++entry) {
        MatmulCall one = product;
        for (TensorView* view : {&one.a, &one.b, &one.c, &one.output}) *view = stack_slice(*view, entry, 1);
        issue_blocks(one);
      }
    }
  }

 private:
  bool slices_suffice(const MatmulCall& product) const {
    const auto slice_fits = [&](const TensorView& view) {
      return entry_fits(device_, product.transpose_b ? view : column_slice(view, 0, isa::kStickCells));
    };
    return entry_fits(device_, product.a) && slice_fits(product.b) && slice_fits(product.output);
  }

  // Slices of the stack and of the columns are contiguous and independent, so they need no copy and may run
  // side by side.
  void issue_slices(const MatmulCall& product) const {
    const std::uint32_t accelerators = call_.strategy().accelerators;
    const std::uint32_t columns = product.output.dims.e1;
    const std::uint32_t stack = product.output.dims.e4;
    std::uint32_t width = columns;
    if (!product.transpose_b) {
      width = std::min({columns, most_columns(device_, product.b), most_columns(device_, product.output)});
      if (stack < accelerators) {
        const std::uint64_t share = isa::ceil_div(columns, isa::ceil_div(accelerators, stack));
        width = std::min<std::uint64_t>(width, isa::round_up(share, isa::kStickCells));
      }
    }
    const std::uint32_t step =
        width < columns ? 1
                        : std::min({most_entries(device_, product.a), most_entries(device_, product.b),
                                    most_entries(device_, product.output),
                                    static_cast<std::uint32_t>(isa::ceil_div(stack, accelerators))});
    std::vector<isa::Instruction> side_by_side;
    for_each_box({stack, 1, 1, columns}, {step, 1, 1, width}, [&](const Box& box) {
      MatmulCall piece = product;
      for (TensorView* view : {&piece.a, &piece.b, &piece.c, &piece.output}) {
        *view = stack_slice(*view, box.e4, step);
        if (width < columns && view != &piece.a) *view = column_slice(*view, box.e1, width);
      }
      if (accelerators > 1) {
        side_by_side.push_back(instruction_for_(piece));
      } else {
        DeviceCall::check(call_.context().driver().submit(instruction_for_(piece)));
      }
    });
    if (!side_by_side.empty())
      DeviceCall::check(call_.context().backend().execute_side_by_side(side_by_side));
  }

  // How much of the inner dimension one instruction takes.
  std::uint32_t stretch_of(const MatmulCall& product) const {
    if (!stretches_.empty()) return stretches_[0].dims.e2;
    // The s8 unit's sums are exact only within one instruction.
    if (product.b.type != isa::DataType::float16) return depth_of(product);
    std::uint32_t most = std::min(device_.limits().e2, device_.limits().e1);
    // If A is over the limit only in bytes, its columns can be cut without a copy and its rows cannot.
    if (!product.transpose_a && product.a.dims.e2 <= device_.limits().e2)
      most = std::min(most, most_columns(device_, product.a));
    return even_step(depth_of(product), most, isa::kStickCells);
  }

  // The size of the blocks of one product's output.
  isa::Dims block_of(const MatmulCall& product, std::uint32_t stretch) const {
    const std::uint32_t tallest =
        product.transpose_a
            ? std::min(device_.limits().e2, most_columns(device_, {.dims = {1, 1, stretch, 1}}))
            : most_rows(device_, stretch, product.a.type);
    isa::Dims block = product.output.dims;
    block.e2 = even_step(block.e2, tallest, isa::kStickCells);
    if (product.transpose_b) {
      const std::uint32_t widest =
          std::min(most_rows(device_, stretch), most_columns(device_, {.dims = block}));
      block.e1 = even_step(block.e1, widest, isa::kStickCells);
    } else if (stretch < depth_of(product) && stretches_.empty() && block.e2 <= kRowsCheapToReread &&
               call_.strategy().accelerators == 1) {
      block.e1 = std::min<std::uint32_t>(block.e1, isa::kStickCells);
    }
    return block;
  }

  // One product, block by block of its output. Each block is the sum over stretches of the inner dimension.
  void issue_blocks(const MatmulCall& product) const {
    const std::uint32_t stretch = stretch_of(product);
    for_each_box(product.output.dims, block_of(product, stretch), [&](const Box& box) {
      const TensorView bias = column_slice(product.c, box.e1, box.size.e1);
      const Part output(call_, product.output, box);
      const std::uint32_t terms = isa::ceil_div(depth_of(product), stretch);
      fold_terms(
          call_, isa::Function::add, terms, output.view(), [&](std::uint32_t term, const TensorView& target) {
            const std::uint32_t first = term * stretch;
            const std::uint32_t length = std::min(stretch, depth_of(product) - first);
            const Part a(call_, product.a,
                         matrix_box(box.e2, box.size.e2, first, length, product.transpose_a));
            const Part b(
                call_, stretches_.empty() ? product.b : stretches_[term],
                matrix_box(stretches_.empty() ? first : 0, length, box.e1, box.size.e1, product.transpose_b));
            std::optional<Temporary> zeros;
            if (term > 0)
              call_.fill_rows(zeros.emplace(call_, bias.dims).view(), [](std::uint64_t) { return 0; });
            issue_slices({a.load(), b.load(), zeros ? zeros->view() : bias, target, product.op,
                          product.transpose_a, product.transpose_b});
          });
      output.store();
    });
  }

  const DeviceCall& call_;
  const isa::QueryBlock& device_;
  const DeviceCall::MatmulInstruction& instruction_for_;
  std::span<const TensorView> stretches_;
};

}  // namespace

void DeviceCall::matmul(const MatmulCall& call, const MatmulInstruction& instruction_for,
                        std::span<const TensorView> stretches_of_b) const {
  const MatmulSplitter splitter(*this, instruction_for, stretches_of_b);
  const bool joinable = splitter.joinable(call) > 1;
  could_join_stack_ |= joinable;
  if (joinable && strategy_.joins_stack) return splitter.issue_joined(call);
  splitter.issue(call);
}

void DeviceCall::matmul(const MatmulCall& call) const { matmul(call, driver::matmul_instruction); }

}  // namespace nnpa::lowering
