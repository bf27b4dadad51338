// A study of one model over a cross product of settings, dimensions and options, in timing mode.
#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

#include "nnpa/runtime/data/inputs.hpp"
#include "nnpa/runtime/studies/capacity.hpp"
#include "nnpa/runtime/studies/generate.hpp"

namespace nnpa {

struct SweepAxis {
  /// A device setting; a symbolic dimension, as NAME or dim.NAME; shape.INPUT; device; stack; placement;
  /// quantization; quant-op-types; batch; cores; arrival-rate; prompt-tokens; new-tokens; or p99.
  std::string key;
  std::vector<std::string> values;
};

/// Reads KEY=A,B,C. An item may be a range: FIRST:LAST, FIRST:LAST:STEP or FIRST:LAST:xFACTOR. Its
/// numbers may be sizes, as 256KiB is, or times, as 2ms is.
SweepAxis parse_sweep_axis(std::string_view argument);

/// What all points share, and what varies.
struct SweepSpec {
  /// The default for a load with an arrival rate, whose p99 needs far more than a closed loop does.
  static constexpr std::uint64_t kRandomRequests = 2000;

  SessionOptions session;
  Inputs inputs;
  GenerateOptions generate;
  std::vector<SweepAxis> axes;
  /// A point is one inference, unless one of these is set or an axis calls for it. It is then a load, whose
  /// number of requests may be zero for a default; a run of `generate`; or a capacity study. The seed, the
  /// sizes and the inputs above take the place of their own.
  std::optional<Load> load;
  std::optional<DecodingOptions> decoding;
  std::optional<CapacityOptions> capacity;
};

struct SweepRow {
  std::size_t point = 0;
  /// One for each of Sweep::figures(); none if the point is invalid. One that an older file lacks is NaN.
  std::vector<double> figures;
  /// Why the point is invalid.
  std::string reason;
  /// What to know about a valid point's figures, such as that its load is an overload.
  std::string warning;
  /// Its worker process ended, so the point may be valid after all. It is not stored.
  bool is_unfinished = false;

  bool is_valid() const { return !figures.empty(); }
  double figure(std::string_view name) const;
};

/// Points are independent: any process may run any of them, in any order.
class Sweep {
 public:
  /// Fails on an unknown or repeated key. A bad value only makes its points invalid.
  Sweep(Model model, SweepSpec spec);

  /// Those of every sweep.
  static const std::vector<std::string>& figure_names();
  /// The same, and after them those of `generate` or of a capacity study.
  const std::vector<std::string>& figures() const;
  bool can_vary(const std::string& key) const;

  const Model& model() const { return model_; }
  const SweepSpec& spec() const { return spec_; }
  /// Whether the axis changes the size of the work, and not how it is done.
  bool is_workload(std::size_t axis) const;

  std::size_t size() const { return size_; }
  /// One for each axis. The last axis varies fastest.
  std::vector<std::string> values(std::size_t point) const;
  SweepRow run(std::size_t point) const;

  /// Stands for all that the figures depend on, other than the axes' values and the weights' values.
  std::string fingerprint() const;

 private:
  enum class Kind : std::uint8_t {
    batch,
    setting,
    dimension,
    shape,
    device,
    placement,
    quantization,
    op_types,
    stack,
    cores,
    arrival_rate,
    prompt_tokens,
    new_tokens,
    p99,
  };

  void list_keys();
  Kind kind_of(const std::string& key) const;
  void choose_study();
  SweepSpec spec_of(std::size_t point) const;

  Model model_;
  SweepSpec spec_;
  /// What can vary. Where two have one name, the first counts.
  std::vector<std::pair<std::string, Kind>> keys_;
  std::vector<Kind> kinds_;
  std::size_t size_ = 1;
};

}  // namespace nnpa
