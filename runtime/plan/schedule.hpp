// Placed operations as a list of steps, with the conversions between them and a place for every buffer.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "nnpa/runtime/plan/memory_plan.hpp"
#include "nnpa/runtime/plan/placement/placer.hpp"

namespace nnpa::plan {

/// Where a step finds a tensor.
struct Location {
  enum class Kind : std::uint8_t { none, buffer, input };

  Kind kind = Kind::none;
  /// Among the schedule's buffers, or the program's inputs.
  std::size_t index = 0;

  explicit operator bool() const { return kind != Kind::none; }
};

struct StepOperand {
  passes::ValueId value = passes::kAbsent;
  /// A device step also knows the host's copy, if there is one, in case it has to fall back.
  Location host, tiled;
  lowering::Tiling tiling;
  /// Where the host's copy lies in simulated memory, if that is not in the arena. See host_spaces.hpp.
  std::optional<std::uint64_t> host_space;
};

/// A piece of work for the core that has a name of its own in a trace.
struct Chore {
  std::string name;
  traces::HostActivity activity{};
  std::vector<sim::HostWork> work;
  /// Whether it is the one that reads the step's inputs and writes its outputs.
  bool has_operands = false;
};

struct Step {
  enum class Kind : std::uint8_t { host, device, tile, untile };

  Kind kind{};
  /// For a conversion, the operation that is charged for it.
  const PlacedOp* placed = nullptr;
  /// A conversion has one input.
  std::vector<StepOperand> inputs, outputs;
  /// Whether its values decide a shape or a branch, so that even timing mode has to compute them.
  bool essential = false;
  /// If the Stack gives these, they are all that the core is charged for, but for what a device form asks of
  /// it.
  std::optional<std::vector<Chore>> chores;

  // The kernel's arguments, made once and pointed at their buffers on each run.
  std::vector<Tensor> host_inputs, host_outputs;
  std::vector<isa::TensorView> tiled_inputs, tiled_outputs;
};

struct Schedule {
  /// By value, its copy on the host and the tiled one that its producer made, for a fallback to start from.
  std::vector<StepOperand> copies;
  std::vector<Step> steps;
  std::vector<Buffer> buffers;
  std::uint64_t arena_bytes = 0;
  /// For each value, the step that computes it, if one does.
  std::vector<std::optional<std::size_t>> producers;
  /// Where each of the program's results lies on the host. A constant or a state has no location.
  std::vector<Location> results;
  /// Whether timing mode computes each result.
  std::vector<bool> essential_results;
};

/// `placed` must outlive the schedule. `essential` says, by result, whether timing mode needs its elements.
/// With `falls_back`, what a fallback would start from is kept until the operation that may need it has run.
Schedule make_schedule(const passes::Program& program, const passes::ValueIds& inputs,
                       const std::vector<PlacedOp>& placed, const std::vector<bool>& essential,
                       bool falls_back);

}  // namespace nnpa::plan
