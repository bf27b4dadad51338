// The options that several commands have in common.
#pragma once

#include <optional>
#include <set>

#include "nnpa/runtime/cli/command.hpp"
#include "nnpa/runtime/data/tables.hpp"
#include "nnpa/runtime/session/held_config_file.hpp"
#include "nnpa/traces/output_file.hpp"

namespace nnpa::cli {

/// The device, the placement, the quantization and the limits of a session.
class SessionArguments {
 public:
  /// Before declare().
  void set_default_placement(Placement placement) { options_.placement = placement; }
  void declare(OptionList& options);
  /// --mode, for the commands that leave it to the user.
  void declare_mode(OptionList& options);
  /// --mode, for those that need no values, so that one line of options serves them too.
  static void declare_timing_mode(OptionList& options);
  /// --set alone.
  void declare_settings(OptionList& options);

  /// Call once, before get(). Reads the quantization flags, whose meaning depends on the other options, and
  /// prints their warnings.
  void settle();
  void set_seed(std::uint64_t seed) { options_.seed = seed; }
  const SessionOptions& get() const { return options_; }

 private:
  SessionOptions options_;
  /// A command may open several sessions.
  std::unique_ptr<HeldConfigFile> piped_config_;
  /// As they were typed.
  std::vector<std::string> quantization_flags_;
};

struct GatheredInputs {
  Inputs tensors;
  /// The names of those that were made up.
  std::set<std::string> generated;
  /// The dimensions that got the size 1 for want of any other.
  std::vector<std::string> defaulted;
};

/// Where the inputs come from.
struct InputArguments {
  std::vector<std::string> files;
  std::string folder;
  GenerateOptions generate;
  CsvOptions csv;

  void declare(OptionList& options);
  /// Reads and converts those that are given, and prints the notes.
  Inputs read(const Model& model) const;
  Inputs read(const Model& model, Notes& notes) const;
  /// Reads, converts and generates, and prints the notes.
  GatheredInputs gather(const Model& model) const;
  GatheredInputs gather(const Model& model, Notes& notes) const;
};

/// Reads "1x128"; "scalar" has no dimensions.
Shape parse_shape(std::string_view word);

/// Opens a command's outputs before the work starts, so that a bad path costs no time.
class OutputPaths {
 public:
  /// Fails later claims on these files, which the command reads.
  explicit OutputPaths(std::vector<std::string> inputs) : taken_(std::move(inputs)) {}

  /// Fails if `path` is an input, or was claimed before.
  void claim(const std::string& path);
  /// Claims and opens; nothing for an empty path.
  std::optional<traces::OutputFile> open(const std::string& path);

  bool has_standard_output() const { return has_standard_output_; }

 private:
  std::vector<std::string> taken_;
  bool has_standard_output_ = false;
};

/// Writes and commits, if the file was asked for.
void complete(std::optional<traces::OutputFile>& file, std::string_view contents);

}  // namespace nnpa::cli
