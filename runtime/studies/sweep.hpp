// A study of one model over a cross product of settings, dimensions and options, in timing mode.
#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

#include "nnpa/runtime/data/inputs.hpp"

namespace nnpa {

struct SweepAxis {
  /// A device setting; a symbolic dimension, as NAME or dim.NAME; shape.INPUT; device; stack; placement;
  /// quantization; or quant-op-types.
  std::string key;
  std::vector<std::string> values;
};

/// Reads KEY=A,B,C. An item may be a range: FIRST:LAST, FIRST:LAST:STEP or FIRST:LAST:xFACTOR.
SweepAxis parse_sweep_axis(std::string_view argument);

/// What all points share, and what varies.
struct SweepSpec {
  SessionOptions session;
  Inputs inputs;
  GenerateOptions generate;
  std::vector<SweepAxis> axes;
};

struct SweepRow {
  std::size_t point = 0;
  /// One for each of Sweep::figure_names(); none if the point is invalid.
  std::vector<double> figures;
  /// Why the point is invalid.
  std::string reason;

  bool is_valid() const { return !figures.empty(); }
  double figure(std::string_view name) const;
};

/// Points are independent: any process may run any of them, in any order.
class Sweep {
 public:
  /// Fails on an unknown or repeated key. A bad value only makes its points invalid.
  Sweep(Model model, SweepSpec spec);

  static const std::vector<std::string>& figure_names();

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
    stack
  };

  Kind kind_of(const std::string& key, const std::vector<std::string>& settings) const;
  SweepSpec spec_of(std::size_t point) const;

  Model model_;
  SweepSpec spec_;
  std::vector<Kind> kinds_;
  std::size_t size_ = 1;
};

}  // namespace nnpa
