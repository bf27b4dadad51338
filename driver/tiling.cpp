// Conversion between host arrays and the tiled layouts.
#include "nnpa/driver/tiling.hpp"

#include <algorithm>
#include <atomic>
#include <cmath>
#include <cstring>

#include "nnpa/driver/blocks.hpp"
#include "nnpa/driver/host_rows.hpp"
#include "nnpa/driver/row_codec.hpp"

namespace nnpa::driver {
namespace {

using isa::CellFormat;

std::array<std::uint16_t*, kBlockRows> cells_of(const Block& block) {
  std::array<std::uint16_t*, kBlockRows> cells;
  for (std::size_t row = 0; row < block.rows; ++row)
    cells[row] = reinterpret_cast<std::uint16_t*>(block.cells[row]);
  return cells;
}

std::uint16_t encode_counting(float value, CellFormat format, Overflow overflow, ConversionCounts& counts) {
  const std::uint16_t cell = isa::encode_cell(format, value);
  if (isa::is_finite_cell(format, cell)) return cell;
  if (overflow == Overflow::saturate_all ? !std::isnan(value)
                                         : overflow == Overflow::saturate && std::isfinite(value)) {
    ++counts.saturated;
    return isa::encode_cell(format, std::copysign(isa::largest_finite(format), value));
  }
  ++counts.non_finite;
  return cell;
}

void add_atomically(std::uint64_t& total, std::uint64_t part) {
  std::atomic_ref(total).fetch_add(part, std::memory_order_relaxed);
}

/// Writes two rows into one stick of the weights layout.
void interleave(const std::int8_t* even, const std::int8_t* odd, std::size_t lanes, std::int8_t* stick) {
  using Bytes = Register<std::int8_t>;
  std::size_t lane = 0;
  for (; lane + Bytes::kLanes <= lanes; lane += Bytes::kLanes) {
    const Bytes first = Bytes::load(even + lane);
    const Bytes second = Bytes::load(odd + lane);
    first.zip<0>(second).store(stick + 2 * lane);
    first.zip<1>(second).store(stick + 2 * lane + Bytes::kLanes);
  }
  for (; lane < lanes; ++lane) {
    stick[2 * lane] = even[lane];
    stick[2 * lane + 1] = odd[lane];
  }
}

void store_weights(const HostRows<const std::int8_t, isa::kStickBytes>& rows, const Block& block) {
  for (std::size_t row = 0; row < block.rows; ++row) {
    auto* const cells = reinterpret_cast<std::int8_t*>(block.cells[row]);
    if (row + 1 < block.rows && block.cells[row + 1] == block.cells[row] + 1) {
      interleave(rows[row], rows[row + 1], block.lanes, cells);
      ++row;
    } else {
      for (std::size_t lane = 0; lane < block.lanes; ++lane) cells[2 * lane] = rows[row][lane];
    }
  }
}

/// Copies the first `bytes` of each of `count` consecutive sticks; a zero `from_pitch` repeats one.
void copy_sticks(const std::byte* from, std::size_t from_pitch, std::byte* to, std::uint64_t count,
                 std::size_t bytes) {
  for (std::uint64_t i = 0; i < count; ++i, from += from_pitch, to += isa::kStickBytes) {
    if (bytes == isa::kStickBytes) {
      std::memcpy(to, from, isa::kStickBytes);  // A constant size compiles to a few moves.
    } else {
      std::memcpy(to, from, bytes);
    }
  }
}

}  // namespace

// The vector codec handles DLFloat16 numbers. The rare block with anything else is redone cell by cell.

ConversionCounts tile(const float* source, Strides strides, const isa::TensorView& target, CellFormat format,
                      Overflow overflow) {
  ConversionCounts total;
  for_each_block(target, strides, [&](const Block& block) {
    const HostRows<const float> values(source, block);
    const auto cells = cells_of(block);
    if (format == CellFormat::dlfloat16 && !encode_rows(values.data(), cells.data(), block.rows, block.lanes))
      return;
    ConversionCounts counts;
    for (std::size_t row = 0; row < block.rows; ++row) {
      for (std::size_t lane = 0; lane < block.lanes; ++lane) {
        cells[row][lane] = encode_counting(values[row][lane], format, overflow, counts);
      }
    }
    add_atomically(total.saturated, counts.saturated);
    add_atomically(total.non_finite, counts.non_finite);
  });
  return total;
}

ConversionCounts untile(const isa::TensorView& source, float* target, Strides strides, CellFormat format) {
  ConversionCounts total;
  for_each_block(source, strides, [&](const Block& block) {
    HostRows<float> values(target, block);
    const auto cells = cells_of(block);
    if (format != CellFormat::dlfloat16 ||
        decode_rows(cells.data(), values.data(), block.rows, block.lanes)) {
      std::uint64_t non_finite = 0;
      for (std::size_t row = 0; row < block.rows; ++row) {
        for (std::size_t lane = 0; lane < block.lanes; ++lane) {
          values[row][lane] = isa::decode_cell(format, cells[row][lane]);
          non_finite += isa::is_finite_cell(format, cells[row][lane]) ? 0 : 1;
        }
      }
      add_atomically(total.non_finite, non_finite);
    }
    values.flush();
  });
  return total;
}

void tile(const std::int8_t* source, Strides strides, const isa::TensorView& target) {
  for_each_block(target, strides, [&](const Block& block) {
    const HostRows<const std::int8_t, isa::kStickBytes> rows(source, block);
    if (target.layout == isa::Layout::weights) {
      store_weights(rows, block);
      return;
    }
    for (std::size_t row = 0; row < block.rows; ++row) std::memcpy(block.cells[row], rows[row], block.lanes);
  });
}

void untile(const isa::TensorView& source, std::int32_t* target, Strides strides) {
  for_each_block(source, strides, [&](const Block& block) {
    HostRows<std::int32_t> rows(target, block);
    for (std::size_t row = 0; row < block.rows; ++row) {
      std::memcpy(rows[row], block.cells[row], block.lanes * sizeof(std::int32_t));
    }
    rows.flush();
  });
}

void pad(const isa::TensorView& source, const isa::TensorView& target, std::uint32_t top, std::uint32_t left,
         std::uint16_t fill) {
  std::array<std::uint16_t, isa::kStickCells> border_cells;
  border_cells.fill(fill);
  const auto* const border = reinterpret_cast<const std::byte*>(border_cells.data());
  const isa::Dims& dims = target.dims;
  const std::uint64_t before = std::min(left, dims.e2);
  const std::uint64_t inside = std::min<std::uint64_t>(source.dims.e2, dims.e2 - before);

  const auto pad_lines = [&](std::uint64_t begin, std::uint64_t end) {
    for (std::uint64_t line = begin; line < end; ++line) {
      const std::uint64_t e3 = line % dims.e3;
      const std::uint64_t e1 = line / dims.e3 % target.tiles() * isa::kStickCells;
      const std::uint64_t e4 = line / dims.e3 / target.tiles();
      const std::size_t bytes = std::min(isa::kStickCells, dims.e1 - e1) * sizeof fill;
      std::byte* const to = target.data + target.offset(e4, e3, 0, e1);
      if (e3 < top || e3 - top >= source.dims.e3) {
        copy_sticks(border, 0, to, dims.e2, bytes);
        continue;
      }
      const std::byte* const from = source.data + source.offset(e4, e3 - top, 0, e1);
      copy_sticks(border, 0, to, before, bytes);
      copy_sticks(from, isa::kStickBytes, to + before * isa::kStickBytes, inside, bytes);
      copy_sticks(border, 0, to + (before + inside) * isa::kStickBytes, dims.e2 - before - inside, bytes);
    }
  };
  for_each_range(std::uint64_t{dims.e4} * target.tiles() * dims.e3, dims.elements(), pad_lines);
}

}  // namespace nnpa::driver
