// Turns a point of a sweep into a session, and its run into a row.
#include "nnpa/runtime/studies/sweep.hpp"

#include <algorithm>
#include <charconv>

#include "nnpa/runtime/graph/messages.hpp"
#include "nnpa/runtime/graph/option_text.hpp"
#include "nnpa/runtime/studies/compile_options.hpp"
#include "nnpa/runtime/studies/sweep_fingerprint.hpp"
#include "nnpa/sim/settings/config.hpp"
#include "nnpa/traces/analysis/trace_analysis.hpp"

namespace nnpa {
namespace {

constexpr std::size_t kMaxSweepPoints = 1'000'000;
constexpr std::string_view kDimensionPrefix = "dim.", kShapePrefix = "shape.";

struct PointResult {
  Report report;
  traces::TraceAnalysis analysis;
  double host_only_s = 0;
};

std::vector<std::pair<std::string, double>> point_figures(const PointResult& result) {
  using traces::Unit;
  const Report& report = result.report;
  const traces::CostFigures total = result.analysis.total();
  const auto macs = static_cast<double>(report.macs.total());
  return {{"total_s", report.simulated.total_s},
          {"device_s", report.simulated.device_s},
          {"layout_s", report.simulated.layout_s},
          {"host_s", report.simulated.host_s},
          {"host_only_s", result.host_only_s},
          {"energy_j", report.energy_j},
          {"utilisation",
           result.analysis.utilisation(Unit::fp16_array) + result.analysis.utilisation(Unit::s8_array)},
          {"activation_utilisation", result.analysis.utilisation(Unit::activation)},
          {"mover_utilisation", result.analysis.utilisation(Unit::mover)},
          {"write_back_utilisation", result.analysis.utilisation(Unit::write_back)},
          {"offloaded", macs > 0 ? static_cast<double>(report.macs.fp16 + report.macs.s8) / macs : 0},
          {"compute_s", total.compute_s},
          {"memory_s", total.memory_s},
          {"overhead_s", total.overhead_s}};
}

PointResult measure_point(const Model& model, SweepSpec spec) {
  generate_inputs(spec.inputs, model, spec.generate);
  PointResult result;
  Session session(model, spec.session);
  session.run(spec.inputs, {.trace = traces::analyze_run(result.analysis, {.timeline = false}).get()});
  result.report = session.report();
  result.host_only_s = result.report.simulated.total_s;
  if (result.analysis.total().instructions > 0) {
    // The file's machine and shapes still count, but not its pins and its quantization.
    const std::optional<Quantization> quantization = spec.session.quantization;
    spec.session = with_compile_options(spec.session);
    spec.session.quantization = quantization;
    spec.session.placement = Placement::host;
    spec.session.config_file.clear();
    spec.session.pins.clear();
    Session on_host(model, spec.session);
    on_host.run(spec.inputs);
    result.host_only_s = on_host.report().simulated.total_s;
  }
  return result;
}

std::int64_t parse_extent(std::string_view word) {
  std::int64_t size = -1;
  const char* end = std::from_chars(word.data(), word.data() + word.size(), size).ptr;
  require(size >= 0 && end == word.data() + word.size(), "'", word, "' is not a size");
  return size;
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
  const auto& names = Sweep::figure_names();
  return figures.at(std::ranges::find(names, name) - names.begin());
}

Sweep::Sweep(Model model, SweepSpec spec) : model_(std::move(model)), spec_(std::move(spec)) {
  spec_.session.mode = Mode::timing;
  spec_.generate.shape_information = with_compile_options(spec_.session).shape_information;
  const std::vector<std::string> settings = setting_keys(spec_.session);
  for (const SweepAxis& axis : spec_.axes) {
    require(std::ranges::count(spec_.axes, axis.key, &SweepAxis::key) == 1, "'", axis.key,
            "' is varied twice");
    require(!axis.values.empty(), "'", axis.key, "' is given no values");
    kinds_.push_back(kind_of(axis.key, settings));
    size_ *= axis.values.size();
    require(size_ <= kMaxSweepPoints, "the sweep has more than ", kMaxSweepPoints, " points");
  }
}

Sweep::Kind Sweep::kind_of(const std::string& key, const std::vector<std::string>& settings) const {
  std::vector<std::pair<std::string, Kind>> known{{"device", Kind::device},
                                                  {"stack", Kind::stack},
                                                  {"placement", Kind::placement},
                                                  {"quantization", Kind::quantization},
                                                  {"nnpa-quant-dynamic", Kind::quantization},
                                                  {"quant-op-types", Kind::op_types},
                                                  {"nnpa-quant-op-types", Kind::op_types}};
  for (const std::string& setting : settings) known.emplace_back(setting, Kind::setting);
  std::vector<std::string> symbols;
  for (const ValueInfo& input : model_.inputs()) {
    known.emplace_back(text(kShapePrefix, input.name), Kind::shape);
    for (const Dimension& dim : input.shape.value_or(std::vector<Dimension>())) {
      if (dim.size >= 0 || dim.symbol.empty() || std::ranges::count(symbols, dim.symbol) != 0) continue;
      symbols.push_back(dim.symbol);
      known.emplace_back(dim.symbol, Kind::dimension);
      known.emplace_back(text(kDimensionPrefix, dim.symbol), Kind::dimension);
    }
  }
  // It comes last, so that a dimension of that name keeps its meaning.
  known.emplace_back("batch", Kind::batch);
  std::vector<std::string> keys;
  for (const auto& [name, kind] : known) {
    if (name == key) return kind;
    keys.push_back(name);
  }
  const std::string nearest = suggestion(key, keys);
  fail("cannot vary '", key, "': it is not a device setting, a dimension (",
       symbols.empty() ? "the model has none" : joined(symbols),
       "), batch, shape.INPUT, device, stack, placement, quantization or quant-op-types",
       nearest.ends_with('?') ? nearest : "");
}

const std::vector<std::string>& Sweep::figure_names() {
  static const std::vector<std::string> names = [] {
    std::vector<std::string> keys;
    for (const auto& figure : point_figures({})) keys.push_back(figure.first);
    return keys;
  }();
  return names;
}

bool Sweep::is_workload(std::size_t axis) const {
  return kinds_.at(axis) == Kind::dimension || kinds_.at(axis) == Kind::shape ||
         kinds_.at(axis) == Kind::batch;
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
  SweepSpec spec{spec_.session, spec_.inputs, spec_.generate};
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
    defaulted = defaulted_dimensions(spec.inputs, model_, spec.generate);
    for (const auto& figure : point_figures(measure_point(model_, spec)))
      row.figures.push_back(figure.second);
  } catch (const Error& error) {
    row.reason = naming_defaults(error, defaulted).what();
  }
  return row;
}

std::string Sweep::fingerprint() const { return SweepFingerprint(*this).text(); }

}  // namespace nnpa
