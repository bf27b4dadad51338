#include "nnpa/runtime/passes/passes.hpp"

namespace nnpa::passes {

void optimize(Program& program, const PassOptions& /*options*/) {
  for (const auto rule :
       {simplify_views, recognize_gelu, recognize_layer_norm, fuse_transposes, fuse_affine, fuse_clamp}) {
    program.rewrite(rule);
  }
}

}  // namespace nnpa::passes
