// The Stack of our own runtime.
#include "nnpa/runtime/lowering/rules/rules.hpp"
#include "nnpa/runtime/passes/block_weights.hpp"
#include "nnpa/runtime/passes/caches/caches.hpp"
#include "nnpa/runtime/passes/fragile/fragile.hpp"
#include "nnpa/runtime/passes/int8/int8.hpp"
#include "nnpa/runtime/passes/masks/masks.hpp"
#include "nnpa/runtime/passes/passes.hpp"
#include "nnpa/runtime/plan/placement/min_cut_placer.hpp"
#include "nnpa/runtime/stacks/stacks.hpp"

namespace nnpa::stacks {
namespace {

using sim::HostKernel;

/// Host code that is vectorised, allocates nothing, and passes over each operand once.
class VectorisedHostCosts final : public lowering::HostCosts {
 public:
  // The memory traffic of the whole operation goes with its product, or else with its first kernel.
  std::vector<sim::HostWork> operation(const lowering::HostOperation& operation) const override {
    std::vector<sim::HostWork> work;
    for (const ops::Cost& cost : operation.costs) {
      if (cost.kernel != HostKernel::none && cost.items > 0)
        work.push_back({cost.kernel, static_cast<std::uint64_t>(cost.items)});
    }
    if (work.empty()) return work;

    const auto product = std::ranges::find_if(work, sim::is_matmul, &sim::HostWork::kernel);
    sim::HostWork& main = product != work.end() ? *product : work.front();
    std::uint64_t written = 0;
    for (const TensorType& output : operation.outputs) written += output.byte_size();
    main.bytes = written;
    // A slice or a look-up reads only what it picks.
    const bool picks = main.kernel == HostKernel::copy || main.kernel == HostKernel::gather;
    for (const ops::Operand& input : operation.inputs) {
      const std::uint64_t read =
          picks ? std::min<std::uint64_t>(input.type.byte_size(), written) : input.type.byte_size();
      main.bytes += read;
      if (input.is_constant && sim::is_matmul(main.kernel)) main.weight_bytes += read;
    }
    return work;
  }

  sim::HostWork conversion(lowering::Conversion conversion, const isa::TensorView& tiled) const override {
    const std::uint64_t cells = lowering::converted_cells(tiled);
    return {.kernel = conversion == lowering::Conversion::tile ? HostKernel::tile : HostKernel::untile,
            .items = cells,
            .bytes = tiled.dims.elements() * sizeof(float) + cells * isa::cell_bytes(tiled.type)};
  }
};

std::vector<passes::Pass> all_passes() {
  using namespace passes;
  return {
      rewrite_pass("simplify_views", simplify_views),
      {"fuse_quantized",
       [](Program& program, const PassOptions& options) { fuse_quantized(program, options.cell_format); }},
      rewrite_pass("recognize_gelu", recognize_gelu),
      rewrite_pass("recognize_layer_norm", recognize_layer_norm),
      rewrite_pass("fuse_transposes", fuse_transposes),
      {"append_to_caches", append_to_caches},
      {"bar_cache_padding", bar_cache_padding},
      {"fuse_masks", fuse_masks},
      {"protect_masks", protect_masks},
      {"protect_fragile_values", protect_fragile_values},
      rewrite_pass("fuse_affine", fuse_affine),
      rewrite_pass("fuse_clamp", fuse_clamp),
      {"quantize_dynamically",
       [](Program& program, const PassOptions& options) {
         quantize_dynamically(program, options.quantization);
       }},
      {"join_input_rescaling", [](Program& program, const PassOptions&) { join_input_rescaling(program); }},
      rewrite_pass("pass_on_channel_scales", pass_on_channel_scales),
      {"share_codes", share_codes},
      rewrite_pass("keep_blocks_packed", keep_blocks_packed),
  };
}

lowering::Rules all_rules() {
  using namespace lowering;
  Rules rules;
  for (const auto add :
       {add_view_rules, add_elementwise_rules, add_matmul_rules, add_convolution_rules, add_pooling_rules,
        add_row_rules, add_masked_softmax_rules, add_recurrent_rules, add_int8_rules, add_cache_rules}) {
    add(rules);
  }
  return rules;
}

}  // namespace

const plan::Stack& nnpa_sim() {
  static const plan::Stack stack{.name = "nnpa-sim",
                                 .passes = all_passes(),
                                 .rules = all_rules(),
                                 .placer = plan::place_by_min_cut,
                                 .host_costs = std::make_shared<VectorisedHostCosts>(),
                                 .reads_files_of = &onnx_mlir_today()};
  return stack;
}

}  // namespace nnpa::stacks
