// Tables as a model's inputs, and its outputs as a table.
#pragma once

#include "nnpa/runtime/data/inputs.hpp"

namespace nnpa {

struct Column {
  std::string name;
  /// A vector, with an element for each row.
  Tensor values;
};

/// A column goes to the [N] or [N, 1] input that has its name, whatever the case. If one input is then left,
/// the other columns fill its rows in order. Fails unless that gives every input that `inputs` lacks.
void add_table(Inputs& inputs, const Model& model, const std::vector<Column>& table, Notes& notes);

struct CsvOptions {
  /// The one input that the table is to fill, if it is not to bind as in add_table.
  std::string input;
  /// A name that iconv knows; empty for UTF-8.
  std::string encoding;
  /// '.' or ','; zero to tell by the numbers.
  char decimal_mark = 0;
};

/// As add_table. An error names the line and the column.
void add_csv_file(Inputs& inputs, const Model& model, const std::string& path, const CsvOptions& options,
                  Notes& notes);

/// The text of a CSV file with a line of results for each row of `inputs`. An output whose first axis is not
/// those rows is left out, with a note.
std::string outputs_as_csv(const Model& model, const Inputs& inputs, const std::vector<Output>& outputs,
                           Notes& notes);

}  // namespace nnpa
