// Escaping for JSON, CSV, terminals and VCD.
#include "nnpa/traces/text.hpp"

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>

namespace nnpa::traces {
namespace {

unsigned byte_at(std::string_view text, std::size_t index) { return static_cast<unsigned char>(text[index]); }

/// The length of the well-formed UTF-8 character that starts `text`, or 0 (Unicode, table 3-7).
std::size_t character_length(std::string_view text) {
  const unsigned lead = byte_at(text, 0);
  if (lead < 0x80) return 1;
  if (lead < 0xC2 || lead > 0xF4) return 0;
  const std::size_t length = lead < 0xE0 ? 2 : lead < 0xF0 ? 3 : 4;
  if (text.size() < length) return 0;
  const unsigned lowest = lead == 0xE0 ? 0xA0 : lead == 0xF0 ? 0x90 : 0x80;
  const unsigned highest = lead == 0xED ? 0x9F : lead == 0xF4 ? 0x8F : 0xBF;
  if (byte_at(text, 1) < lowest || byte_at(text, 1) > highest) return 0;
  for (std::size_t i = 2; i < length; ++i) {
    if ((byte_at(text, i) & 0xC0) != 0x80) return 0;
  }
  return length;
}

void append_hex(std::string& out, std::string_view prefix, unsigned byte) {
  constexpr std::string_view kDigits = "0123456789abcdef";
  out += prefix;
  out += kDigits[byte >> 4];
  out += kDigits[byte & 15];
}

/// Spells out the bytes that are not UTF-8, and the control characters other than those in `kept`.
std::string spell_out(std::string_view text, std::string_view kept) {
  std::string out;
  while (!text.empty()) {
    const std::size_t length = character_length(text);
    const unsigned lead = byte_at(text, 0);
    const bool control =
        lead < 0x20 || lead == 0x7F || (length == 2 && lead == 0xC2 && byte_at(text, 1) < 0xA0);
    if (length == 0 || (control && kept.find(text.front()) == std::string_view::npos)) {
      append_hex(out, "\\x", lead);
      text.remove_prefix(1);
    } else {
      out += text.substr(0, length);
      text.remove_prefix(length);
    }
  }
  return out;
}

}  // namespace

void append_json_string(std::string& out, std::string_view text) {
  out += '"';
  while (!text.empty()) {
    const std::size_t length = character_length(text);
    const unsigned lead = byte_at(text, 0);
    if (length == 0) {
      append_hex(out, "\\\\x", lead);
    } else if (length > 1) {
      out += text.substr(0, length);
    } else if (lead < 0x20 || lead == '<') {
      append_hex(out, "\\u00", lead);
    } else {
      if (lead == '"' || lead == '\\') out += '\\';
      out += text.front();
    }
    text.remove_prefix(std::max<std::size_t>(length, 1));
  }
  out += '"';
}

std::string json_string(std::string_view text) {
  std::string out;
  append_json_string(out, text);
  return out;
}

std::string json_strings(const std::vector<std::string>& texts) {
  std::string out = "[";
  for (const std::string& text : texts) append_json_string(out.append(out.size() > 1 ? ", " : ""), text);
  return out + ']';
}

std::string json_number(double value) {
  if (!std::isfinite(value)) return "null";
  std::array<char, 32> digits{};
  // Counts stay integers for the scripts that read them.
  const bool whole = value == std::trunc(value) && std::abs(value) < 1e18;
  const auto result = whole ? std::to_chars(digits.begin(), digits.end(), static_cast<long long>(value))
                            : std::to_chars(digits.begin(), digits.end(), value);
  return {digits.begin(), result.ptr};
}

std::string csv_field(std::string_view text) {
  std::string field = spell_out(text, "\t\r\n");
  if (field.find_first_of("=+-@\t\r\n") == 0) field.insert(0, 1, '\'');
  if (field.find_first_of(",\"\r\n") == std::string::npos) return field;
  std::string quoted = "\"";
  for (const char c : field) quoted.append(c == '"' ? 2 : 1, c);
  return quoted + '"';
}

std::string printable(std::string_view text) { return spell_out(text, ""); }

void append_vcd_token(std::string& out, std::string_view text) {
  for (const char c : text) {
    const auto byte = static_cast<unsigned char>(c);
    if (byte > ' ' && byte < 0x7F && c != '\\' && c != '$') {
      out += c;
    } else {
      out += '\\';
      for (const int shift : {6, 3, 0}) out += static_cast<char>('0' + ((byte >> shift) & 7));
    }
  }
}

void decode_vcd_token(std::string_view token, std::string& out) {
  out.clear();
  for (std::size_t i = 0; i < token.size(); ++i) {
    unsigned char byte = token[i];
    if (byte == '\\' && i + 4 <= token.size()) {
      const char* digits = token.data() + i + 1;
      unsigned char coded = 0;
      const auto [end, error] = std::from_chars(digits, digits + 3, coded, 8);
      if (error == std::errc{} && end == digits + 3) {
        byte = coded;
        i += 3;
      }
    }
    out += static_cast<char>(byte);
  }
}

std::string format_time(double seconds) {
  if (seconds == 0) return "0";
  constexpr std::array<std::string_view, 5> kSuffixes{" s", " ms", " us", " ns", " ps"};
  std::size_t suffix = 0;
  for (; suffix + 1 < kSuffixes.size() && std::abs(seconds) < 0.9995; ++suffix) seconds *= 1000;
  const int decimals = std::abs(seconds) < 9.995 ? 2 : std::abs(seconds) < 99.95 ? 1 : 0;
  std::array<char, 320> digits{};
  const auto result =
      std::to_chars(digits.begin(), digits.end(), seconds, std::chars_format::fixed, decimals);
  return std::string(digits.begin(), result.ptr).append(kSuffixes[suffix]);
}

}  // namespace nnpa::traces
