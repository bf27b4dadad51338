// Keeps arbitrary bytes, such as a model's node names, plain text in each output format.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace nnpa::traces {

/// A JSON string, quotes included, that is also safe inside an HTML script element. A byte that is not
/// UTF-8 becomes the four characters \xNN.
void append_json_string(std::string& out, std::string_view text);
std::string json_string(std::string_view text);
/// A JSON array of such strings, on one line.
std::string json_strings(const std::vector<std::string>& texts);
/// The shortest JSON number that reads back as `value`, or null if it is not finite.
std::string json_number(double value);

/// An RFC 4180 field. Text that a spreadsheet would run as a formula gets a leading apostrophe.
std::string csv_field(std::string_view text);

/// One line that is safe on a terminal: control characters and bytes that are not UTF-8 become \xNN.
std::string printable(std::string_view text);

/// One VCD token: spaces, '$', '\' and all that is not printable ASCII become \ooo, which GTKWave decodes.
void append_vcd_token(std::string& out, std::string_view text);
void decode_vcd_token(std::string_view token, std::string& out);

/// Three significant digits and a unit, such as "1.25 ms".
std::string format_time(double seconds);

}  // namespace nnpa::traces
