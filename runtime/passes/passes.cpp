#include "nnpa/runtime/passes/passes.hpp"

#include "nnpa/runtime/passes/int8/int8.hpp"

namespace nnpa::passes {

void optimize(Program& program, const PassOptions& options) {
  program.rewrite(simplify_views);
  fuse_quantized(program);
  for (const auto rule : {recognize_gelu, recognize_layer_norm, fuse_transposes, fuse_affine, fuse_clamp}) {
    program.rewrite(rule);
  }
  quantize_dynamically(program, options.quantization);
}

}  // namespace nnpa::passes
