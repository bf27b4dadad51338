// The Stacks that imitate onnx-mlir. docs/onnx-mlir.md has their rules.
#include "nnpa/runtime/stacks/onnx_mlir/admission.hpp"
#include "nnpa/runtime/stacks/onnx_mlir/chores.hpp"
#include "nnpa/runtime/stacks/onnx_mlir/cpu_code.hpp"
#include "nnpa/runtime/stacks/onnx_mlir/forms.hpp"
#include "nnpa/runtime/stacks/onnx_mlir/placer.hpp"
#include "nnpa/runtime/stacks/onnx_mlir/rewrites.hpp"
#include "nnpa/runtime/stacks/stacks.hpp"

namespace nnpa::stacks {
namespace onnx_mlir {
namespace {

using passes::PassOptions;

// `version` is one of the two constants, and so outlives the Stack.
plan::Stack make_stack(const Version& version) {
  const auto rewrite = [&](std::string name, void (*run)(Program&, const Version&)) {
    return passes::Pass{std::move(name),
                        [&version, run](Program& program, const PassOptions&) { run(program, version); }};
  };
  const auto target = [&version](const PassOptions& options) {
    return Target{version, options.device, options.placement};
  };
  return {
      .name = std::string(version.name),
      .passes = {{"drop_idle_pins",
                  [=](Program& program, const PassOptions& options) {
                    drop_idle_pins(program, target(options));
                  }},
                 {"quantize",
                  [=](Program& program, const PassOptions& options) {
                    quantize(program, target(options), options.quantization);
                  }},
                 {"prepare_for_device",
                  [=](Program& program, const PassOptions& options) {
                    prepare_for_device(program, target(options));
                  }}},
      .rules = device_forms(version),
      .placer = [&version](
                    Program& program,
                    const plan::PlacementContext& context) { return place(program, context, version); },
      .host_costs = std::make_shared<GeneratedCode>(version),
      .rewrites = {rewrite("decompose", decompose),
                   rewrite("recompose", recompose),
                   rewrite("fold_into_products", fold_into_products),
                   {"name_operations",
                    [](Program& program, const PassOptions&) { name_operations(program); }}},
      .admit = [&version](std::span<const Node* const> nodes, const isa::QueryBlock& device,
                          SessionOptions& options) { return admit({version, device}, nodes, options); },
      .assign_chores = [&version](plan::Region& region) { assign_chores(region, version); },
      .overflow = {.saturation =
                       version.saturates ? driver::Overflow::saturate_all : driver::Overflow::to_ninf,
                   .falls_back = false},
  };
}

}  // namespace
}  // namespace onnx_mlir

const plan::Stack& onnx_mlir_today() {
  static const plan::Stack stack = onnx_mlir::make_stack(onnx_mlir::kToday);
  return stack;
}

const plan::Stack& onnx_mlir_2023() {
  static const plan::Stack stack = onnx_mlir::make_stack(onnx_mlir::k2023);
  return stack;
}

}  // namespace nnpa::stacks
