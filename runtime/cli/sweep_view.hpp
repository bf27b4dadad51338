// A sweep's rows as text for people.
#pragma once

#include <string>

#include "nnpa/runtime/studies/sweep.hpp"

namespace nnpa::cli {

/// `resumed` of the rows were in the CSV file already. Beside such a file, only the first rows are shown.
std::string view_sweep(const Sweep& sweep, const std::vector<SweepRow>& rows, std::size_t resumed,
                       bool has_file);

}  // namespace nnpa::cli
