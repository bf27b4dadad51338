// The one way to write a file: it appears whole or not at all.
#pragma once

#include <stdexcept>
#include <string>
#include <string_view>

namespace nnpa::traces {

/// An output could not be written. The message names the path and the cause.
class WriteError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// Buffered output that replaces `path` only at commit(). Until then, and after any failure, a previous
/// file stays as it was. A target that is not a regular file (a pipe, a device, /dev/stdout, or "-" for
/// standard output) is written in place. A closed pipe or a size limit throws and raises no signal.
class OutputFile {
 public:
  /// A log adds to the end of `path` in place, and keeps whatever was flushed.
  enum class Kind : bool { whole, log };

  /// Throws WriteError at once if `path` cannot be written.
  explicit OutputFile(std::string path, Kind kind = Kind::whole);
  OutputFile(OutputFile&& other) noexcept;
  OutputFile& operator=(OutputFile&&) = delete;
  /// Discards what was not committed.
  ~OutputFile();

  void write(std::string_view bytes);
  void flush();
  void commit();

  const std::string& path() const { return path_; }

 private:
  void open_replacement();
  void send(std::string_view bytes);
  void discard() noexcept;
  [[noreturn]] void fail(int error);

  std::string path_;
  /// The file that commit() replaces, with links followed; empty when writing in place.
  std::string target_;
  /// The replacement's own name, while it has one.
  std::string temporary_;
  std::string buffer_;
  int descriptor_ = -1;
  /// A forked child must not remove its parent's replacement.
  int creator_ = 0;
};

/// Writes and commits `bytes` in one step.
void write_file(const std::string& path, std::string_view bytes);

}  // namespace nnpa::traces
