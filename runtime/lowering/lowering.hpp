// Turns an operation into its device form. The rules are in rules/, one file for each family.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "nnpa/runtime/lowering/device_call.hpp"
#include "nnpa/runtime/passes/program.hpp"

namespace nnpa::lowering {

using passes::kAbsent;
using passes::Op;
using passes::Program;
using passes::ValueId;

/// Why an operation stays on the host. The planner prices each form by running it, so the limits that the
/// firmware checks need no second statement in the rules.
class NotLowered : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// Throws NotLowered unless the condition holds.
void need(bool holds, const char* reason);
/// Throws NotLowered if a dimension is too large even to be named, and so to be split.
void need_descriptor(const Tiling& tiling);

class Lowering;

struct Rule {
  /// Throws NotLowered.
  DeviceForm (*lower)(Lowering&) = nullptr;
  /// Whether the first operand may hold integer codes. Other rules are offered only fp32 operations.
  bool takes_codes = false;
};

/// By operator, without its domain. A view needs no rule.
using Rules = std::map<std::string, Rule, std::less<>>;

/// What a rule may ask about the operation that it lowers. It may also emit operations on constants, which
/// fold.
class Lowering {
 public:
  /// `tilings` has, for each value, the tiling in which its producer would leave it on the device.
  Lowering(Program& program, const Op& op, const Rules& rules, const driver::Driver& driver,
           const std::vector<std::optional<Tiling>>& tilings)
      : program_(&program), op_(&op), rules_(&rules), driver_(&driver), tilings_(&tilings) {}

  /// The operation's form. Throws NotLowered.
  DeviceForm lower();
  /// Lowers a stand-in for this operation, which is in no schedule. The caller's form runs the result as a
  /// part of itself, and takes over its weights.
  DeviceForm lower_instead(const Op& op);

  Program& program() const { return *program_; }
  const Op& op() const { return *op_; }
  const Attributes& attributes() const { return op_->attributes(); }
  bool has(std::size_t input) const { return op_->input(input) != kAbsent; }
  bool is_constant(std::size_t input) const { return program_->is_constant(op_->input(input)); }
  const Shape& shape(std::size_t input) const { return program_->shape(op_->input(input)); }
  const Shape& output_shape(std::size_t output = 0) const { return program_->shape(op_->outputs[output]); }
  bool uses_output(std::size_t output) const;

  const driver::Driver& driver() const { return *driver_; }
  isa::Dims limits() const { return driver().capabilities().limits(); }
  /// Whether the device has the z17's block format: transposes, leaky ReLU, int8.
  bool has_format_1() const { return driver().capabilities().formats.contains(1); }
  /// Throws NotLowered, naming the function, unless the device has it.
  void need_function(isa::Function function, const char* name) const;

  /// How the input's producer would leave it on the device, if it can run there.
  const std::optional<Tiling>& producer_tiling(std::size_t input) const;
  /// A tiling with the input's last axis as E1. It is the producer's, if that is one and is not mostly
  /// padding. If the rows are to grow to `length`, an entry has no more of them than will then fit the
  /// device.
  Tiling rows(std::size_t input, std::int64_t length = 0) const;
  /// How many rows of this length one entry of E4 may have.
  RowLimit max_rows(std::int64_t length) const;
  /// tile_rows, within the device's limits.
  Tiling fresh_rows(const Shape& shape) const;

  /// A constant, tiled once.
  WeightsHandle weights(ValueId constant, const Tiling& tiling, isa::Layout layout = isa::Layout::feature);
  /// A constant vector as one row.
  WeightsHandle row(ValueId constant);
  /// A constant with the same number in every cell.
  WeightsHandle filled(float value, isa::Dims dims);
  /// RELU's parameter for a ceiling, which may be infinite.
  std::uint16_t ceiling(float high) const;

 private:
  Program* program_;
  const Op* op_;
  const Rules* rules_;
  const driver::Driver* driver_;
  const std::vector<std::optional<Tiling>>* tilings_;
  std::vector<WeightsHandle> weights_;
};

}  // namespace nnpa::lowering
