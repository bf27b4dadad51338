// What a sweep's rows say: where the accelerator starts to pay, and a page of plots.
#pragma once

#include <string>
#include <vector>

#include "nnpa/runtime/studies/sweep.hpp"
#include "nnpa/traces/output_file.hpp"

namespace nnpa {

/// A sentence for each line of points along the first dimension that varies, or else along the first other
/// axis. It says where on that line the run beats the host alone.
std::vector<std::string> describe_crossovers(const Sweep& sweep, const std::vector<SweepRow>& rows);

/// One self-contained page, with `warning` at its top unless that is empty. The caller commits the file.
void write_sweep_html(traces::OutputFile& file, const Sweep& sweep, const std::vector<SweepRow>& rows,
                      const std::string& warning);

}  // namespace nnpa
