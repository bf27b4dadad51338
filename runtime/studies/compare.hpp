// What fp16 and s8 gain in time and cost in accuracy, against the fp32 host path.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "nnpa/runtime/session/session.hpp"

namespace nnpa {

/// Loaded one at a time, and more than once.
struct InputSets {
  std::size_t count = 1;
  std::function<Inputs(std::size_t)> load;
};

struct CompareOptions {
  /// The device, and the placement and the quantization of the fp16 and s8 paths.
  SessionOptions session = {.placement = Placement::device};
  /// Each row of a float output is then a decision: whether its score is at least this. Of two class
  /// probabilities the second is the score, and a row of other scores flips if any of them crosses.
  std::optional<double> threshold;
  /// Gets PATH/set_N/K_NAME.npy for each intermediate tensor.
  std::string dump_folder;
  /// Called with the share that is done. Throwing cancels.
  std::function<void(double)> progress;
  /// Whether to run each path under every value of `architecture.accumulation`. Sums in 16 bits are slow to
  /// simulate, so by default it is done only if the model and its inputs are small.
  std::optional<bool> error_range;
  /// The model whose fp32 outputs are the truth, if that is another: the float original of a quantized one.
  /// It takes the same inputs, and has each output under the same name or in the same place.
  std::optional<Model> reference;
};

/// A row whose decision differs from the reference's.
struct FlippedRow {
  /// Both count from zero.
  std::size_t set = 0, row = 0;
  /// The score that crossed.
  double reference = 0, value = 0;
};

/// Over all the input sets together.
struct OutputAccuracy {
  std::string name;
  /// Relative L2; for strings, the share that differ.
  double error = 0;
  double cosine = 1, max_absolute = 0;
  /// The rows, along the last axis, and those that have their largest value in the same place. Each integer
  /// is a row of its own, which agrees if it is equal.
  std::uint64_t rows = 0, rows_agreeing = 0;
  std::uint64_t decisions = 0, decisions_flipped = 0;
  /// If the error is infinite, why: the shapes differ, a NaN or an infinity does, or the reference is zero.
  std::string remark;
  /// The first kMostFlipsListed.
  std::vector<FlippedRow> flipped;
  /// Whether its shape differed from the reference's in any set.
  bool changes_shape = false;

  static constexpr std::size_t kMostFlipsListed = 1000;
};

/// A path's outputs on a device that adds up its products in one of the ways that the hardware might.
struct AccumulationAccuracy {
  /// A value of `architecture.accumulation`.
  std::string accumulation;
  /// As PathAccuracy::error().
  double error = 0;
  std::vector<OutputAccuracy> outputs;
};

/// A node, with those that were fused into it.
struct NodeAccuracy {
  std::string name, op, unit, precision;
  /// The relative L2 error of its result when its operands are exact, and in a real run.
  double introduced = 0, accumulated = 0;
  /// Of the reference's result. They are NaN if it holds no number.
  double least = 0, most = 0;
  /// Values clamped, and nonzero ones that its precision turns to zero.
  std::uint64_t saturated = 0, underflowed = 0;
  std::uint64_t range_violations = 0;
};

struct PathAccuracy {
  /// "fp32", "fp16", "s8" or "mix".
  std::string name;
  /// The last set's.
  Report report;
  /// The mean simulated latency.
  double seconds = 0;
  std::vector<OutputAccuracy> outputs;
  /// By introduced error, worst first.
  std::vector<NodeAccuracy> nodes;
  /// The range of the error, if it was measured: an entry for each way, the device's own among them.
  std::vector<AccumulationAccuracy> accumulations;
  /// The name of the model that ran, if the comparison has a reference model; and whether it is that one.
  std::string model;
  bool is_reference_model = false;

  /// The largest among the float outputs; among all, if none is a float.
  double error() const;
};

struct Comparison {
  static constexpr int kSchema = 1;

  std::size_t input_sets = 0;
  /// The reference first, then fp16 and, if the device can, s8. If a model that is quantized already is
  /// compared with a reference model, it is the s8 path, and the fp16 path is the reference model's.
  std::vector<PathAccuracy> paths;
  std::vector<std::string> notes;

  std::string to_json() const;
};

Comparison compare(const Model& model, const InputSets& sets, const CompareOptions& options);

struct Mix {
  /// Without figures by node.
  PathAccuracy accuracy;
  /// The text of a configuration file that gives it.
  std::string config_file;
};

/// Searches for a fast mix of s8, fp16 and fp32 by node whose error on `sets` is at most `max_error`. Finds
/// none if nothing that uses the accelerator stays within it. `comparison` is compare()'s for these
/// arguments.
std::optional<Mix> search_mix(const Model& model, const InputSets& sets, const CompareOptions& options,
                              const Comparison& comparison, double max_error);

}  // namespace nnpa
