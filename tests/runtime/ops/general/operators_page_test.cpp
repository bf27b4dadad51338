// Keeps the tables of docs/operators.md equal to the registry. With NNPA_UPDATE_DOCS set, it rewrites them.
#include <gtest/gtest.h>

#include <cstdlib>
#include <fstream>
#include <sstream>

#include "nnpa/runtime/ops/operator.hpp"

namespace nnpa::ops {
namespace {

constexpr std::string_view kGeneratedMark =
    "<!-- The rest of this page is generated from the registry. -->\n";

std::string shape_deciders(const Operator& op) {
  if (op.evaluate) return "the data";
  std::string listed;
  for (const std::size_t input : op.value_inputs) listed += text(listed.empty() ? "input " : ", ", input);
  return listed;
}

std::string operator_tables() {
  std::map<std::string, std::string> rows_by_domain;
  for (const auto& [name, op] : Registry::instance().operators()) {
    const std::size_t colons = name.find("::");
    const bool standard = colons == std::string::npos;
    rows_by_domain[standard ? "ai.onnx" : name.substr(0, colons)] +=
        text("| ", name.substr(standard ? 0 : colons + 2), " | ", shape_deciders(op), " | ", op.note, " |\n");
  }
  // The runtime's own operators are no part of a model.
  rows_by_domain.erase("nnpa");
  std::string tables;
  for (const auto& [domain, rows] : rows_by_domain) {
    tables += text("\n### ", domain, " (", std::ranges::count(rows, '\n'),
                   ")\n\n| Operator | Plan depends on | Notes |\n|---|---|---|\n", rows);
  }
  return tables;
}

TEST(OperatorsPage, ListsTheRegistry) {
  std::ostringstream stored;
  stored << std::ifstream(OPERATORS_PAGE).rdbuf();
  const std::size_t mark = stored.str().find(kGeneratedMark);
  ASSERT_NE(mark, std::string::npos);
  const std::string current = stored.str().substr(0, mark + kGeneratedMark.size()) + operator_tables();
  if (std::getenv("NNPA_UPDATE_DOCS") != nullptr) {
    ASSERT_TRUE(std::ofstream(OPERATORS_PAGE) << current << std::flush);
  } else {
    EXPECT_TRUE(stored.str() == current)
        << "docs/operators.md is stale: run this test with NNPA_UPDATE_DOCS=1";
  }
}

}  // namespace
}  // namespace nnpa::ops
