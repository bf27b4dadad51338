// Self-contained HTML pages: styles, scripts and data in one file, which asks the network for nothing.
#pragma once

#include <cstdint>
#include <functional>
#include <string_view>

#include "nnpa/traces/output_file.hpp"

namespace nnpa::traces {

enum class PageKind : std::uint8_t { analysis, sweep, capacity };

/// `write_data` writes the JSON value that the page's script shows; its strings must come from json_string.
void write_page(OutputFile& file, PageKind page, const std::function<void()>& write_data);

}  // namespace nnpa::traces
