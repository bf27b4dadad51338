// zdnn_quantized_matmul_op. The device gives K * sum(qa * qb) + C and knows no zero point, so the host folds
// what it can into C beforehand, and corrects, rounds and clips the result afterwards.
#include <algorithm>
#include <array>
#include <atomic>
#include <cmath>
#include <numeric>
#include <optional>
#include <vector>

#include "descriptors.hpp"
#include "nnpa/driver/tiling.hpp"
#include "operation.hpp"
#include "temporary.hpp"
#include "ztensor.hpp"

namespace nnpa::zdnn {
namespace {

constexpr std::uint64_t kLanes = isa::kStickCells;

struct QuantizedOptions {
  std::int8_t clip_min, clip_max;
  bool disable_clipping, dequantize, pre_computed;
  void* work_area;
};

/// A real value is (q - zero) / reciprocal.
struct Scale {
  explicit Scale(const zdnn_ztensor& tensor) : reciprocal(tensor.rec_scale), zero(tensor.offset) {}

  float reciprocal, zero;
};

isa::MatmulOp mirrored(isa::MatmulOp op) {
  switch (op) {
    case isa::MatmulOp::greater: return isa::MatmulOp::less;
    case isa::MatmulOp::greater_equal: return isa::MatmulOp::less_equal;
    case isa::MatmulOp::less_equal: return isa::MatmulOp::greater_equal;
    case isa::MatmulOp::less: return isa::MatmulOp::greater;
    default: return op;
  }
}

const std::int8_t* bytes_at(const isa::TensorView& view, std::uint64_t stack, std::uint64_t row,
                            std::uint64_t column) {
  return reinterpret_cast<const std::int8_t*>(view.data + view.offset(stack, 0, row, column));
}

/// For each stack of a weights tensor, the sums of its columns, padded to whole sticks.
std::vector<float> column_sums(const isa::TensorView& b) {
  std::vector<float> sums(b.dims.e4 * b.tiles() * kLanes);
  for (std::uint64_t first = 0; first < sums.size(); first += kLanes) {
    const std::uint64_t column = first % (b.tiles() * kLanes);
    const std::int8_t* stick = bytes_at(b, first / (b.tiles() * kLanes), 0, column);
    std::array<std::int32_t, isa::kStickBytes> pairs{};
    for (std::uint64_t row = 0; row + 1 < b.dims.e2; row += 2, stick += isa::kStickBytes) {
      for (std::uint64_t i = 0; i < pairs.size(); ++i) pairs[i] += stick[i];
    }
    for (std::uint64_t lane = 0; lane < std::min(kLanes, b.dims.e1 - column); ++lane) {
      sums[first + lane] = pairs[2 * lane] + pairs[2 * lane + 1] + (b.dims.e2 % 2 != 0 ? stick[2 * lane] : 0);
    }
  }
  return sums;
}

class QuantizedMatmul {
 public:
  QuantizedMatmul(Library& library, const std::array<const zdnn_ztensor*, 4>& tensors, zdnn_matmul_ops op,
                  const QuantizedOptions& options)
      : library_(library),
        simulation_(library.simulation()),
        call_{operand_view(library, tensors[0], "a"), operand_view(library, tensors[1], "b"),
              operand_view(library, tensors[2], "c"), operand_view(library, tensors[3], "output"),
              to_code<isa::MatmulOp>(op)},
        a_(*tensors[0]),
        b_(*tensors[1]),
        c_(*tensors[2]),
        y_(*tensors[3]),
        options_(options) {}

  zdnn_status run() {
    check();
    if (!options_.pre_computed) fold_bias();
    driver::Quantization scales{a_.reciprocal, b_.reciprocal,     y_.reciprocal,
                                a_.zero,       options_.clip_min, options_.clip_max};
    if (!adds()) {
      // The bare sums are compared, so K must be exactly 1.
      scales.rec_scale_b = b_.reciprocal != 0 ? 1 : 0;
      scales.rec_scale_y = a_.reciprocal;
      if (comparison_gain() < 0) call_.op = mirrored(call_.op);
    }
    const zdnn_status status = status_of(simulation_.driver().quantized_matmul(call_, scales));
    return status == ZDNN_OK && adds() ? finish_output() : status;
  }

 private:
  bool adds() const { return call_.op == isa::MatmulOp::add; }
  bool quantizes_on_the_fly() const { return call_.a.type == isa::DataType::float16; }
  float k() const { return y_.reciprocal / (a_.reciprocal * b_.reciprocal); }
  float comparison_gain() const { return a_.reciprocal * b_.reciprocal / c_.reciprocal; }

  void check() const {
    require_second_format(library_);
    if (call_.b.type != isa::DataType::int8 || call_.b.layout != isa::Layout::weights) {
      fail(ZDNN_FUNC_RC_F001, "b must be QUANTIZED_WEIGHTS_INT8");
    }
    if (options_.pre_computed && b_.zero != 0)
      fail(ZDNN_INVALID_OFFSET, "a pre-computed bias needs b's offset to be zero");
    if (quantizes_on_the_fly()) {
      const std::uint16_t cell =
          finite_cell(library_, a_.reciprocal, "a's reciprocal scale", ZDNN_INVALID_SCALE);
      if (isa::decode_cell(simulation_.cell_format(), cell) == 0)
        fail(ZDNN_INVALID_SCALE, "a's reciprocal scale is zero");
      finite_cell(library_, a_.zero, "a's offset", ZDNN_INVALID_OFFSET);
      require_clip_range(options_.clip_min, options_.clip_max);
    }
    if (options_.pre_computed) return;
    if (call_.c.type != isa::DataType::int8)
      fail(ZDNN_INVALID_TYPE, "c must be QUANTIZED_INT8 unless it is pre-computed");
    if (call_.c.layout != isa::Layout::feature) fail(ZDNN_INVALID_FORMAT, "c must be ZDNN_FORMAT_4DFEATURE");
    const isa::Dims row{call_.b.dims.e4, 1, 1, call_.b.dims.e1};
    if (call_.c.dims != row || call_.b.dims.e3 != 1) {
      fail_fatally(ZDNN_INVALID_SHAPE, "b is " + to_string(call_.b.dims) + " and c is " +
                                           to_string(call_.c.dims) + "; they must be Sx1xNxP and Sx1x1xP");
    }
  }

  /// Za times the column sums of B: the part of every product that A's zero point causes.
  std::vector<float> zero_point_terms() const {
    const isa::TensorView& b = call_.b;
    if (a_.zero != 0)
      simulation_.charge_compute(
          "column sums", {sim::HostKernel::reduce, b.dims.elements(), b.dims.elements()}, {sim::reading(b)});
    if (a_.zero == 0 || !simulation_.computes_values())
      return std::vector<float>(b.dims.e4 * b.tiles() * kLanes);
    std::vector<float> terms = column_sums(b);
    for (float& term : terms) term *= a_.zero;
    return terms;
  }

  /// Replaces the int8 C with a 16-bit one.
  void fold_bias() {
    const isa::TensorView codes = call_.c;
    const std::uint64_t pitch = padded_width(codes.dims.e1);
    // The manual asks for a work area of C's size, which is too small for 16-bit cells beyond 64 columns.
    call_.c = {.dims = codes.dims, .data = static_cast<std::byte*>(options_.work_area)};
    if (options_.work_area == nullptr || call_.c.bytes() > codes.bytes())
      call_.c = own_bias_.emplace(simulation_, codes.dims).view();

    std::vector<float> bias =
        adds() && b_.zero != 0 ? std::vector<float>(codes.dims.e4 * pitch) : zero_point_terms();
    simulation_.charge_compute(
        "fold bias", {sim::HostKernel::dequantize, codes.dims.elements(), 3 * codes.dims.elements()},
        {sim::reading(codes), sim::writing(call_.c)});
    if (!simulation_.computes_values()) return;
    const float both_zeros = quantizes_on_the_fly() ? 0 : k() * call_.b.dims.e2 * a_.zero * b_.zero;
    for (std::uint64_t stack = 0; stack < codes.dims.e4; ++stack) {
      for (std::uint64_t column = 0; column < codes.dims.e1; ++column) {
        const float centred = *bytes_at(codes, stack, 0, column) - c_.zero;
        float& value = bias[stack * pitch + column];
        value = adds() ? y_.zero + y_.reciprocal / c_.reciprocal * centred + both_zeros - k() * value
                       : comparison_gain() * centred + value;
      }
    }
    if (reinterpret_cast<std::uintptr_t>(call_.c.data) % isa::kPageBytes != 0) {
      fail(ZDNN_MISALIGNED_TENSOR, "the work area is not aligned to 4096 bytes");
    }
    driver::tile(bias.data(), {.e4 = static_cast<std::int64_t>(pitch), .e1 = 1}, call_.c,
                 simulation_.cell_format(), driver::Overflow::to_ninf);
  }

  /// The sum of a row of A, in quantization steps.
  float row_sum(std::uint64_t stack, std::uint64_t row) const {
    const isa::TensorView& a = call_.a;
    float sum = 0;
    for (std::uint64_t column = 0; column < a.dims.e1; column += a.lanes()) {
      const std::int8_t* const codes = bytes_at(a, stack % a.dims.e4, row, column);
      const auto* const cells = reinterpret_cast<const std::uint16_t*>(codes);
      const std::uint64_t lanes = std::min(a.lanes(), a.dims.e1 - column);
      if (quantizes_on_the_fly()) {
        for (std::uint64_t i = 0; i < lanes; ++i)
          sum += isa::decode_cell(simulation_.cell_format(), cells[i]);
      } else {
        sum += std::accumulate(codes, codes + lanes, 0);
      }
    }
    return quantizes_on_the_fly() ? sum * a_.reciprocal : sum;
  }

  /// Takes one row of a page from the device's result to the caller's. The fixed length lets it vectorise.
  void finish_row(float* __restrict values, float row_term, const float* __restrict column_terms) const {
    // Adding and removing this rounds a small number to an integer, with ties to even.
    constexpr float kRounder = 0x1.8p23F;
    for (std::uint64_t i = 0; i < kLanes; ++i) values[i] -= row_term + column_terms[i];
    if (!options_.disable_clipping) {
      const float low = options_.clip_min;
      const float high = options_.clip_max;
      for (std::uint64_t i = 0; i < kLanes; ++i) {
        const float rounded = std::copysign((values[i] + kRounder) - kRounder, values[i]);
        values[i] = std::min(std::max(rounded, low), high);
      }
    }
    if (options_.dequantize) {
      const float zero = y_.zero, scale = 1 / y_.reciprocal;
      for (std::uint64_t i = 0; i < kLanes; ++i) values[i] = (values[i] - zero) * scale;
    }
  }

  /// Finishes one page's worth of rows. Returns whether every result fits a cell.
  bool finish_rows(std::uint64_t stack, std::uint64_t first_row, const float* column_terms) const {
    const isa::TensorView& y = call_.output;
    const auto rows = static_cast<std::uint32_t>(std::min(isa::kSticksPerPage, y.dims.e2 - first_row));
    std::array<float, isa::kSticksPerPage> row_terms{};
    for (std::uint32_t row = 0; row < rows && b_.zero != 0; ++row)
      row_terms[row] = k() * b_.zero * row_sum(stack, first_row + row);

    constexpr driver::Strides kStrides{.e2 = kLanes, .e1 = 1};
    std::array<float, isa::kSticksPerPage * kLanes> values{};
    std::uint64_t non_finite = 0;
    for (std::uint64_t column = 0; column < y.dims.e1; column += kLanes) {
      const isa::TensorView page{
          .dims = {1, 1, rows, static_cast<std::uint32_t>(std::min(kLanes, y.dims.e1 - column))},
          .data = y.data + y.offset(stack, 0, first_row, column)};
      driver::untile(page, values.data(), kStrides, simulation_.cell_format());
      for (std::uint32_t row = 0; row < rows; ++row)
        finish_row(&values[row * kLanes], row_terms[row], column_terms + column);
      non_finite +=
          driver::tile(values.data(), kStrides, page, simulation_.cell_format(), driver::Overflow::to_ninf)
              .non_finite;
    }
    return non_finite == 0;
  }

  zdnn_status finish_output() const {
    const bool corrects = b_.zero != 0;
    if (!corrects && options_.disable_clipping && !options_.dequantize) return ZDNN_OK;
    const isa::Dims& dims = call_.output.dims;
    const std::uint64_t pitch = padded_width(dims.e1);
    std::vector<float> column_terms =
        corrects ? zero_point_terms() : std::vector<float>(call_.b.dims.e4 * pitch);
    for (float& term : column_terms) term *= k();
    if (corrects)
      simulation_.charge_compute("row sums",
                                 {sim::HostKernel::reduce, call_.a.dims.elements(), call_.a.bytes()},
                                 {sim::reading(call_.a)});
    simulation_.charge_compute("requantize",
                               {sim::HostKernel::quantize, dims.elements(), 4 * dims.elements()},
                               {sim::reading(call_.output), sim::writing(call_.output)});
    if (!simulation_.computes_values()) return ZDNN_OK;

    const std::uint64_t strips = isa::ceil_div(dims.e2, isa::kSticksPerPage);
    std::atomic<bool> in_range = true;
    kernels::parallel_for(dims.e4 * strips, 2, [&](kernels::Index begin, kernels::Index end) {
      for (kernels::Index strip = begin; strip < end; ++strip) {
        const std::uint64_t stack = strip / strips;
        if (!finish_rows(stack, strip % strips * isa::kSticksPerPage,
                         &column_terms[stack % call_.b.dims.e4 * pitch]))
          in_range = false;
      }
    });
    return in_range ? ZDNN_OK : ZDNN_ELEMENT_RANGE_VIOLATION;
  }

  Library& library_;
  Simulation& simulation_;
  driver::MatmulCall call_;
  Scale a_, b_, c_, y_;
  QuantizedOptions options_;
  std::optional<Temporary> own_bias_;
};

}  // namespace
}  // namespace nnpa::zdnn

using namespace nnpa::zdnn;

zdnn_status zdnn_quantized_matmul_op(const zdnn_ztensor* a, const zdnn_ztensor* b, const zdnn_ztensor* c,
                                     zdnn_matmul_ops op, int8_t clip_min, int8_t clip_max,
                                     bool disable_clipping, bool dequantize, bool pre_computed,
                                     void* work_area, zdnn_ztensor* output) {
  return run_operation(__func__, output, [&](Library& library) {
    const QuantizedOptions options{clip_min, clip_max, disable_clipping, dequantize, pre_computed, work_area};
    const zdnn_status status = QuantizedMatmul(library, {a, b, c, output}, op, options).run();
    complete(library, *output);
    return status;
  });
}
