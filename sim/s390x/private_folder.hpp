// The folder in which the guest finds the server. Only its owner can enter it.
#pragma once

#include <filesystem>
#include <string_view>

namespace nnpa::s390x {

class PrivateFolder {
 public:
  /// Makes it, with the files that protocol.hpp names, except the socket. Throws std::runtime_error.
  PrivateFolder(const std::filesystem::path& guest, const std::filesystem::path& program);
  PrivateFolder(const PrivateFolder&) = delete;
  PrivateFolder& operator=(const PrivateFolder&) = delete;
  ~PrivateFolder() { remove(); }

  std::filesystem::path file(std::string_view name) const { return path_ / name; }

 private:
  void remove() const noexcept;

  std::filesystem::path path_;
};

}  // namespace nnpa::s390x
