// What the writers of both trace formats share.
#pragma once

#include <charconv>
#include <cstring>
#include <exception>
#include <limits>
#include <memory>
#include <string>
#include <vector>

#include "nnpa/traces/events.hpp"
#include "nnpa/traces/output_file.hpp"

namespace nnpa::traces {

/// Streams text to a file in constant memory, and holds a write error back until finish(). It expects
/// the well-formed stream that filter_events gives.
class TraceWriter : public Sink {
 public:
  void finish(Picoseconds time) final;

 protected:
  explicit TraceWriter(OutputFile file);

  void put(std::string_view text) {
    if (text.size() > room()) return put_long(text);
    cursor_ = std::copy(text.begin(), text.end(), cursor_);
  }
  void put_number(std::uint64_t value, int base = 10) {
    if (room() < 64) flush();
    cursor_ = std::to_chars(cursor_, cursor_ + 64, value, base).ptr;
  }

  /// Host work comes as one event with a duration, but both formats need its end in order of time.
  void expect_host_end(int core, Picoseconds time);
  /// Call before writing anything at `time`.
  void end_host_work_until(Picoseconds time) {
    if (time >= next_host_end_) end_due_host_work(time);
  }
  /// Call before writing an event of `core`, which ends its host work if a window cut that short.
  void end_host_work_of(int core, Picoseconds time);

  virtual void write_host_end(Picoseconds time, int core) = 0;
  virtual void write_trailer(Picoseconds time) = 0;

 private:
  static constexpr Picoseconds kNever = std::numeric_limits<Picoseconds>::max();

  std::size_t room() const { return buffer_.data() + buffer_.size() - cursor_; }
  void flush();
  void put_long(std::string_view text);
  void send(std::string_view text);
  void end_due_host_work(Picoseconds time);

  OutputFile file_;
  std::string buffer_;
  char* cursor_;
  std::exception_ptr error_;
  std::vector<Picoseconds> host_ends_;
  Picoseconds next_host_end_ = kNever;
};

std::unique_ptr<Sink> make_vcd_writer(OutputFile file);
std::unique_ptr<Sink> make_perfetto_writer(OutputFile file);

}  // namespace nnpa::traces
