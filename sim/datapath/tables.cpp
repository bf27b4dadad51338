// Unary functions, each a table of its result for all 65,536 cells, built on first use.
#include <algorithm>
#include <array>

#include "nnpa/sim/datapath/functions.hpp"
#include "nnpa/sim/datapath/traversal.hpp"

namespace nnpa::datapath {
namespace {

constexpr Index kTableSize = 1 << 16;

// The entries come from the kernels' own functions, whose bits, unlike the C library's, are the same
// everywhere.
struct Table {
  std::array<std::uint16_t, kTableSize> results;

  Table(isa::CellFormat format, kernels::Unary op) {
    const Codec codec(format);
    for (Index first = 0; first < kTableSize; first += kCells) {
      float values[kCells];
      for (Index i = 0; i < kCells; ++i) values[i] = codec.value(static_cast<std::uint16_t>(first + i));
      kernels::unary(op, values, values, kCells);
      codec.encode(values, kCells, {reinterpret_cast<std::byte*>(&results[first]), 0, 1, kCells});
    }
  }
};

template <kernels::Unary kOp>
const Table& table_in(isa::CellFormat format) {
  if (format == isa::CellFormat::dlfloat16) {
    static const Table table(isa::CellFormat::dlfloat16, kOp);
    return table;
  }
  static const Table table(isa::CellFormat::binary16, kOp);
  return table;
}

const Table& table_of(isa::Function function, isa::CellFormat format) {
  switch (function) {
    case isa::Function::log: return table_in<kernels::Unary::log>(format);
    case isa::Function::exp: return table_in<kernels::Unary::exp>(format);
    case isa::Function::sqrt: return table_in<kernels::Unary::sqrt>(format);
    case isa::Function::tanh: return table_in<kernels::Unary::tanh>(format);
    case isa::Function::sigmoid: return table_in<kernels::Unary::sigmoid>(format);
    default: return table_in<kernels::Unary::gelu_tanh>(format);
  }
}

}  // namespace

bool run_table(const ComputeStep& step) {
  const isa::CellFormat format = step.extensions.cell_format;
  const std::uint16_t* results = table_of(step.instruction->function, format).results.data();
  return any_run(step.outputs[0], [&](const Run& run) {
    const Sticks from = run.in(step.inputs[0]);
    const Sticks to = run.in(step.outputs[0]);
    // Both formats put their non-numbers at the top of the magnitudes.
    std::int16_t largest = 0;
    for (Index i = 0; i < run.count; ++i) {
      const auto* x = reinterpret_cast<const std::uint16_t*>(from.data + i * from.stride);
      auto* y = reinterpret_cast<std::uint16_t*>(to.data + i * to.stride);
#pragma GCC unroll 4
      for (Index lane = 0; lane < run.lanes; ++lane) y[lane] = results[x[lane]];
      std::fill(y + run.lanes, y + kCells, 0);
      for (Index lane = 0; lane < kCells; ++lane)
        largest = std::max(largest, static_cast<std::int16_t>(y[lane] & 0x7FFF));
    }
    return !isa::is_finite_cell(format, largest);
  });
}

}  // namespace nnpa::datapath
