#include "nnpa/runtime/ops/nn/gate_activation.hpp"

#include <array>
#include <cctype>
#include <cmath>

namespace nnpa::ops {
namespace {

struct NamedActivation {
  std::string_view name;
  /// How many of alpha and beta it takes.
  int parameters;
  GateActivation defaults;
};

constexpr std::array<NamedActivation, 11> kGateActivations{{
    {"sigmoid", 0, {.vector = kernels::Unary::sigmoid}},
    {"tanh", 0, {.vector = kernels::Unary::tanh}},
    {"relu", 0, {[](float x, float, float) { return std::max(x, 0.0F); }}},
    {"softsign", 0, {[](float x, float, float) { return x / (1 + std::abs(x)); }}},
    {"softplus", 0, {[](float x, float, float) {
       return std::max(x, 0.0F) + std::log1p(std::exp(-std::abs(x)));
     }}},
    {"leakyrelu", 1, {.scalar = [](float x, float a, float) { return x < 0 ? a * x : x; }, .alpha = 0.01F}},
    {"thresholdedrelu", 1, {.scalar = [](float x, float a, float) { return x > a ? x : 0; }, .alpha = 1}},
    {"elu", 1, {.scalar = [](float x, float a, float) { return x < 0 ? a * std::expm1(x) : x; }, .alpha = 1}},
    {"affine", 2, {.scalar = [](float x, float a, float b) { return a * x + b; }, .alpha = 1}},
    {"scaledtanh",
     2,
     {.scalar = [](float x, float a, float b) { return a * std::tanh(b * x); }, .alpha = 1, .beta = 1}},
    {"hardsigmoid",
     2,
     {.scalar = [](float x, float a, float b) { return std::clamp(a * x + b, 0.0F, 1.0F); },
      .alpha = 0.2F,
      .beta = 0.5F}},
}};

const NamedActivation& find_activation(const std::string& name) {
  const auto same_letter = [](unsigned char given, char known) { return std::tolower(given) == known; };
  for (const NamedActivation& entry : kGateActivations)
    if (std::ranges::equal(name, entry.name, same_letter)) return entry;
  unsupported("the activation '", name, "' is not supported");
}

}  // namespace

void GateActivation::apply(const float* x, float* y, Index count) const {
  if (scalar == nullptr) {
    kernels::unary(vector, x, y, count);
    return;
  }
  for (Index i = 0; i < count; ++i) y[i] = scalar(x[i], alpha, beta);
}

std::vector<GateActivation> gate_activations(const Attributes& attributes, const Strings& defaults,
                                             Index directions) {
  Strings names = attributes.strings("activations");
  if (names.empty()) {
    for (Index direction = 0; direction < directions; ++direction)
      names.insert(names.end(), defaults.begin(), defaults.end());
  }
  require(std::ssize(names) >= directions * std::ssize(defaults), "activations needs ", defaults.size(),
          " names for each direction");

  // Each function takes the next alpha and beta only if it has a use for them.
  const Floats alphas = attributes.floats("activation_alpha"), betas = attributes.floats("activation_beta");
  auto alpha = alphas.begin(), beta = betas.begin();
  std::vector<GateActivation> activations;
  for (const std::string& name : names) {
    const NamedActivation& entry = find_activation(name);
    GateActivation& activation = activations.emplace_back(entry.defaults);
    if (entry.parameters >= 1 && alpha != alphas.end()) activation.alpha = *alpha++;
    if (entry.parameters >= 2 && beta != betas.end()) activation.beta = *beta++;
  }
  return activations;
}

}  // namespace nnpa::ops
