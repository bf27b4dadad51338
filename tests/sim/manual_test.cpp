// The reference in docs/device.md is made from the declarations. NNPA_UPDATE_DOCS=1 rewrites it.
#include <gtest/gtest.h>

#include <cstdlib>
#include <fstream>
#include <iterator>
#include <map>

#include "nnpa/sim/settings/config.hpp"
#include "nnpa/sim/settings/setting_text.hpp"
#include "nnpa/sim/settings/settings.hpp"

namespace nnpa::sim {
namespace {

struct Preset {
  Settings settings;
  std::vector<SettingField> fields = setting_fields(settings);

  /// The value and the first letter of its provenance.
  std::string cell(const std::string& key) const {
    if (!settings.provenance.contains(key)) return " |";
    return " " + value_text(find_field(fields, key)) + " " + settings.provenance.at(key)[0] + " |";
  }
};

std::string settings_reference() {
  const Preset z16{Config::load("z16").settings()};
  const Preset z17{Config::load("z17").settings()};
  std::string text = "\n| Key | Meaning | Range | z16 | z17 |\n|---|---|---|--:|--:|\n";
  std::map<std::string, std::string> function_rows;
  for (const SettingField& field : z17.fields) {
    const std::string meaning = "` | " + field.help + " | " + range_text(field) + " |";
    if (field.key.starts_with("function.")) {
      const std::string key = "function.NAME" + field.key.substr(field.key.rfind('.'));
      function_rows[key].assign("| `").append(key).append(meaning).append(" below | below |\n");
    } else {
      text.append("| `").append(field.key).append(meaning).append(z16.cell(field.key) + z17.cell(field.key) +
                                                                  "\n");
    }
  }
  for (const auto& row : function_rows) text += row.second;

  text +=
      "\n| NAME | Code | z16 start | Issue | Row | z17 start | Issue | Row "
      "|\n|---|--:|--:|--:|--:|--:|--:|--:|\n";
  for (const isa::FunctionInfo& info : isa::kFunctions) {
    if (info.function == isa::Function::query) continue;
    const std::string name(info.name);
    text += "| `" + name + "` | " + std::to_string(static_cast<int>(info.function)) + " |";
    for (const Preset* preset : {&z16, &z17}) {
      for (const char* cost : {".start_cycles", ".issue_cycles", ".row_cycles"}) {
        text +=
            info.generation <= preset->settings.generation ? preset->cell("function." + name + cost) : " |";
      }
    }
    text += "\n";
  }
  return text + "\n";
}

TEST(Manual, ListsEverySettingAsItIsDeclared) {
  std::ifstream file(NNPA_DEVICE_PAGE);
  std::string page(std::istreambuf_iterator<char>(file), {});
  const std::string opening = "<!-- settings -->\n";
  const std::size_t end = page.find("<!-- /settings -->");
  ASSERT_NE(end, std::string::npos);
  const std::size_t start = page.find(opening) + opening.size();
  if (std::getenv("NNPA_UPDATE_DOCS") != nullptr) {
    std::ofstream(NNPA_DEVICE_PAGE) << page.replace(start, end - start, settings_reference());
    GTEST_SKIP() << "rewrote " NNPA_DEVICE_PAGE;
  }
  EXPECT_EQ(page.substr(start, end - start), settings_reference()) << "run with NNPA_UPDATE_DOCS=1";
}

}  // namespace
}  // namespace nnpa::sim
