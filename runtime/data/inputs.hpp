// Gathers a run's inputs: reads them, converts them, and generates those that are missing.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "nnpa/runtime/session/session.hpp"

namespace nnpa {

/// What the user should be told about their data.
using Notes = std::vector<std::string>;

/// Floats round to the nearest. Fails if an integer or a bool would change, or a finite value overflow.
Tensor convert_tensor(const Tensor& tensor, DType dtype);

/// Fails on a name that the model lacks, and suggests the nearest.
const ValueInfo& find_input(const Model& model, const std::string& name);

/// Converts to the input's element type, with a note. A vector is taken for an [N, 1] input. Fails on a
/// wrong name or shape, or one given before.
void add_input(Inputs& inputs, const Model& model, const std::string& name, const Tensor& tensor,
               Notes& notes);

/// NAME=FILE, or a FILE with no name.
struct InputArgument {
  std::string name, path;

  /// Whether the file is a .csv, .tsv or .txt one.
  bool is_table() const;
};
InputArgument parse_input_argument(const Model& model, const std::string& argument);

/// Reads NAME=FILE, or a FILE whose tensors bind by their names and, without names, by position. A table
/// binds as in add_csv_file.
void add_input_file(Inputs& inputs, const Model& model, const std::string& argument, Notes& notes);

/// Reads a folder of input_K.pb, input_K.npy or NAME.npy files.
void add_input_folder(Inputs& inputs, const Model& model, const std::string& folder, Notes& notes);

struct GenerateOptions {
  std::uint64_t seed = 0;
  /// Sizes of symbolic dimensions. Those of the given inputs count too; any other is 1.
  std::map<std::string, std::int64_t> dims;
  /// Whole shapes, by input.
  std::map<std::string, Shape> shapes;
  /// As in SessionOptions. The dimensions that it fixes get those sizes, and the given inputs must have them.
  std::string shape_information;
  /// The size of each generated input's first open dimension, whether it has a name or not.
  std::optional<std::int64_t> batch;
};

/// Adds each input that is missing and has no default, and returns their names. The data is valid for the
/// model (indices in range, masks of ones), the same on every machine, and not made until something reads it.
std::vector<std::string> generate_inputs(Inputs& inputs, const Model& model,
                                         const GenerateOptions& options = {});

/// The open dimensions to which generate_inputs would give the size 1, for want of any other.
std::vector<std::string> defaulted_dimensions(const Inputs& inputs, const Model& model,
                                              const GenerateOptions& options);
/// A run's error, which also names those dimensions if it is a node's complaint about its operands.
Error naming_defaults(const Error& error, const std::vector<std::string>& defaulted);

}  // namespace nnpa
