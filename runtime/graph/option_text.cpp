#include "nnpa/runtime/graph/option_text.hpp"

#include <algorithm>
#include <cctype>
#include <charconv>
#include <cmath>

#include "nnpa/runtime/graph/messages.hpp"

namespace nnpa {
namespace {

using Words = std::vector<std::string>;

// In the order of the enumerations.
Words mode_words() { return {"full", "functional", "timing", "lockstep"}; }
Words placement_words() { return {"auto", "device", "host"}; }
Words stack_words() { return {"nnpa-sim", "onnx-mlir", "onnx-mlir-2023"}; }

std::size_t index_of_word(std::string_view word, const Words& words, std::string_view what) {
  const auto found = std::ranges::find(words, word);
  if (found == words.end()) fail("unknown ", what, " '", word, "'", suggestion(word, words));
  return found - words.begin();
}

}  // namespace

std::string to_text(Mode mode) { return mode_words().at(static_cast<std::size_t>(mode)); }
std::string to_text(Placement placement) { return placement_words().at(static_cast<std::size_t>(placement)); }
std::string to_text(StackKind stack) { return stack_words().at(static_cast<std::size_t>(stack)); }

std::string to_text(const Quantization& quantization) {
  return text(quantization.symmetric_activations ? "symActivation" : "asymActivation",
              quantization.symmetric_weights ? ",symWeight" : ",asymWeight",
              quantization.per_channel_weights ? ",perChannelWeight" : "");
}

StackKind parse_stack(std::string_view word) {
  return static_cast<StackKind>(index_of_word(word, stack_words(), "stack"));
}

Mode parse_mode(std::string_view word) {
  return static_cast<Mode>(index_of_word(word, mode_words(), "mode"));
}

Placement parse_placement(std::string_view word) {
  return static_cast<Placement>(index_of_word(word, placement_words(), "placement"));
}

Quantization parse_quantization(std::string_view scheme, std::string_view op_types) {
  Quantization result;
  const Words words = split_list(scheme);
  for (const std::string& word : words) {
    index_of_word(word, {"symActivation", "asymActivation", "symWeight", "asymWeight", "perChannelWeight"},
                  "quantization option");
  }
  const auto has = [&](const std::string& word) { return std::ranges::find(words, word) != words.end(); };
  const auto choose = [&](const std::string& symmetric, bool& choice) {
    const std::string asymmetric = "a" + symmetric;
    require(!has(symmetric) || !has(asymmetric), "choose either ", symmetric, " or ", asymmetric);
    if (has(symmetric) || has(asymmetric)) choice = has(symmetric);
  };
  choose("symActivation", result.symmetric_activations);
  choose("symWeight", result.symmetric_weights);
  result.per_channel_weights |= has("perChannelWeight");

  Words types = split_list(op_types);
  for (std::string& type : types) {
    type = spell_quantized_type(type);
    index_of_word(type, result.op_types, "operator to quantize");
  }
  if (!types.empty()) result.op_types = types;
  return result;
}

std::string spell_quantized_type(std::string_view type) {
  const auto lower = [](unsigned char letter) { return std::tolower(letter); };
  for (const std::string& known : Quantization().op_types) {
    if (std::ranges::equal(type, known, {}, lower, lower)) return known;
  }
  return std::string(type);
}

std::vector<std::string> split_list(std::string_view list, std::string_view separators) {
  Words parts;
  if (list.empty()) return parts;
  for (std::size_t begin = 0; begin <= list.size();) {
    const std::size_t end = std::min(list.find_first_of(separators, begin), list.size());
    std::string_view part = list.substr(begin, end - begin);
    while (part.starts_with(' ')) part.remove_prefix(1);
    while (part.ends_with(' ')) part.remove_suffix(1);
    parts.emplace_back(part);
    begin = end + 1;
  }
  return parts;
}

std::optional<double> parse_size(std::string_view word) {
  double value = 0;
  const auto [end, error] = std::from_chars(word.begin(), word.end(), value);
  std::string unit;
  for (const unsigned char letter : std::string_view(end, word.end())) {
    if (letter != ' ') unit += static_cast<char>(std::toupper(letter));
  }
  if (const std::size_t power = unit.empty() ? std::string::npos : std::string_view("KMGT").find(unit[0]);
      power != std::string::npos) {
    value = std::ldexp(value, 10 * (static_cast<int>(power) + 1));
    unit.erase(0, unit.find('I') == 1 ? 2 : 1);
  }
  if (error != std::errc() || !(unit.empty() || unit == "B") || !std::isfinite(value)) return std::nullopt;
  return value;
}

}  // namespace nnpa
