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

/// A session's state that a program both takes and gives.
struct CarriedState {
  std::shared_ptr<ops::State> state;
  ValueId input = kAbsent;
  /// Its place among the program's results.
  std::size_t result = 0;
};

/// How a program that is planned for more cached tokens than there are tells the real ones from the rest.
struct CachePadding {
  /// Run-time inputs, with an element for each row of the cache: which column of the model's left-padded
  /// masks goes with it, and what is added to its scores.
  ValueId mask_columns = kAbsent, penalty = kAbsent;
  /// A pass sets this if the padding can be barred. It stands for all that the program computes but its
  /// masks. Where two lengths give the same, the model does not take its positions from the length.
  std::optional<std::uint64_t> fingerprint;
};

struct PassOptions {
  std::optional<Quantization> quantization;
  /// These are for a Stack that rewrites a program for the device. Ours does the same wherever it will run.
  Placement placement{};
  isa::QueryBlock device;
  isa::CellFormat cell_format{};
  /// For each of the program's results, what the regions after this one need of it.
  std::span<const Need> results;
  std::span<const CarriedState> states;
  /// Null unless the caches are padded.
  CachePadding* padding = nullptr;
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
