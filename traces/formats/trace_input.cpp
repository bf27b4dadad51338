// Buffered input, header fields and stream checks for the trace readers.
#include "nnpa/traces/formats/trace_input.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <charconv>
#include <cmath>
#include <system_error>
#include <utility>

#include "nnpa/traces/event_names.hpp"
#include "nnpa/traces/read_error.hpp"
#include "nnpa/traces/text.hpp"

namespace nnpa::traces {
namespace {

constexpr std::size_t kInputBufferBytes = std::size_t{256} << 10;
constexpr int kMaxRefillsInItem = 32;
constexpr std::size_t kMaxSettingsBytes = std::size_t{4} << 20;
constexpr std::size_t kMaxUnitNameBytes = 200;
constexpr int kMaxCores = 4096, kMaxAccelerators = 256;

[[noreturn]] void fail_to_read(const std::string& path) {
  const std::string cause = std::generic_category().message(errno);
  throw ReadError("cannot read '" + path + "': " + cause);
}

template <typename Number>
Number parse_field(const TraceInput& input, std::string_view key, std::string_view text, Number low,
                   Number high) {
  Number value{};
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
  if (error != std::errc{} || end != text.data() + text.size() || !(value >= low && value <= high)) {
    input.fail("the header's " + std::string(key) + " must be from " + json_number(low) + " to " +
               json_number(high) + ", not " + quote_excerpt(text));
  }
  return value;
}

}  // namespace

std::string quote_excerpt(std::string_view text) {
  return "'" + printable(text.substr(0, 40)) + (text.size() > 40 ? "...'" : "'");
}

TraceInput::TraceInput(std::string path, std::function<void(double)> progress)
    : path_(std::move(path)),
      buffer_(kInputBufferBytes, '\0'),
      progress_(std::move(progress)),
      descriptor_(open(path_.c_str(), O_RDONLY | O_CLOEXEC)) {
  if (descriptor_ < 0) fail_to_read(path_);
}

TraceInput::~TraceInput() { close(descriptor_); }

void TraceInput::refill() {
  if (refills_in_item_ > kMaxRefillsInItem) fail("an entry is longer than the limit of 8 MiB");
  lines_before_ += std::count(filled_.begin(), filled_.end(), '\n');
  bytes_before_ += filled_.size();
  if (struct stat status{}; progress_ && fstat(descriptor_, &status) == 0 && status.st_size > 0) {
    progress_(static_cast<double>(bytes_before_) / static_cast<double>(status.st_size));
  }
  std::size_t size = 0;
  while (size < buffer_.size()) {
    const ssize_t count = read(descriptor_, buffer_.data() + size, buffer_.size() - size);
    if (count == 0) break;
    if (count < 0 && errno != EINTR) fail_to_read(path_);
    size += std::max<ssize_t>(count, 0);
  }
  rest_ = filled_ = {buffer_.data(), size};
  if (size != 0) ++refills_in_item_;
}

void TraceInput::fail(std::string_view cause) const {
  const std::string_view read = filled_.substr(0, filled_.size() - rest_.size());
  const std::uint64_t line = lines_before_ + std::count(read.begin(), read.end(), '\n') + 1;
  throw ReadError(path_ + ": line " + std::to_string(line) + " (byte " +
                  std::to_string(bytes_before_ + read.size()) + "): " + std::string(cause));
}

void TraceInput::fail_truncated() const {
  fail("the trace is truncated: the file stops before the trace's end");
}

void HeaderFields::set_version(std::string_view text) {
  if (parse_field(input_, "version", text, 1, 1'000'000) > kTraceVersion) {
    input_.fail("the trace has format version " + std::string(text) + ", and this nnpa-sim reads up to " +
                std::to_string(kTraceVersion));
  }
  versioned_ = true;
}

void HeaderFields::set(std::string_view key, std::string_view value) {
  const auto rate = [&] { return parse_field(input_, key, value, 0.0, 1e30); };
  if (key == "tool_version") header_.tool_version = value;
  if (key == "subject") header_.subject = value;
  if (key == "stack") header_.stack = value;
  if (key == "cores") header_.cores = parse_field(input_, key, value, 1, kMaxCores);
  if (key == "accelerators") header_.accelerators = parse_field(input_, key, value, 1, kMaxAccelerators);
  if (key == "peak_fp16_macs") header_.peak_fp16_macs = rate();
  if (key == "peak_s8_macs") header_.peak_s8_macs = rate();
  if (key == "peak_read_bytes") header_.peak_read_bytes = rate();
  if (key == "peak_dram_bytes") header_.peak_dram_bytes = rate();
}

void HeaderFields::add_setting(std::string_view key, std::string_view value) {
  settings_bytes_ += key.size() + value.size() + sizeof(header_.settings.front());
  if (settings_bytes_ > kMaxSettingsBytes) input_.fail("the header's settings pass the limit of 4 MiB");
  header_.settings.emplace_back(key, value);
}

const Header& HeaderFields::complete(std::string_view format) const {
  if (!versioned_) input_.fail("this " + std::string(format) + " file is not a trace that nnpa-sim wrote");
  return header_;
}

void CheckedSink::advance(Picoseconds time) {
  require(time >= now_, "time runs backwards");
  now_ = time;
}

void CheckedSink::advance_accelerator(Picoseconds time, int accelerator) {
  advance(time);
  require(accelerator >= 0 && accelerator < accelerators_, "the header has no such accelerator");
}

CheckedSink::Core& CheckedSink::core_at(Picoseconds time, int core) {
  advance(time);
  require(core >= 0 && core < std::ssize(cores_), "the header has no such core");
  return cores_[core];
}

CheckedSink::Core& CheckedSink::core_between_instructions(Picoseconds time, int core) {
  Core& state = core_at(time, core);
  require(!state.in_instruction, "the core's previous instruction has not ended");
  return state;
}

Unit CheckedSink::declare_unit(std::string_view name) {
  require(!name.empty() && name.size() <= kMaxUnitNameBytes, "a unit's name is empty or too long");
  const Unit unit = units_.add(name);
  if (units_.size() > kMaxTraceUnits)
    input_.fail("the trace has more than " + std::to_string(kMaxTraceUnits) + " units");
  return unit;
}

void CheckedSink::begin(const Header& header) {
  if (report_units_ != nullptr) *report_units_ = units_;
  cores_.resize(header.cores);
  accelerators_ = header.accelerators;
  next_.begin(header);
}

void CheckedSink::begin_node(Picoseconds time, const NodeEvent& event) {
  require(!std::exchange(core_between_instructions(time, event.core).in_node, true),
          "a node begins inside another");
  next_.begin_node(time, event);
}

void CheckedSink::end_node(Picoseconds time, int core) {
  require(std::exchange(core_between_instructions(time, core).in_node, false),
          "a node ends that never began");
  next_.end_node(time, core);
}

void CheckedSink::host(Picoseconds time, const HostEvent& event) {
  core_between_instructions(time, event.core);
  require(event.duration >= 0 && event.duration <= kMaxTraceTime,
          "the duration of host work is out of range");
  next_.host(time, event);
}

void CheckedSink::begin_instruction(Picoseconds time, const InstructionEvent& event) {
  Core& core = core_between_instructions(time, event.core);
  core.in_instruction = true;
  core.instruction_start = time;
  next_.begin_instruction(time, event);
}

void CheckedSink::end_instruction(Picoseconds time, const InstructionTotals& totals) {
  Core& core = core_at(time, totals.core);
  require(std::exchange(core.in_instruction, false), "an instruction ends that never began");
  const Picoseconds duration = time - core.instruction_start;
  require(totals.overhead >= 0 && totals.waiting >= 0 && totals.overhead <= duration - totals.waiting,
          "an instruction's overhead and waiting exceed its duration");
  next_.end_instruction(time, totals);
}

void CheckedSink::unit(Picoseconds time, const UnitEvent& event) {
  advance_accelerator(time, event.accelerator);
  if (report_units_ != nullptr || index_of(event.unit) < kUnits) next_.unit(time, event);
}

void CheckedSink::scratchpad_fill(Picoseconds time, int accelerator, std::uint64_t bytes) {
  advance_accelerator(time, accelerator);
  next_.scratchpad_fill(time, accelerator, bytes);
}

void CheckedSink::finish(Picoseconds time) {
  advance(time);
  for (const Core& core : cores_) {
    require(!core.in_node && !core.in_instruction, "the trace ends inside a node or an instruction");
  }
  next_.finish(time);
}

}  // namespace nnpa::traces
