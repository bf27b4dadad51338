// Buffering, held-back errors and the ends of host work.
#include "nnpa/traces/formats/writer.hpp"

#include <algorithm>
#include <utility>

namespace nnpa::traces {

TraceWriter::TraceWriter(OutputFile file)
    : file_(std::move(file)), buffer_(std::size_t{256} << 10, '\0'), cursor_(buffer_.data()) {}

void TraceWriter::finish(Picoseconds time) {
  for (int core = 0; core < std::ssize(host_ends_); ++core) end_host_work_of(core, time);
  write_trailer(time);
  flush();
  if (error_) std::rethrow_exception(error_);
  file_.commit();
}

void TraceWriter::expect_host_end(int core, Picoseconds time) {
  if (core >= std::ssize(host_ends_)) host_ends_.resize(core + 1, kNever);
  host_ends_[core] = time;
  next_host_end_ = std::min(next_host_end_, time);
}

void TraceWriter::end_host_work_of(int core, Picoseconds time) {
  if (core < std::ssize(host_ends_) && host_ends_[core] != kNever && host_ends_[core] > time) {
    expect_host_end(core, time);
  }
  end_host_work_until(time);
}

void TraceWriter::end_due_host_work(Picoseconds time) {
  for (;;) {
    const auto first = std::min_element(host_ends_.begin(), host_ends_.end());
    next_host_end_ = first == host_ends_.end() ? kNever : *first;
    if (next_host_end_ > time || next_host_end_ == kNever) return;
    write_host_end(std::exchange(*first, kNever), static_cast<int>(first - host_ends_.begin()));
  }
}

void TraceWriter::flush() {
  send({buffer_.data(), cursor_});
  cursor_ = buffer_.data();
}

void TraceWriter::put_long(std::string_view text) {
  flush();
  send(text);
}

void TraceWriter::send(std::string_view text) {
  if (error_) return;
  try {
    file_.write(text);
  } catch (const WriteError&) {
    error_ = std::current_exception();
  }
}

}  // namespace nnpa::traces
