// Turns a Perfetto trace back into events, one JSON value at a time.
#include <algorithm>
#include <charconv>
#include <cmath>
#include <nlohmann/json.hpp>
#include <optional>

#include "nnpa/traces/event_names.hpp"
#include "nnpa/traces/formats/perfetto_tracks.hpp"
#include "nnpa/traces/formats/trace_input.hpp"
#include "nnpa/traces/text.hpp"

namespace nnpa::traces {
namespace {

/// One entry of traceEvents.
struct JsonEvent {
  std::string phase, category, name, op, reason, shapes, activity, track_name;
  std::optional<Picoseconds> time;
  std::uint64_t process = 0, thread = 0, duration = 0, macs = 0, bytes = 0;
  /// Host work has only "dram_bytes" among these.
  TotalValues totals{};
  bool is_layout = false;
};

/// Gives the entries their meaning.
class JsonEventDecoder {
 public:
  JsonEventDecoder(const TraceInput& input, CheckedSink& sink) : input_(input), sink_(sink) {}

  void set_header(const Header& header) {
    open_slices_.resize(header.cores);
    unit_tracks_.resize(header.accelerators);
    pending_header_ = header;
  }

  void decode(const JsonEvent& event) {
    if (event.phase == "M" && event.name == "thread_name") return name_track(event);
    const bool is_slice = event.phase == "B" || event.phase == "E";
    const bool is_fill = event.phase == "C" && event.name == perfetto::kScratchpadCounter;
    const bool is_end = event.phase == "i" && event.name == perfetto::kEndMarker;
    if (!is_slice && !is_fill && !is_end) return;
    if (!event.time) input_.fail("an event has no \"ts\"");
    if (end_) input_.fail("there is more after the end of the trace");
    if (pending_header_) {
      sink_.begin(*pending_header_);
      pending_header_.reset();
    }
    if (is_end) {
      end_ = event.time;
    } else if (is_fill) {
      sink_.scratchpad_fill(*event.time, accelerator_of(event), event.bytes);
    } else if (event.process == perfetto::kCoresProcess) {
      decode_core_slice(event, static_cast<int>(thread_of(event, open_slices_.size())));
    } else {
      decode_unit_slice(event, accelerator_of(event), unit_of(event));
    }
  }

  void finish() {
    if (!end_) input_.fail_truncated();
    sink_.finish(*end_);
  }

 private:
  enum class Slice : std::uint8_t { node, host, instruction };

  int accelerator_of(const JsonEvent& event) const {
    const std::uint64_t accelerator = event.process - perfetto::kFirstAcceleratorProcess;
    if (accelerator >= unit_tracks_.size()) input_.fail("an event's \"pid\" is not one of this trace's");
    return static_cast<int>(accelerator);
  }

  std::size_t thread_of(const JsonEvent& event, std::size_t count) const {
    const std::uint64_t thread = event.thread - perfetto::thread_id(static_cast<int>(event.process), 0);
    if (thread >= count) input_.fail("an event's \"tid\" is not one of this trace's");
    return thread;
  }

  void name_track(const JsonEvent& event) {
    if (!pending_header_ || event.process - perfetto::kFirstAcceleratorProcess >= unit_tracks_.size()) return;
    auto& tracks = unit_tracks_[accelerator_of(event)];
    const std::optional<Unit> unit = sink_.declare_unit(event.track_name);
    if (std::ranges::count(tracks, unit) != 0)
      input_.fail("unit " + quote_excerpt(event.track_name) + " is repeated");
    tracks[thread_of(event, tracks.size())] = unit;
  }

  Unit unit_of(const JsonEvent& event) const {
    const auto& tracks = unit_tracks_[accelerator_of(event)];
    const std::optional<Unit> unit = tracks[thread_of(event, tracks.size())];
    if (!unit) input_.fail("an event's \"tid\" is not a track that the start of the trace names");
    return *unit;
  }

  void decode_core_slice(const JsonEvent& event, int core) {
    std::vector<Slice>& open = open_slices_[core];
    const Picoseconds time = *event.time;
    if (event.phase == "E") {
      if (open.empty()) input_.fail("a slice ends that never began");
      if (open.back() == Slice::node) sink_.end_node(time, core);
      if (open.back() == Slice::instruction) sink_.end_instruction(time, totals_of(core, event.totals));
      return open.pop_back();
    }
    if (!open.empty() && open.back() == Slice::host) input_.fail("the core's host work has not ended");
    if (event.category == perfetto::kNode) {
      sink_.begin_node(time, {core, event.name, event.op, event.reason, event.shapes});
      open.push_back(Slice::node);
    } else if (event.category == perfetto::kInstruction) {
      sink_.begin_instruction(time, {core, event.name, event.is_layout});
      open.push_back(Slice::instruction);
    } else if (event.category == perfetto::kHost) {
      const auto activity = find_name<HostActivity>(kActivityNames, event.activity);
      if (!activity) input_.fail("unknown host activity " + quote_excerpt(event.activity));
      sink_.host(time, {core, *activity, event.name, static_cast<Picoseconds>(event.duration), event.macs,
                        event.bytes, totals_of(core, event.totals).dram_bytes});
      open.push_back(Slice::host);
    } else {
      input_.fail("a core has no slices of category " + quote_excerpt(event.category));
    }
  }

  void decode_unit_slice(const JsonEvent& event, int accelerator, Unit unit) {
    if (event.phase == "E") return sink_.unit(*event.time, {accelerator, unit});
    if (event.category == perfetto::kMicroOp) {
      return sink_.unit(*event.time, {accelerator, unit, event.name, Stall::none, event.bytes});
    }
    std::optional<Stall> stall;
    if (event.category == perfetto::kStall && event.name.starts_with(perfetto::kStallPrefix)) {
      stall =
          find_name<Stall>(kStallNames, std::string_view(event.name).substr(perfetto::kStallPrefix.size()));
    }
    if (!stall)
      input_.fail("slice " + quote_excerpt(event.name) + " is neither a micro-op nor a known stall");
    sink_.unit(*event.time, {accelerator, unit, {}, *stall});
  }

  const TraceInput& input_;
  CheckedSink& sink_;
  std::vector<std::vector<Slice>> open_slices_;
  /// By accelerator and thread.
  std::vector<std::array<std::optional<Unit>, kMaxTraceUnits>> unit_tracks_;
  /// The sink begins at the first event, once the tracks' names have told what the units are.
  std::optional<Header> pending_header_;
  std::optional<Picoseconds> end_;
};

/// nlohmann's SAX interface. It collects the header and each entry, and skips what it does not know.
class JsonTraceHandler {
 public:
  JsonTraceHandler(TraceInput& input, CheckedSink& sink)
      : input_(input), fields_(input), decoder_(input, sink) {}

  void finish() {
    fields_.complete("JSON");
    decoder_.finish();
  }

  bool key(std::string& key) {
    input_.start_item();
    key_.swap(key);
    return true;
  }

  bool start_object(std::size_t /*size*/) {
    if (places_.empty()) return enter(Place::top);
    if (place() == Place::events) {
      event_ = {};
      return enter(Place::event);
    }
    if (place() == Place::event && key_ == "args") return enter(Place::arguments);
    if (place() == Place::top && key_ == "otherData" && !begun_) return enter(Place::header);
    return enter(place() == Place::header && key_ == "settings" ? Place::settings : Place::unknown);
  }

  bool start_array(std::size_t /*size*/) {
    if (places_.empty()) fields_.complete("JSON");
    if (place() != Place::top || key_ != "traceEvents") return enter(Place::unknown);
    if (!std::exchange(begun_, true)) decoder_.set_header(fields_.complete("JSON"));
    return enter(Place::events);
  }

  bool end_object() {
    if (place() == Place::event) decoder_.decode(event_);
    return end_array();
  }

  bool end_array() {
    places_.pop_back();
    return true;
  }

  bool string(std::string& text) {
    input_.start_item();
    if (place() == Place::event) {
      if (key_ == "ph") event_.phase = text;
      if (key_ == "cat") event_.category = text;
      if (key_ == "name") event_.name = text;
    } else if (place() == Place::arguments) {
      if (key_ == "name") event_.track_name = text;
      if (key_ == "op") event_.op = text;
      if (key_ == "reason") event_.reason = text;
      if (key_ == "shapes") event_.shapes = text;
      if (key_ == "activity") event_.activity = text;
    } else {
      set_header_field(text);
    }
    return true;
  }

  bool number_unsigned(std::uint64_t value) {
    input_.start_item();
    if (place() == Place::event && key_ == "ts") {
      set_time(static_cast<double>(value), std::to_string(value));
    } else if (std::uint64_t* field = count_field()) {
      *field = value;
    } else if (place() == Place::header) {
      set_header_field(std::to_string(value));
    }
    return true;
  }

  bool number_integer(std::int64_t value) {
    return number_float(static_cast<double>(value), std::to_string(value));
  }

  bool number_float(double value, const std::string& text) {
    input_.start_item();
    if (place() == Place::event && key_ == "ts") {
      set_time(value, text);
    } else if (count_field() != nullptr) {
      input_.fail("\"" + key_ + "\" must be a whole number that is not negative");
    } else if (place() == Place::header) {
      set_header_field(json_number(value));
    }
    return true;
  }

  bool boolean(bool value) {
    if (place() == Place::arguments && key_ == "is_layout") event_.is_layout = value;
    return true;
  }

  static bool null() { return true; }
  static bool binary(nlohmann::json::binary_t& /*bytes*/) { return true; }

  bool parse_error(std::size_t /*position*/, const std::string& last, const std::exception& /*error*/) {
    if (input_.available().empty()) input_.fail_truncated();
    input_.fail("the JSON is malformed near " + quote_excerpt(last));
  }

 private:
  enum class Place : std::uint8_t { top, header, settings, events, event, arguments, unknown };

  Place place() const { return places_.empty() ? Place::unknown : places_.back(); }

  bool enter(Place place) {
    if (places_.size() == 64) input_.fail("the JSON nests deeper than 64 levels");
    places_.push_back(place);
    return true;
  }

  void set_header_field(std::string_view text) {
    if (place() == Place::settings) return fields_.add_setting(key_, text);
    if (place() != Place::header) return;
    if (key_ == "nnpa_trace") return fields_.set_version(text);
    fields_.set(key_, text);
  }

  std::uint64_t* count_field() {
    const std::string_view key = key_;
    if (place() == Place::event)
      return key == "pid" ? &event_.process : key == "tid" ? &event_.thread : nullptr;
    if (place() != Place::arguments) return nullptr;
    if (key == "bytes") return &event_.bytes;
    if (key == "macs") return &event_.macs;
    if (key == "duration_ps") return &event_.duration;
    const auto total = find_name<std::size_t>(kTotalNames, key);
    return total ? &event_.totals[*total] : nullptr;
  }

  /// A double loses picoseconds in a long trace, so the whole microseconds come from the digits.
  void set_time(double microseconds, const std::string& text) {
    if (!(microseconds >= 0 && microseconds * 1e6 < kMaxTraceTime)) input_.fail("the time is out of range");
    const std::size_t point = text.find('.');
    Picoseconds whole = 0;
    if (point != std::string_view::npos && text.find_first_of("eE") == std::string_view::npos) {
      std::from_chars(text.data(), text.data() + point, whole);
      std::from_chars(text.data() + point, text.data() + text.size(), microseconds);
    }
    event_.time = whole * 1'000'000 + std::llround(microseconds * 1e6);
  }

  TraceInput& input_;
  HeaderFields fields_;
  JsonEventDecoder decoder_;
  std::vector<Place> places_;
  std::string key_;
  JsonEvent event_;
  bool begun_ = false;
};

/// The input's bytes as an iterator; one without an input stands for the end.
struct InputBytes {
  using iterator_category = std::input_iterator_tag;
  using value_type = char;
  using difference_type = std::ptrdiff_t;
  using pointer = const char*;
  using reference = char;

  char operator*() const { return input->available().front(); }
  InputBytes& operator++() {
    input->skip(1);
    return *this;
  }
  bool operator==(const InputBytes& /*end*/) const { return input->available().empty(); }

  TraceInput* input = nullptr;
};

}  // namespace

void read_perfetto(TraceInput& input, CheckedSink& sink) {
  JsonTraceHandler handler(input, sink);
  nlohmann::json::sax_parse(InputBytes{&input}, InputBytes{}, &handler);
  handler.finish();
}

}  // namespace nnpa::traces
