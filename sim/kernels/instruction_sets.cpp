// Overrides Highway's choice of target.
#include "nnpa/sim/kernels/instruction_sets.hpp"

#include <hwy/targets.h>

namespace nnpa::kernels {

void for_each_instruction_set(FunctionRef<void(const char*)> work) {
  struct Restore {
    ~Restore() { hwy::SetSupportedTargetsForTest(0); }
  } const restore;
  for (const std::int64_t target : hwy::SupportedAndGeneratedTargets()) {
    hwy::SetSupportedTargetsForTest(target);
    work(hwy::TargetName(target));
  }
}

}  // namespace nnpa::kernels
