// One step in the optimisation of a program.
#pragma once

#include <functional>
#include <optional>
#include <string>

#include "nnpa/runtime/passes/program.hpp"

namespace nnpa::passes {

/// Placement is not among these: a program is rewritten in the same way wherever its operations will run.
struct PassOptions {
  std::optional<Quantization> quantization;
};

struct Pass {
  /// Names the pass in the log.
  std::string name;
  std::function<void(Program&, const PassOptions&)> run;
};

/// The pass that offers every operation to one rule of Program::rewrite.
inline Pass rewrite_pass(std::string name, ValueIds (*rule)(Program&, const Op&)) {
  return {std::move(name), [rule](Program& program, const PassOptions&) { program.rewrite(rule); }};
}

}  // namespace nnpa::passes
