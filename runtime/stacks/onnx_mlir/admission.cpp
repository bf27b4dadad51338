#include "nnpa/runtime/stacks/onnx_mlir/admission.hpp"

#include <map>
#include <set>

#include "nnpa/runtime/graph/messages.hpp"

namespace nnpa::stacks::onnx_mlir {
namespace {

// Those that its list of supported operators marks as unsupported and that it does not decompose either, and
// those that are newer than the list or no part of the standard.
constexpr std::string_view kNeverCompiled =
    "AffineGrid Bernoulli BitCast CausalConvWithState CenterCropPad Col2Im ConcatFromSequence CumProd "
    "DeformConv Det Expm1 EyeLike GeGLU GlobalLpPool Log1p LpPool MaxRoiPool MaxUnpool MelWeightMatrix "
    "Multinomial NegativeLogLikelihoodLoss Optional OptionalGetElement OptionalHasElement RandomUniform "
    "RandomUniformLike RoiAlign STFT SequenceErase SequenceMap SimplifiedLayerNormalization SplitToSequence "
    "StringNormalizer SwiGLU TensorScatter TfIdfVectorizer";
// All that it has of the domain ai.onnx.ml. A program can run the rest around the compiled part
// of a pipeline, so they get a warning and no refusal.
constexpr std::string_view kClassicalOperators = "Binarizer CategoryMapper Scaler";
// It has no code for these either. But an exporter can spell each of them with operators that it does have,
// so what they would cost then is worth knowing.
constexpr std::string_view kNeedsRespelling = "Attention ConvInteger QLinearConv";

bool is_listed(std::string_view list, const std::string& op) {
  return text(" ", list, " ").find(text(" ", op, " ")) != std::string::npos;
}

bool is_compiled(const Version& version, const Node& node) {
  if (is_listed(version.missing_operators, node.op)) return false;
  if (node.domain == "ai.onnx.ml") return is_listed(kClassicalOperators, node.op);
  return node.domain.empty() && !is_listed(kNeverCompiled, node.op);
}

std::string some_names(const Strings& names) {
  constexpr std::size_t kShown = 3;
  if (names.size() <= kShown) return joined(names);
  return text(joined({names.begin(), names.begin() + kShown}), " and ", names.size() - kShown, " more");
}

void check_operators(const Version& version, std::span<const Node* const> nodes, Strings& warnings) {
  std::map<std::string, Strings> refused, respelled;
  std::set<std::string> left_out;
  for (const Node* node : nodes) {
    if (is_compiled(version, *node)) {
      if (is_listed(kNeedsRespelling, node->op)) respelled[node->op].push_back("'" + node->name + "'");
    } else if (node->domain == "ai.onnx.ml") {
      left_out.insert(node->op);
    } else {
      refused[ops::qualified_name(*node)].push_back("'" + node->name + "'");
    }
  }
  std::string list;
  for (const auto& [op, names] : refused) list += text("\n  ", op, ": ", some_names(names));
  if (!list.empty())
    unsupported(version.name,
                " could not compile this model, since it has no code for these operators:", list);
  if (!left_out.empty()) {
    warnings.push_back(
        text(version.name, " has no code for ", joined({left_out.begin(), left_out.end()}),
             " of ai.onnx.ml, so it could not compile this file as it is; the time assumes that your "
             "program runs those nodes itself, as fast as nnpa-sim's own stack"));
  }
  for (const auto& [op, names] : respelled) {
    warnings.push_back(text(version.name, " has no code for ", op, " (", some_names(names),
                            "), so it would compile this model only once that is spelled with simpler "
                            "operators; the time is an estimate for such a model"));
  }
}

void check_quantization(const Target& target, SessionOptions& options, Strings& warnings) {
  if (!options.quantization) return;
  const std::string_view name = target.version.name;
  require(target.version.knows_z17, name, " has no dynamic quantization: it is older than the z17's int8");
  require(!options.quantization->per_channel_weights, name,
          " would stop: perChannelWeight is no value of its --nnpa-quant-dynamic");
  if (!options.quantization->symmetric_weights) {
    warnings.push_back(text("nothing is quantized: ", name, " turns quantization off for asymWeight"));
  } else if (!target.has_int8()) {
    warnings.push_back(text("nothing is quantized: the device has no int8, so ", name, " ignores the flag"));
  } else {
    return;
  }
  options.quantization.reset();
}

}  // namespace

Strings admit(const Target& target, std::span<const Node* const> nodes, SessionOptions& options) {
  Strings warnings;
  check_operators(target.version, nodes, warnings);
  check_quantization(target, options, warnings);
  return warnings;
}

}  // namespace nnpa::stacks::onnx_mlir
