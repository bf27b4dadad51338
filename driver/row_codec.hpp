// DLFloat16 conversion of short rows, in the best instruction set that the machine has.
#pragma once

#include <cstddef>
#include <cstdint>

namespace nnpa::driver {

/// Each converts `rows` rows of `lanes` elements, and says whether any cell is NINF. The decoder leaves the
/// values of such cells undefined.
bool encode_rows(const float* const* values, std::uint16_t* const* cells, std::size_t rows,
                 std::size_t lanes);
bool decode_rows(const std::uint16_t* const* cells, float* const* values, std::size_t rows,
                 std::size_t lanes);

}  // namespace nnpa::driver
