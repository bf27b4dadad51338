#include "nnpa/runtime/cli/quantize_view.hpp"

#include "nnpa/runtime/cli/compare_view.hpp"
#include "nnpa/runtime/cli/table.hpp"
#include "nnpa/runtime/cli/value_summary.hpp"
#include "nnpa/traces/text.hpp"

namespace nnpa::cli {
namespace {

std::string view_samples(const QuantizeResult& result) {
  const std::string calibrated = count_of(result.calibration_samples, "sample");
  if (result.held_out_samples == 0) {
    return text("The errors are against fp32, on the ", calibrated,
                " used for calibration: too few to hold any out.\nOn other inputs they will be higher.\n");
  }
  return text("The errors are against fp32, on ", count_of(result.held_out_samples, "held-out sample"),
              ". On the ", calibrated, " used for calibration it is ", format_error(result.calibration_error),
              ".\n");
}

std::string describe(const ProductChoice& product) {
  if (!product.in_s8) return "left as it is: " + product.reason;
  return text("s8, ", product.per_channel ? "weights by channel" : "one scale for the weights",
              product.smoothed ? ", input smoothed" : "");
}

std::string view_products(const QuantizeResult& result) {
  // Those in s8 come first.
  std::map<std::pair<bool, std::string>, std::vector<std::string>> kinds;
  for (const ProductChoice& product : result.products)
    kinds[{!product.in_s8, describe(product)}].push_back(product.name);
  Table table("><<");
  table.add({"nodes", "", "the first"});
  for (const auto& [kind, names] : kinds) table.add({text(names.size()), kind.second, names[0]});
  return "\nProducts with constant weights\n" + table.render();
}

}  // namespace

std::string view_quantization(const QuantizeResult& result) {
  if (!result.quantized) return text("\nNo model was written: ", traces::printable(result.refusal), ".\n");
  const std::vector<PathAccuracy> paths{result.original, *result.quantized};
  return text(view_paths(paths, /*first_is_exact=*/false), "\n", view_samples(result), view_products(result),
              "\n");
}

}  // namespace nnpa::cli
