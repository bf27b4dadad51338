#include "nnpa/runtime/provider/provider_options.hpp"

#include <algorithm>
#include <charconv>
#include <filesystem>
#include <functional>
#include <regex>

#include "nnpa/runtime/graph/messages.hpp"
#include "nnpa/runtime/graph/option_text.hpp"
#include "nnpa/runtime/graph/shape_information.hpp"
#include "nnpa/runtime/session/config_file.hpp"
#include "nnpa/traces/formats/trace_file.hpp"

namespace nnpa::provider {
namespace {

using Words = std::vector<std::string>;

bool is_python_list(const std::string& value) {
  return (value.starts_with('[') && value.ends_with(']')) || (value.starts_with('(') && value.ends_with(')'));
}

/// The strings and numbers in what Python prints for a list or a dictionary. A class's name before one, as in
/// `PosixPath('a.vcd')`, is passed over.
Words python_items(const std::string& value) {
  static const std::regex item(R"re('([^']*)'|"([^"]*)"|[\w.]+\(|([\w.+-]+))re");
  Words items;
  for (std::sregex_iterator match(value.begin(), value.end(), item), end; match != end; ++match) {
    for (std::size_t group = 1; group < match->size(); ++group) {
      if ((*match)[group].matched) items.push_back((*match)[group]);
    }
  }
  return items;
}

Words parse_settings(const std::string& value) {
  if (is_python_list(value)) return python_items(value);
  if (!value.starts_with('{')) return split_list(value, ",;");
  const Words items = python_items(value);
  require(items.size() % 2 == 0, "'", value, "' is not a dictionary of settings");
  Words settings;
  for (std::size_t i = 0; i < items.size(); i += 2) {
    const std::string& setting = items[i + 1];
    settings.push_back(text(items[i], "=",
                            setting == "True"    ? "true"
                            : setting == "False" ? "false"
                                                 : setting));
  }
  return settings;
}

template <typename Integer>
Integer parse_count(const std::string& value) {
  Integer count = 0;
  const auto [end, error] = std::from_chars(value.data(), value.data() + value.size(), count);
  require(error == std::errc() && end == value.data() + value.size() && !value.starts_with('-'), "'", value,
          "' is not a whole number of zero or more");
  return count;
}

std::uint64_t parse_memory(const std::string& value) {
  const double bytes = parse_size(value).value_or(-1);
  require(bytes >= 0 && bytes < 0x1p63, "'", value, "' is not a size such as 512M or 4G");
  return static_cast<std::uint64_t>(bytes);
}

// The program may change its working folder before a run.
std::string fixed_path(const std::string& path) {
  return path == "-" ? path : std::filesystem::absolute(path).string();
}

class OptionReader {
 public:
  explicit OptionReader(SessionOptions defaults) : options_{std::move(defaults)} {}

  void read(const std::string& key, const std::string& value) {
    const auto take = takers_.find(key);
    if (take == takers_.end()) {
      Words keys;
      for (const auto& taker : takers_) keys.push_back(taker.first);
      fail("unknown provider option '", key, "'", suggestion(key, keys));
    }
    if (value.empty() || value == "None") return;
    try {
      take->second(value);
    } catch (const std::exception& error) {
      fail("the provider option '", key, "': ", error.what());
    }
  }

  ProviderOptions finish() && {
    if (quantize_flag_.empty() && !quantized_types_.empty())
      options_.warnings.emplace_back("the provider option 'quantize_ops' has no effect without 'quantize'");
    if (quantize_flag_.empty()) return std::move(options_);
    Words flags{quantize_flag_};
    if (!quantized_types_.empty()) flags.push_back("--nnpa-quant-op-types=" + quantized_types_);
    options_.warnings = at_place("the provider options 'quantize' and 'quantize_ops'",
                                 [&] { return apply_quantization_flags(session_, flags); });
    return std::move(options_);
  }

 private:
  using Value = const std::string&;

  void take_quantize(Value scheme) {
    const auto is_among = [&](const Words& words) { return std::ranges::count(words, scheme) != 0; };
    if (is_among({"False", "false", "0"})) return;
    quantize_flag_ = "--nnpa-quant-dynamic" + (is_among({"True", "true", "1"}) ? "" : "=" + scheme);
  }

  void take_traces(Value paths) {
    for (const std::string& path : is_python_list(paths) ? python_items(paths) : Words{paths})
      options_.traces.push_back(fixed_path(path));
  }

  ProviderOptions options_;
  SessionOptions& session_ = options_.session;
  std::string quantize_flag_, quantized_types_;
  const std::map<std::string, std::function<void(Value)>> takers_{
      {"device", [this](Value name) { session_.device = name, session_.device_is_chosen = true; }},
      {"settings", [this](Value list) { session_.settings = parse_settings(list); }},
      {"mode", [this](Value word) { session_.mode = parse_mode(word); }},
      {"placement", [this](Value word) { session_.placement = parse_placement(word); }},
      {"stack", [this](Value word) { session_.stack = parse_stack(word); }},
      {"shape_information",
       [this](Value sizes) { check_shape_information(session_.shape_information = sizes); }},
      {"quantize", [this](Value scheme) { take_quantize(scheme); }},
      {"quantize_ops",
       [this](Value list) {
         quantized_types_ = is_python_list(list) ? joined(python_items(list), ",") : list;
       }},
      {"config_file", [this](Value path) { session_.config_file = path; }},
      {"threads", [this](Value count) { session_.threads = parse_count<int>(count); }},
      {"max_memory", [this](Value size) { session_.max_memory = parse_memory(size); }},
      {"seed", [this](Value seed) { session_.seed = parse_count<std::uint64_t>(seed); }},
      {"trace", [this](Value paths) { take_traces(paths); }},
      {"trace_detail", [this](Value word) { options_.trace_detail = traces::parse_detail(word); }},
      {"report", [this](Value path) { options_.report = fixed_path(path); }},
  };
};

}  // namespace

ProviderOptions parse_provider_options(const std::map<std::string, std::string>& entries,
                                       SessionOptions defaults) {
  OptionReader reader(std::move(defaults));
  for (const auto& [key, value] : entries) reader.read(key, value);
  return std::move(reader).finish();
}

}  // namespace nnpa::provider
