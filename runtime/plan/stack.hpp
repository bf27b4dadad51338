// The software between a model and the device. One planner, executor and device serve every Stack.
#pragma once

#include <functional>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "nnpa/runtime/passes/pass.hpp"
#include "nnpa/runtime/plan/placement/placer.hpp"

namespace nnpa::plan {

struct Region;

struct Stack {
  std::string name;
  /// They run in this order on each region's program, once its shapes are known.
  std::vector<passes::Pass> passes;
  /// An operator that has no rule here stays on the host.
  lowering::Rules rules;
  Placer placer;
  std::shared_ptr<const lowering::HostCosts> host_costs;
  /// The compiler whose saved configuration files this Stack understands, though it rewrites models
  /// otherwise.
  const Stack* reads_files_of = nullptr;

  // The rest is for a Stack that imitates a compiler.

  /// They run before the passes, and end by giving each operation its CompiledNode. A configuration file's
  /// rules apply to what they leave. A Stack that has any also has its programs track symbolic dimensions.
  std::vector<passes::Pass> rewrites;
  /// Refuses a model or options that the compiler would, turns off what it would ignore, and returns
  /// warnings.
  std::function<Strings(std::span<const Node* const>, const isa::QueryBlock&, SessionOptions&)> admit;
  /// Fills in Step::chores once a region is scheduled, for work that depends on an operation's neighbours.
  std::function<void(Region&)> assign_chores;
  lowering::OverflowPolicy overflow;

  bool is_compiler() const { return !rewrites.empty(); }
};

}  // namespace nnpa::plan
