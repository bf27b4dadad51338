// A run's outputs as a table.
#include <array>
#include <charconv>
#include <cmath>

#include "nnpa/runtime/data/tables.hpp"
#include "nnpa/runtime/graph/graph.hpp"
#include "nnpa/traces/text.hpp"

namespace nnpa {
namespace {

// A spreadsheet would rewrite 007, 1e5, 3-4 and a long account number, as it would run a formula.
std::string text_field(const std::string& word) {
  constexpr std::size_t kDigitsKept = 11;
  const bool looks_numeric = !word.empty() && std::isdigit(static_cast<unsigned char>(word[0])) != 0 &&
                             word.find_first_not_of("0123456789+-/:.,%eE") == std::string::npos;
  const bool survives = word.find_first_not_of("0123456789") == std::string::npos &&
                        word.size() <= kDigitsKept && (word.size() == 1 || !word.starts_with('0'));
  const std::string field = traces::csv_field(looks_numeric && !survives ? "'" + word : word);
  // The quotes keep an empty string from making a blank line, and spaces from being trimmed.
  return field.empty() || field.starts_with(' ') || field.ends_with(' ') ? text("\"", field, "\"") : field;
}

template <typename T>
std::string number_field(T number) {
  if constexpr (std::is_floating_point_v<T>) {
    if (std::isnan(number)) return "NaN";
  }
  std::array<char, 32> digits{};
  return {digits.data(), std::to_chars(digits.begin(), digits.end(), +number).ptr};
}

/// Gives an element of the tensor as a field.
std::function<std::string(std::int64_t)> fields_of(const Tensor& given) {
  if (given.dtype() == DType::string)
    return [words = given.strings()](std::int64_t i) { return text_field(words[i]); };
  const Tensor tensor = is_half(given.dtype()) ? convert_tensor(given, DType::float32) : given;
  return dispatch(tensor.dtype(), [&]<typename T>(T) -> std::function<std::string(std::int64_t)> {
    return [tensor](std::int64_t i) { return number_field(tensor.data<T>()[i]); };
  });
}

// An input whose first dimension is fixed may be a setting, and have nothing to do with the rows.
std::int64_t input_rows(const Model& model, const Inputs& inputs) {
  std::optional<std::int64_t> fixed;
  for (const ValueInfo& input : model.inputs()) {
    const auto given = inputs.find(input.name);
    if (given == inputs.end() || given->second.rank() == 0) continue;
    const std::int64_t rows = given->second.shape()[0];
    if (!input.shape || input.shape->empty() || input.shape->front().size < 0) return rows;
    if (!fixed) fixed = rows;
  }
  return fixed.value_or(1);
}

}  // namespace

std::string outputs_as_csv(const Model& model, const Inputs& inputs, const std::vector<Output>& outputs,
                           Notes& notes) {
  const std::int64_t rows = input_rows(model, inputs);
  std::string content;
  std::vector<std::pair<std::int64_t, std::function<std::string(std::int64_t)>>> kept;
  for (const Output& output : outputs) {
    const Tensor& tensor = output.tensor;
    if (tensor.size() == 0 || (rows != 1 && (tensor.rank() == 0 || tensor.shape()[0] != rows))) {
      notes.push_back(text("the output '", output.name, "' is left out of the table: it is ",
                           tensor.type().describe(), ", and the input has ", rows, " rows"));
      continue;
    }
    const std::int64_t width = tensor.size() / rows;
    for (std::int64_t i = 0; i < width; ++i) {
      const std::string key = i < std::ssize(output.map_keys) ? output.map_keys[i] : text(i);
      content +=
          text_field(width == 1 && output.map_keys.empty() ? output.name : text(output.name, "_", key)) + ',';
    }
    kept.emplace_back(width, fields_of(tensor));
  }
  require(!kept.empty(), "no output has a row for each of the input's ", rows, " rows");
  content.back() = '\n';
  for (std::int64_t row = 0; row < rows; ++row) {
    for (const auto& [width, field] : kept) {
      for (std::int64_t i = 0; i < width; ++i) content.append(field(row * width + i)).push_back(',');
    }
    content.back() = '\n';
  }
  // Without a byte order mark, Excel takes the file for a legacy encoding.
  const bool is_ascii = std::ranges::all_of(content, [](unsigned char c) { return c < 0x80; });
  return is_ascii ? content : "\xEF\xBB\xBF" + content;
}

}  // namespace nnpa
