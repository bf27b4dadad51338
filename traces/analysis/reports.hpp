// An analysis as text, JSON, CSV or a page. `against`, if not null, is an earlier run to compare it with.
#pragma once

#include <string>

#include "nnpa/traces/analysis/analysis.hpp"
#include "nnpa/traces/output_file.hpp"

namespace nnpa::traces {

/// The version of the JSON and the CSV.
constexpr int kAnalysisSchema = 1;

/// For a terminal. Each table has at most `top` rows.
std::string analysis_text(const Analysis& analysis, const Analysis* against = nullptr, std::size_t top = 10);

// The caller commits the file.
void write_analysis_json(OutputFile& file, const Analysis& analysis, const Analysis* against = nullptr);
void write_analysis_csv(OutputFile& file, const Analysis& analysis, const Analysis* against = nullptr);
/// One self-contained page. Its timeline needs an analysis that was made with one.
void write_analysis_html(OutputFile& file, const Analysis& analysis, const Analysis* against = nullptr);

}  // namespace nnpa::traces
