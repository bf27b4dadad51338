// One step in the optimisation of a program.
#pragma once

#include <functional>
#include <optional>
#include <span>
#include <string>

#include "nnpa/firmware/isa/device.hpp"
#include "nnpa/runtime/passes/fragile/need.hpp"
#include "nnpa/runtime/passes/program.hpp"

namespace nnpa::passes {

struct PassOptions {
  std::optional<Quantization> quantization;
  /// These are for a Stack that rewrites a program for the device. Ours does the same wherever it will run.
  Placement placement{};
  isa::QueryBlock device;
  isa::CellFormat cell_format{};
  /// For each of the program's results, what the regions after this one need of it.
  std::span<const Need> results;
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
