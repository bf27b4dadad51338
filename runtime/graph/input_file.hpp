// A file that is read piece by piece, possibly long after it was opened.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <string_view>

namespace nnpa {

/// Safe to read from many threads. Every failure names the path and the cause.
class InputFile {
 public:
  /// A pipe is read whole, at once. Without `keep_open`, each read opens the file anew.
  explicit InputFile(std::string path, bool keep_open = true);
  /// Bytes in memory that stand for a file.
  InputFile(std::string name, std::string bytes);
  InputFile(const InputFile&) = delete;
  InputFile& operator=(const InputFile&) = delete;
  ~InputFile();

  const std::string& path() const { return path_; }
  std::uint64_t size() const { return size_; }
  bool holds(std::uint64_t offset, std::uint64_t length) const {
    return offset <= size_ && length <= size_ - offset;
  }

  /// Fails past the end, and if the file has been rewritten since it was opened.
  void read(std::uint64_t offset, std::span<std::byte> into) const;
  std::string read(std::uint64_t offset, std::uint64_t length) const;
  /// The first bytes, or all of a shorter file.
  std::string head(std::uint64_t length) const;

  /// What the file is, as in "an HTML page", if it is a kind that is often given by mistake; else empty.
  std::string foreign_kind() const;

 private:
  class Descriptor;

  std::string path_;
  std::uint64_t size_ = 0;
  bool in_memory_ = false;
  std::string bytes_;
  std::unique_ptr<Descriptor> descriptor_;
  std::uint64_t stamp_ = 0;
};

}  // namespace nnpa
