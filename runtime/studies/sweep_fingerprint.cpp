// Files keep these hashes for ever, so what goes into them, and in which order, must not change. A new
// option may be added only where it differs from its default.
#include "nnpa/runtime/studies/sweep_fingerprint.hpp"

#include <algorithm>
#include <array>
#include <span>

#include "nnpa/runtime/graph/graph.hpp"
#include "nnpa/runtime/graph/input_file.hpp"
#include "nnpa/runtime/graph/messages.hpp"
#include "nnpa/runtime/graph/option_text.hpp"
#include "nnpa/runtime/studies/compile_options.hpp"
#include "nnpa/sim/settings/config.hpp"

namespace nnpa {
namespace {

constexpr std::size_t kPartLetters = 8, kSingleHashLetters = 10;

/// Apart from the runtime's Hash, which never leaves the process and so is free to change.
class StableHash {
 public:
  StableHash() = default;
  explicit StableHash(std::uint64_t state) : state_(state) {}

  StableHash& add(std::uint64_t word) {
    // The SplitMix64 finaliser.
    std::uint64_t x = (state_ ^ word) + 0x9E3779B97F4A7C15;
    x = (x ^ (x >> 30)) * 0xBF58476D1CE4E5B9;
    x = (x ^ (x >> 27)) * 0x94D049BB133111EB;
    state_ = x ^ (x >> 31);
    return *this;
  }
  StableHash& add(std::string_view bytes) {
    return add(bytes.size()).add(std::hash<std::string_view>{}(bytes));
  }
  StableHash& add(std::span<const std::int64_t> numbers) {
    return add(std::string_view(reinterpret_cast<const char*>(numbers.data()), numbers.size_bytes()));
  }

  std::uint64_t value() const { return state_; }

 private:
  std::uint64_t state_ = 0;
};

/// A preset as the first release had it. That release's hash began with its version and the text of the
/// device file. Knowing the hash's state at that point, we can finish it and so check the model and the
/// options.
struct ReleasedPreset {
  const char* name;
  std::uint64_t after_text;
  /// What hash_values gave.
  std::uint64_t values;
};

constexpr std::array<ReleasedPreset, 2> kReleasedPresets{{
    {"z16", 0x4C76742A0F476610, 0x9126FC02E77BB024},
    {"z17", 0xFA271C773D1DEF1F, 0x45A7057BAD928ABC},
}};

std::string as_letters(const StableHash& hash, std::size_t count) {
  std::string letters;
  for (std::uint64_t bits = hash.value(); letters.size() < count; bits /= 26)
    letters += static_cast<char>('a' + bits % 26);
  return letters;
}

std::uint64_t hash_values(const sim::Config& config) {
  StableHash hash;
  hash.add(version());
  for (const auto& [key, value] : config.values()) {
    // Files from before this setting were all made with its default.
    if (key != "architecture.accumulation" || value != R"("fp32")") hash.add(key).add(value);
  }
  return hash.value();
}

void hash_file(StableHash& hash, const std::string& path) {
  try {
    hash.add(InputFile(path).head(1 << 24));
  } catch (const Error&) {
    return;  // A preset's name, or a file that its points will report.
  }
}

void hash_graph(StableHash& hash, const Graph& graph) {
  for (const ValueInfo& input : graph.inputs) hash.add(input.name).add(input.describe());
  for (const auto& [name, tensor] : graph.initializers) {
    hash.add(name).add(static_cast<std::uint64_t>(tensor.dtype())).add(tensor.shape());
  }
  for (const Node& node : graph.nodes) {
    hash.add(node.name).add(node.op).add(joined(node.inputs));
    for (const auto& [name, value] : node.attributes.entries()) {
      if (const auto* number = std::get_if<std::int64_t>(&value)) hash.add(*number);
      if (const auto* numbers = std::get_if<Ints>(&value)) hash.add(*numbers);
      if (const auto* body = std::get_if<std::shared_ptr<const Graph>>(&value)) hash_graph(hash, **body);
    }
  }
}

void hash_study(StableHash& hash, const SweepSpec& spec) {
  if (const auto& load = spec.load)
    hash.add(
        text("load ", load->cores, " ", load->requests, " ", load->arrival_rate, " ", spec.generate.seed));
  if (const auto& decoding = spec.decoding)
    hash.add(text("generate ", decoding->prompt_tokens + std::ssize(decoding->prompt_ids), " ",
                  decoding->new_tokens));
  if (const auto& goal = spec.capacity) {
    hash.add(text("capacity ", goal->p99_s, " ", goal->timeout_s.value_or(-1), " ", goal->batches, " ",
                  Ints(goal->cores.begin(), goal->cores.end()), " ", spec.generate.seed));
  }
}

/// The first release hashed `device_files` in the midst of the work.
StableHash hash_work(StableHash hash, const Sweep& sweep, const std::vector<std::string>& device_files = {}) {
  const SweepSpec& spec = sweep.spec();
  const SessionOptions& session = spec.session;
  hash.add(to_text(session.placement));
  hash_graph(hash, sweep.model().graph());
  if (session.quantization)
    hash.add(to_text(*session.quantization)).add(joined(session.quantization->op_types));
  hash_file(hash, session.config_file);
  for (const std::string& path : device_files) hash_file(hash, path);
  for (const auto& [name, pin] : session.pins) {
    hash.add(name).add(pin.on_device ? 1 + *pin.on_device : 0).add(pin.quantize ? 1 + *pin.quantize : 0);
  }
  for (const auto& [name, size] : spec.generate.dims) hash.add(name).add(size);
  for (const auto& [name, shape] : spec.generate.shapes) hash.add(name).add(shape);
  for (const auto& [name, tensor] : spec.inputs) hash.add(name).add(tensor.shape());
  if (session.stack != StackKind::nnpa_sim) hash.add("stack").add(to_text(session.stack));
  if (!session.shape_information.empty()) hash.add("shapeInformation").add(session.shape_information);
  if (spec.generate.batch) hash.add("batch").add(*spec.generate.batch);
  hash_study(hash, spec);
  return hash;
}

std::vector<std::string> varied_devices(const Sweep& sweep) {
  const auto axis = std::ranges::find(sweep.spec().axes, "device", &SweepAxis::key);
  return axis == sweep.spec().axes.end() ? std::vector<std::string>() : axis->values;
}

sim::Config shared_device(const Sweep& sweep) {
  return sim::Config::load(with_compile_options(sweep.spec().session).device, sweep.spec().session.settings);
}

bool was_released(const std::string& device) {
  return std::ranges::any_of(kReleasedPresets,
                             [&](const ReleasedPreset& preset) { return device == preset.name; });
}

bool is_unchanged(const ReleasedPreset& preset) {
  return hash_values(sim::Config::load(preset.name)) == preset.values;
}

}  // namespace

SweepFingerprint::SweepFingerprint(const Sweep& sweep)
    : sweep_(sweep), work_(as_letters(hash_work({}, sweep), kPartLetters)) {
  const sim::Config config = shared_device(sweep);
  request_ =
      as_letters(StableHash().add(config.name()).add(joined(sweep.spec().session.settings)), kPartLetters);

  StableHash device;
  device.add(hash_values(config));
  if (const std::vector<std::string> varied = varied_devices(sweep); !varied.empty()) {
    // Every preset counts, so that one may join the axis later and a file's base is covered.
    for (const ReleasedPreset& preset : kReleasedPresets)
      device.add(hash_values(sim::Config::load(preset.name)));
    for (const std::string& path : varied) hash_file(device, path);
  }
  device_ = as_letters(device, kPartLetters);
}

RowOrigin SweepFingerprint::origin_of(std::string_view fingerprint) const {
  if (fingerprint.size() == kSingleHashLetters) return origin_of_single_hash(fingerprint);
  if (fingerprint.size() != 3 * kPartLetters || !fingerprint.starts_with(work_)) return RowOrigin::foreign;
  if (fingerprint.ends_with(device_)) return RowOrigin::current;
  return fingerprint.starts_with(work_ + request_) ? RowOrigin::outdated : RowOrigin::foreign;
}

RowOrigin SweepFingerprint::origin_of_single_hash(std::string_view fingerprint) const {
  const std::vector<std::string> varied = varied_devices(sweep_);
  const sim::Config config = shared_device(sweep_);
  for (const ReleasedPreset& preset : kReleasedPresets) {
    if (as_letters(hash_work(StableHash(preset.after_text), sweep_, varied), kSingleHashLetters) !=
        fingerprint)
      continue;
    if (config.name() != preset.name) return RowOrigin::foreign;
    const bool unchanged = hash_values(config) == preset.values &&
                           (varied.empty() || std::ranges::all_of(kReleasedPresets, is_unchanged));
    return unchanged ? RowOrigin::current : RowOrigin::outdated;
  }
  // On plain presets, this sweep's rows would have matched above. With any other device, the text that the
  // release hashed is lost.
  const SessionOptions& session = sweep_.spec().session;
  const bool on_presets =
      session.settings.empty() && was_released(session.device) && std::ranges::all_of(varied, was_released);
  const SweepSpec& spec = sweep_.spec();
  const bool has_newer_options = session.stack != StackKind::nnpa_sim || !session.shape_information.empty() ||
                                 spec.load || spec.decoding || spec.capacity;
  return on_presets || has_newer_options ? RowOrigin::foreign : RowOrigin::unverifiable;
}

}  // namespace nnpa
