// Turns a point of a sweep into the options of a run.
#include "nnpa/runtime/studies/sweep.hpp"

#include <algorithm>
#include <charconv>

#include "nnpa/runtime/graph/messages.hpp"
#include "nnpa/runtime/graph/option_text.hpp"
#include "nnpa/runtime/studies/compile_options.hpp"
#include "nnpa/runtime/studies/sweep_fingerprint.hpp"
#include "nnpa/runtime/studies/sweep_numbers.hpp"
#include "nnpa/runtime/studies/sweep_point.hpp"
#include "nnpa/sim/settings/config.hpp"
#include "nnpa/traces/formats/trace_file.hpp"

namespace nnpa {
namespace {

constexpr std::size_t kMaxSweepPoints = 1'000'000;
constexpr std::string_view kDimensionPrefix = "dim.", kShapePrefix = "shape.";

std::int64_t parse_extent(std::string_view word) {
  std::int64_t size = -1;
  const char* end = std::from_chars(word.data(), word.data() + word.size(), size).ptr;
  require(size >= 0 && end == word.data() + word.size(), "'", word, "' is not a size");
  return size;
}

double parse_rate(const std::string& word) {
  const double rate = parse_figure(word).value_or(0);
  require(rate > 0, "'", word, "' is not a number of requests a second");
  return rate;
}

double parse_seconds(const std::string& word) {
  try {
    return traces::to_seconds(traces::parse_time(word));
  } catch (const std::invalid_argument& error) {
    fail(error.what());
  }
}

void set_cores(SweepSpec& spec, const std::string& word) {
  const auto cores = static_cast<int>(std::min<std::int64_t>(parse_extent(word), INT32_MAX));
  if (spec.capacity) {
    spec.capacity->cores = {cores};
  } else {
    spec.load->cores = cores;
  }
}

/// Commas part an axis's values, so a list inside one value is joined with '+'.
std::string plus_list(const std::string& value) { return joined(split_list(value, "+"), ","); }

void set_quantization(std::optional<Quantization>& quantization, const std::string& value) {
  if (value == "off") return quantization.reset();
  if (!quantization) quantization.emplace();
  if (value != "on") quantization = parse_quantization(plus_list(value), joined(quantization->op_types, ","));
}

std::vector<std::string> setting_keys(const SessionOptions& options) {
  std::vector<std::string> keys;
  try {
    for (const auto& setting : sim::Config::load(options.device, options.settings).values())
      keys.push_back(setting.first);
  } catch (const sim::ConfigError& error) {
    fail(error.what());
  }
  return keys;
}

}  // namespace

double SweepRow::figure(std::string_view name) const {
  for (const PointKind kind : {PointKind::inference, PointKind::generation, PointKind::capacity}) {
    const auto& names = figure_names_of(kind);
    const auto found = std::ranges::find(names, name);
    if (found != names.end() && figures.size() == names.size()) return figures[found - names.begin()];
    if (found != names.end() && kind == PointKind::inference) return figures.at(found - names.begin());
  }
  throw std::out_of_range(text("the row has no figure '", name, "'"));
}

Sweep::Sweep(Model model, SweepSpec spec) : model_(std::move(model)), spec_(std::move(spec)) {
  spec_.session.mode = Mode::timing;
  spec_.generate.shape_information = with_compile_options(spec_.session).shape_information;
  list_keys();
  for (const SweepAxis& axis : spec_.axes) {
    require(std::ranges::count(spec_.axes, axis.key, &SweepAxis::key) == 1, "'", axis.key,
            "' is varied twice");
    require(!axis.values.empty(), "'", axis.key, "' is given no values");
    kinds_.push_back(kind_of(axis.key));
    size_ *= axis.values.size();
    require(size_ <= kMaxSweepPoints, "the sweep has more than ", kMaxSweepPoints, " points");
  }
  choose_study();
}

void Sweep::list_keys() {
  keys_ = {{"device", Kind::device},
           {"stack", Kind::stack},
           {"placement", Kind::placement},
           {"quantization", Kind::quantization},
           {"nnpa-quant-dynamic", Kind::quantization},
           {"quant-op-types", Kind::op_types},
           {"nnpa-quant-op-types", Kind::op_types}};
  for (const std::string& setting : setting_keys(spec_.session)) keys_.emplace_back(setting, Kind::setting);
  for (const ValueInfo& input : model_.inputs()) {
    keys_.emplace_back(text(kShapePrefix, input.name), Kind::shape);
    for (const Dimension& dim : input.shape.value_or(std::vector<Dimension>())) {
      if (dim.size >= 0 || dim.symbol.empty() || can_vary(text(kDimensionPrefix, dim.symbol))) continue;
      keys_.emplace_back(dim.symbol, Kind::dimension);
      keys_.emplace_back(text(kDimensionPrefix, dim.symbol), Kind::dimension);
    }
  }
  // These come last, so that a dimension of such a name keeps its meaning. Python spells them with "_".
  keys_.insert(keys_.end(), {{"batch", Kind::batch},
                             {"cores", Kind::cores},
                             {"arrival-rate", Kind::arrival_rate},
                             {"arrival_rate", Kind::arrival_rate},
                             {"prompt-tokens", Kind::prompt_tokens},
                             {"prompt_tokens", Kind::prompt_tokens},
                             {"new-tokens", Kind::new_tokens},
                             {"new_tokens", Kind::new_tokens},
                             {"p99", Kind::p99}});
}

bool Sweep::can_vary(const std::string& key) const {
  return std::ranges::any_of(keys_, [&](const auto& known) { return known.first == key; });
}

Sweep::Kind Sweep::kind_of(const std::string& key) const {
  std::vector<std::string> names, symbols;
  for (const auto& [name, kind] : keys_) {
    if (name == key) return kind;
    names.push_back(name);
    if (kind == Kind::dimension && !name.starts_with(kDimensionPrefix)) symbols.push_back(name);
  }
  const std::string nearest = suggestion(key, names);
  fail("cannot vary '", key, "': it is not a device setting, a dimension (",
       symbols.empty() ? "the model has none" : joined(symbols),
       "), batch, shape.INPUT, device, stack, placement, quantization, quant-op-types, cores, arrival-rate, "
       "prompt-tokens, new-tokens or p99",
       nearest.ends_with('?') ? nearest : "");
}

void Sweep::choose_study() {
  const auto varies = [&](Kind kind) { return std::ranges::count(kinds_, kind) != 0; };
  if (!spec_.decoding && (varies(Kind::prompt_tokens) || varies(Kind::new_tokens))) spec_.decoding.emplace();
  if (!spec_.capacity && varies(Kind::p99)) spec_.capacity.emplace();
  if (!spec_.load && (varies(Kind::arrival_rate) || (varies(Kind::cores) && !spec_.capacity)))
    spec_.load = Load{.requests = 0};
  require(!spec_.decoding || (!spec_.capacity && !spec_.load),
          "a sweep that generates tokens takes no cores, arrival rate or p99 goal");
  require(
      !spec_.capacity || !spec_.load,
      "a sweep with a p99 goal finds the arrival rate, so it takes neither that nor a number of requests");
  require(!spec_.decoding || varies(Kind::prompt_tokens) || spec_.decoding->prompt_tokens != 0 ||
              !spec_.decoding->prompt_ids.empty(),
          "a sweep that generates tokens needs a prompt: give or vary its length");
  require(!spec_.capacity || varies(Kind::p99) || spec_.capacity->p99_s > 0,
          "a sweep of capacity needs a p99 goal");
}

const std::vector<std::string>& Sweep::figure_names() { return figure_names_of(PointKind::inference); }

const std::vector<std::string>& Sweep::figures() const { return figure_names_of(kind_of_points(spec_)); }

bool Sweep::is_workload(std::size_t axis) const {
  constexpr std::array kWorkloads = {Kind::dimension,     Kind::shape,      Kind::batch, Kind::arrival_rate,
                                     Kind::prompt_tokens, Kind::new_tokens, Kind::p99};
  return std::ranges::count(kWorkloads, kinds_.at(axis)) != 0;
}

std::vector<std::string> Sweep::values(std::size_t point) const {
  require(point < size_, "the sweep has no point ", point);
  std::vector<std::string> values(spec_.axes.size());
  for (std::size_t axis = values.size(); axis-- > 0;) {
    const std::vector<std::string>& choices = spec_.axes[axis].values;
    values[axis] = choices[point % choices.size()];
    point /= choices.size();
  }
  return values;
}

SweepSpec Sweep::spec_of(std::size_t point) const {
  SweepSpec spec{spec_.session, spec_.inputs, spec_.generate, {}, spec_.load, spec_.decoding, spec_.capacity};
  const std::vector<std::string> chosen = values(point);
  std::optional<std::string> op_types;
  bool quantization_varies = false;
  for (std::size_t axis = 0; axis < chosen.size(); ++axis) {
    const std::string &key = spec_.axes[axis].key, &value = chosen[axis];
    switch (kinds_[axis]) {
      case Kind::setting: spec.session.settings.push_back(text(key, "=", value)); break;
      case Kind::device:
        spec.session.device = value;
        spec.session.device_is_chosen = true;
        break;
      case Kind::stack: spec.session.stack = parse_stack(value); break;
      case Kind::placement: spec.session.placement = parse_placement(value); break;
      case Kind::op_types: op_types = plus_list(value); break;
      case Kind::quantization:
        set_quantization(spec.session.quantization, value);
        quantization_varies = true;
        break;
      case Kind::batch: spec.generate.batch = parse_extent(value); break;
      case Kind::cores: set_cores(spec, value); break;
      case Kind::arrival_rate: spec.load->arrival_rate = parse_rate(value); break;
      case Kind::prompt_tokens:
        spec.decoding->prompt_ids.clear();
        spec.decoding->prompt_tokens = parse_extent(value);
        break;
      case Kind::new_tokens: spec.decoding->new_tokens = parse_extent(value); break;
      case Kind::p99: spec.capacity->p99_s = parse_seconds(value); break;
      case Kind::dimension:
        spec.generate.dims[key.substr(key.starts_with(kDimensionPrefix) ? kDimensionPrefix.size() : 0)] =
            parse_extent(value);
        break;
      case Kind::shape: {
        Shape& shape = spec.generate.shapes[key.substr(kShapePrefix.size())] = {};
        for (const std::string& size : split_list(value, "x")) shape.push_back(parse_extent(size));
      }
    }
  }
  if (op_types && !quantization_varies) set_quantization(spec.session.quantization, "on");
  if (op_types && spec.session.quantization) {
    spec.session.quantization->op_types = parse_quantization("", *op_types).op_types;
  }
  return spec;
}

SweepRow Sweep::run(std::size_t point) const {
  require(point < size_, "the sweep has no point ", point);
  SweepRow row{point};
  std::vector<std::string> defaulted;
  try {
    const SweepSpec spec = spec_of(point);
    if (!spec.decoding) defaulted = defaulted_dimensions(spec.inputs, model_, spec.generate);
    measure_point(model_, spec, row);
  } catch (const Error& error) {
    row.reason = naming_defaults(error, defaulted).what();
  }
  return row;
}

std::string Sweep::fingerprint() const { return SweepFingerprint(*this).text(); }

}  // namespace nnpa
