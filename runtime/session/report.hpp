// Where an inference ran and what it cost. Times are seconds; simulated ones are for one warm inference.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "nnpa/runtime/graph/options.hpp"
#include "nnpa/runtime/graph/types.hpp"

namespace nnpa {

struct MacCounts {
  std::uint64_t fp16 = 0, s8 = 0, host = 0;

  std::uint64_t total() const { return fp16 + s8 + host; }
};

/// One node of the model. Those in a branch or a loop body appear if they ran, with sums over the trips.
struct NodeReport {
  std::string name, op;
  /// "nnpa", "host", or "folded": computed when the plan was made, or not needed. Of a composite, where its
  /// multiply-adds ran.
  std::string unit;
  /// "fp16" or "s8" on the device; on the host "fp32", "s8" or another element type.
  std::string precision;
  std::string reason;
  /// The node that does this one's work and carries its time, if any. It has the same unit and precision.
  std::string fused_into;
  /// With the layout conversions of its operands, which `layout_seconds` gives alone.
  double seconds = 0, layout_seconds = 0;
  MacCounts macs;
  /// Values that were clamped on their way to the device, and runs with a range violation. Our own stack then
  /// reruns the node on the host.
  std::uint64_t saturated = 0, range_violations = 0;
  /// The part of `seconds` in operators on the host. A composite on "nnpa" may have much of it.
  double host_seconds = 0;
  /// Of a node on "nnpa" that has such a part: why the largest piece of it is on the host.
  std::string host_reason;
  /// Its first output's, where a plan knows it.
  std::optional<Shape> shape;

  /// What the stack's rewrites made of the node, under the type and the name that its pins know it by.
  struct Operation {
    std::string op, name, unit, precision;
    /// Whether a compiler makes the name up, and so ends it with "_" and a number.
    bool renamed = false;
    /// Set if a pin chose its unit, or tried to.
    std::optional<bool> pinned_to_device;

    bool operator==(const Operation&) const = default;
  };
  /// None if the node is folded or fused into another.
  std::vector<Operation> operations;
};

/// What the accelerator did for one function, or in all.
struct Counters {
  struct Unit {
    std::string name;
    std::uint64_t micro_ops = 0, busy_cycles = 0;
    /// Waiting for operands, for a free buffer, and for memory.
    std::uint64_t operand_stall_cycles = 0, buffer_stall_cycles = 0, memory_stall_cycles = 0;
  };

  std::string function;
  std::uint64_t instructions = 0, cycles = 0, bytes_read = 0, bytes_written = 0;
  std::vector<Unit> units;
  /// What those loads and stores made DRAM read and write.
  std::uint64_t dram_bytes = 0;
};

/// How simulated cores that share the accelerator fared. Means and percentiles are over requests.
struct SharedUse {
  int cores = 1;
  std::uint64_t requests = 0;
  double arrival_rate = 0;
  double duration_s = 0, requests_per_s = 0;
  double mean_s = 0, p50_s = 0, p99_s = 0, max_s = 0;
  /// For an accelerator, and before that for a free core.
  double mean_waiting_s = 0, mean_queueing_s = 0;
  double utilisation = 0;
  /// The requests a second that these cores serve when they are never idle.
  double saturation_rate = 0;

  /// Of overload, and of too few requests for a p99. The report's warnings include them.
  std::vector<std::string> warnings() const;
};

struct Report {
  static constexpr int kSchema = 1;

  Mode mode = Mode::full;
  Placement placement = Placement::automatic;
  std::string device_name;
  /// Every setting, as key and TOML value.
  std::vector<std::pair<std::string, std::string>> device_settings;

  struct Simulated {
    double total_s = 0, device_s = 0, layout_s = 0, host_s = 0;
    /// One-time work on weights, outside total_s.
    double prepare_s = 0;
    /// What total_s would be for the first inference, which finds nothing in the cache.
    double cold_s = 0;
    /// What the core and the accelerators made DRAM read and write.
    std::uint64_t dram_bytes = 0;
  } simulated;

  MacCounts macs;
  std::uint64_t saturated = 0, range_violations = 0;
  /// The share of device time in instructions unlike any that were measured on hardware.
  double extrapolated_share = 0;
  /// From the counters, with costs that are all assumed.
  double energy_j = 0;
  Counters counters;
  std::vector<Counters> counters_by_function;
  /// Present if the run asked for it.
  std::optional<SharedUse> shared_use;
  /// In the model's order.
  std::vector<NodeReport> nodes;
  std::vector<std::pair<std::string, TensorType>> outputs;
  /// What the user should know about these figures.
  std::vector<std::string> warnings;

  /// Real time. A session fills in one run; a caller that loads and repeats fills in the rest.
  struct Wall {
    double load_s = 0;
    std::vector<double> run_s;
  } wall;

  /// Whose software the times are for.
  StackKind stack = StackKind::nnpa_sim;
  /// What Linux's `perf` would count on real hardware, by the name of its event.
  std::vector<std::pair<std::string, std::uint64_t>> perf_events;

  /// What a study adds to the report's JSON: for each further key, its value as JSON.
  using Sections = std::vector<std::pair<std::string, std::string>>;

  std::string to_json() const;
  std::string to_json(const Sections& sections) const;
};

}  // namespace nnpa
