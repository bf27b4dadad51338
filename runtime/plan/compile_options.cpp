#include "nnpa/runtime/plan/compile_options.hpp"

#include <algorithm>

#include "nnpa/runtime/graph/messages.hpp"
#include "nnpa/runtime/graph/option_text.hpp"

namespace nnpa::plan {
namespace {

/// The parts of all the lists. A flag without a value counts as one empty part.
Strings all_parts(const Strings& lists) {
  Strings parts;
  for (const std::string& list : lists) {
    const Strings more = list.empty() ? Strings{""} : split_list(list);
    parts.insert(parts.end(), more.begin(), more.end());
  }
  return parts;
}

Quantization as_onnx_mlir_reads(const Strings& schemes, const Strings& types) {
  const Strings known = {"symActivation", "asymActivation", "symWeight", "asymWeight"};
  const Strings words = all_parts(schemes);
  // A bare flag leaves every choice to the compiler, whatever else is given. Otherwise the last word wins.
  const bool automatic = std::ranges::count(words, "") != 0;
  Quantization result{.op_types = {"MatMul"}};
  for (const std::string& word : words) {
    if (!word.empty() && std::ranges::count(known, word) == 0)
      fail("onnx-mlir has no quantization option '", word, "'", suggestion(word, known));
    if (automatic) continue;
    (word.ends_with("Weight") ? result.symmetric_weights : result.symmetric_activations) =
        word.starts_with("sym");
  }
  if (types.empty()) return result;
  result.op_types.clear();
  for (const std::string& type : all_parts(types)) {
    const std::string name = spell_quantized_type(type);
    if (std::ranges::count(result.op_types, name) == 0) result.op_types.push_back(name);
  }
  return result;
}

std::string machine_of(const std::string& architecture) {
  if (architecture == "z16" || architecture == "arch14") return "z16";
  return architecture == "z17" || architecture == "arch15" ? "z17" : "";
}

}  // namespace

void CompileOptions::read(const Strings& words) {
  for (std::size_t i = 0; i < words.size(); ++i) {
    const std::string& word = words[i];
    if (!word.starts_with('-')) continue;
    const std::size_t start = word.starts_with("--") ? 2 : 1, end = word.find_first_of("= ");
    const std::string name = word.substr(start, end == std::string::npos ? end : end - start);
    const std::string value = end == std::string::npos ? "" : word.substr(end + 1);
    // An option that must have a value may take it from the next word.
    const auto required_value = [&] {
      if (end != std::string::npos) return word.substr(end + 1);
      require(i + 1 < words.size(), "'", word, "' needs a value");
      return words[++i];
    };
    if (name == "march") march = required_value();
    if (name == "mcpu") mcpu = required_value();
    if (name == "maccel") maccel = required_value();
    if (name == "shapeInformation") shape_information = required_value();
    if (name == "nnpa-quant-dynamic") quantization_schemes.push_back(value);
    if (name == "nnpa-quant-op-types") quantized_types.push_back(value);
  }
}

std::string CompileOptions::machine() const {
  const std::string named = machine_of(march);
  // Older command lines name the machine with -mcpu.
  return named.empty() && !march.starts_with('z') && !march.starts_with("arch") ? machine_of(mcpu) : named;
}

std::optional<Quantization> CompileOptions::quantization(StackKind stack) const {
  if (quantization_schemes.empty()) return std::nullopt;
  if (stack != StackKind::nnpa_sim) return as_onnx_mlir_reads(quantization_schemes, quantized_types);
  return parse_quantization(quantization_schemes.back(),
                            quantized_types.empty() ? "" : quantized_types.back());
}

Strings CompileOptions::quantization_warnings(StackKind stack) const {
  if (quantized_types.empty()) return {};
  if (quantization_schemes.empty())
    return {"--nnpa-quant-op-types quantizes nothing without --nnpa-quant-dynamic"};
  if (stack == StackKind::nnpa_sim) return {};
  Strings ignored = as_onnx_mlir_reads(quantization_schemes, quantized_types).op_types;
  const bool has_matmul = std::erase(ignored, "MatMul") != 0;
  if (has_matmul) std::erase(ignored, "Gemm");
  if (ignored.empty()) return {};
  return {text("onnx-mlir ignores '", joined(ignored, ","),
               "' in --nnpa-quant-op-types: it knows only MatMul, which covers Gemm",
               has_matmul ? "" : ", so nothing is quantized")};
}

}  // namespace nnpa::plan
