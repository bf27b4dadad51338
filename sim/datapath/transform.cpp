// TRANSFORM: between row-major fp32 and sticks.
#include <algorithm>
#include <cmath>
#include <cstring>

#include "nnpa/sim/datapath/functions.hpp"
#include "nnpa/sim/datapath/traversal.hpp"
#include "nnpa/sim/kernels/quantize.hpp"

namespace nnpa::datapath {
namespace {

/// Calls `move(address, offset, bytes)` for each piece of a run in a generic tensor; `offset` is the piece's
/// place among the run's values.
template <typename Move>
void for_each_generic_piece(const Block& generic, const Run& run, const Move& move) {
  constexpr Index kPiece = isa::kStickBytes / sizeof(float);
  for (Index i = 0; i < run.count; ++i) {
    const Row row = run.row_of(i);
    for (Index lane = 0; lane < run.lanes; lane += kPiece) {
      std::byte* address = generic.stick(row.e4, row.e3, row.e2, run.column_of(i) + lane);
      // The constant size lets the compiler copy whole pieces in line.
      if (lane + kPiece <= run.lanes) {
        move(address, i * run.pitch() + lane, isa::kStickBytes);
      } else {
        move(address, i * run.pitch() + lane, (run.lanes - lane) * sizeof(float));
      }
    }
  }
}

void read_generic(const Block& generic, const Run& run, float* values) {
  if (run.lanes < run.pitch()) std::fill_n(values, run.size(), 0.0F);
  for_each_generic_piece(generic, run, [&](const std::byte* address, Index offset, std::size_t bytes) {
    std::memcpy(values + offset, address, bytes);
  });
}

bool all_finite(const float* values, Index count) {
  return std::isfinite(kernels::sums(values, count).values);
}

bool transform_to_cells(const ComputeStep& step, const Run& run) {
  const isa::CellFormat format = step.extensions.cell_format;
  Encoding encoding{.conversion = true};
  if (step.instruction->parameters.saturate) {
    encoding.clamp = {-isa::largest_finite(format), isa::largest_finite(format)};
  }
  alignas(64) float values[kRunValues];
  read_generic(step.inputs[0], run, values);
  return Codec(format).encode(values, run.pitch(), run.in(step.outputs[0]), encoding);
}

bool transform_to_int8(const ComputeStep& step, const Run& run) {
  const Codec codec(step.extensions.cell_format);
  const isa::Parameters& parameters = step.instruction->parameters;
  alignas(64) float values[kRunValues];
  read_generic(step.inputs[0], run, values);
  const bool violation = !all_finite(values, run.size());
  kernels::affine(values, codec.value(parameters.rec_scale_a), codec.value(parameters.offset_a), {}, values,
                  run.size());
  for (Index i = 0; i < run.count; ++i) {
    const Range columns{run.column_of(i), run.lanes};
    auto* codes = reinterpret_cast<std::int8_t*>(down_rows(step.outputs[0], run.row_of(i), 1, columns).data);
    kernels::round_to_int8(values + i * run.pitch(), parameters.clip_min, parameters.clip_max, codes,
                           run.lanes);
    if (columns.end() == step.instruction->outputs[0].dims.e1) {
      std::fill_n(codes + run.lanes, isa::round_up(columns.end(), isa::kStickBytes) - columns.end(), 0);
    }
  }
  return violation;
}

bool transform_to_float32(const ComputeStep& step, const Run& run) {
  const isa::CellFormat format = step.extensions.cell_format;
  const Sticks sticks = run.in(step.inputs[0]);
  alignas(64) float values[kRunValues];
  run.decode(Codec(format), sticks, values);
  bool violation = false;
  if (!all_finite(values, run.size())) {
    // The codec makes every non-number the same NaN, those in the padding too. A conversion tells them apart.
    for (Index i = 0; i < run.count; ++i) {
      const auto* cells = reinterpret_cast<const std::uint16_t*>(sticks.data + i * sticks.stride);
      for (Index lane = 0; lane < run.lanes; ++lane) {
        values[i * run.pitch() + lane] = isa::decode_cell(format, cells[lane]);
        violation |= !isa::is_finite_cell(format, cells[lane]);
      }
    }
  }
  for_each_generic_piece(step.outputs[0], run, [&](std::byte* address, Index offset, std::size_t bytes) {
    std::memcpy(address, values + offset, bytes);
  });
  return violation;
}

}  // namespace

bool run_transform(const ComputeStep& step) {
  return any_run(step.outputs[0], [&](const Run& run) {
    switch (step.instruction->parameters.transform_op) {
      case isa::TransformOp::to_float16: return transform_to_cells(step, run);
      case isa::TransformOp::to_int8: return transform_to_int8(step, run);
      default: return transform_to_float32(step, run);
    }
  });
}

}  // namespace nnpa::datapath
