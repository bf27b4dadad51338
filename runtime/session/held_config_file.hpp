// Keeps the text of a configuration file in memory, under a path that can be read any number of times.
#pragma once

#include <memory>
#include <string>
#include <string_view>

namespace nnpa {

/// A pipe gives its text only once, and opening it again may wait for ever.
bool can_be_read_again(const std::string& path);

class HeldConfigFile {
 public:
  explicit HeldConfigFile(std::string_view contents);
  HeldConfigFile(const HeldConfigFile&) = delete;
  HeldConfigFile& operator=(const HeldConfigFile&) = delete;
  ~HeldConfigFile();

  /// If `path` is a pipe, reads it and points `path` at the copy. Otherwise returns null.
  static std::unique_ptr<HeldConfigFile> in_place_of_pipe(std::string& path);

  /// Good in this process and its forks, while the object lives.
  std::string path() const;

 private:
  int descriptor_;
};

}  // namespace nnpa
