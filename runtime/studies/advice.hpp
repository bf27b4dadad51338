// What to change so that onnx-mlir's code runs faster. Every time here was simulated.
#pragma once

#include <cstdint>
#include <functional>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "nnpa/runtime/session/session.hpp"

namespace nnpa {

/// In the order in which they are tried.
enum class ChangeKind : std::uint8_t {
  shapes,    ///< Fix symbolic dimensions at the sizes of the inputs.
  pins,      ///< Keep nodes on the CPU.
  quantize,  ///< Multiply in int8, which costs accuracy.
};

std::string to_text(ChangeKind kind);
/// Reads a list such as "shapes,pins", or "none".
std::set<ChangeKind> parse_change_kinds(std::string_view list);

struct AdviceOptions {
  /// What the user has now. The stack must be one of onnx-mlir's.
  SessionOptions session = {.stack = StackKind::onnx_mlir};
  std::set<ChangeKind> kinds = {ChangeKind::shapes, ChangeKind::pins, ChangeKind::quantize};
  /// The real time for the search. It may be passed by the few runs that confirm what was found.
  double time_limit_s = 10;
  /// What the flags call the file that holds Advice::config_file.
  std::string config_path = "pins.json";
  /// Called with the share of the time limit that is used. Throwing cancels.
  std::function<void(double)> progress;
};

struct Change {
  ChangeKind kind = ChangeKind::shapes;
  /// One line for people.
  std::string summary;
  /// The dimensions to fix, or the model's nodes to pin or to quantize.
  std::vector<std::string> names;
  /// The latency with this change and those before it, and what this one takes off.
  double total_s = 0, saving_s = 0;
};

struct Advice {
  /// The latency as it is, and with all the changes.
  double before_s = 0, total_s = 0;
  std::vector<Change> changes;
  /// They follow the user's own options, for onnx-mlir and for nnpa-sim alike.
  std::vector<std::string> flags;
  /// Pins each node as it runs after the changes. It takes the place of the user's file.
  std::string config_file;
  /// Whether `flags` name that file.
  bool needs_config_file = false;
  /// False if the time limit cut the search short.
  bool is_complete = true;
  std::vector<std::string> notes;

  std::string to_json() const;
};

/// Searches in timing mode, and logs nothing. Fails if the model cannot run with the options as they are.
Advice advise(const Model& model, const Inputs& inputs, AdviceOptions options = {});

}  // namespace nnpa
