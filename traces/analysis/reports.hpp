// What is made of an analysis: findings, a comparison, text, JSON, CSV and a page. `against`, if not null, is
// an earlier run to compare it with.
#pragma once

#include <string>

#include "nnpa/traces/analysis/analyzer.hpp"
#include "nnpa/traces/analysis/trace_analysis.hpp"
#include "nnpa/traces/output_file.hpp"

namespace nnpa::traces {

/// The version of the JSON and the CSV.
constexpr int kAnalysisSchema = 1;

/// The few largest, largest first.
std::vector<Finding> find_bottlenecks(const AnalysisData& analysis);
TraceComparison compare_analyses(const AnalysisData& before, const AnalysisData& after);

/// For a terminal. Each table has at most `top` rows.
std::string analysis_text(const AnalysisData& analysis, const AnalysisData* against = nullptr,
                          std::size_t top = 10);

// The caller commits the file.
void write_analysis_json(OutputFile& file, const AnalysisData& analysis,
                         const AnalysisData* against = nullptr);
void write_analysis_csv(OutputFile& file, const AnalysisData& analysis,
                        const AnalysisData* against = nullptr);
/// One self-contained page. Its timeline needs an analysis that was made with one.
void write_analysis_html(OutputFile& file, const AnalysisData& analysis,
                         const AnalysisData* against = nullptr);

}  // namespace nnpa::traces
