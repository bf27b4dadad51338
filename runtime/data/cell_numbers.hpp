// Numbers as spreadsheets write them.
#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

namespace nnpa {

/// Whether the cell is empty, or says that it has no value, as NA and #N/A do.
bool is_missing(std::string_view cell);

/// `decimal_mark` is '.' or ','. The other one, a space or an apostrophe may part the thousands. TRUE is 1,
/// FALSE is 0, and a missing value is NaN. A currency sign is dropped, and an accountant's brackets or
/// trailing minus make the number negative.
std::optional<double> cell_real(std::string_view cell, char decimal_mark);

/// Nothing for a fraction, and for a long number of which an exponent may have cost some digits.
std::optional<std::int64_t> cell_integer(std::string_view cell, char decimal_mark);

/// The cell's currency sign; empty if it has none.
std::string_view currency_of(std::string_view cell);

/// Whether it is a number with either decimal mark.
bool is_number(std::string_view cell);

}  // namespace nnpa
