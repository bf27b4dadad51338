// Runs a sweep's points in worker processes, since SystemC runs one model at a time in a process.
#pragma once

#include <functional>
#include <span>
#include <string>
#include <vector>

#include "nnpa/runtime/studies/sweep.hpp"

namespace nnpa {

/// Forks `workers` processes (zero: one for each core), which share the model that is already loaded.
/// `on_row` runs in this process as each point finishes; throwing cancels the rest. A point that takes its
/// worker down gets an unfinished row.
void run_in_workers(const Sweep& sweep, std::span<const std::size_t> points, int workers,
                    const std::function<void(SweepRow)>& on_row);

struct SweepRun {
  /// Rows are appended here, and points that it already has are not run again. May be empty.
  std::string csv;
  int workers = 0;
  /// Takes every `shards`-th point, from point `shard`.
  std::size_t shard = 0, shards = 1;
  /// Called before the first point and after each one.
  std::function<void(std::size_t done, std::size_t total)> progress;
  /// Called before the first point if the file's rows are not what this version and device would give.
  std::function<void(const std::string& message)> warn;
};

/// Returns the shard's rows, earlier ones included, in order of point.
std::vector<SweepRow> run_sweep(const Sweep& sweep, const SweepRun& run = {});

}  // namespace nnpa
