// The one exception that the runtime throws.
#pragma once

#include <concepts>
#include <cstdint>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

namespace nnpa {

/// The values are the command line's exit statuses.
enum class ErrorKind : std::uint8_t {
  invalid = 2,      ///< A bad file, input or setting.
  unsupported = 3,  ///< A valid model that cannot be run.
  output = 4,       ///< An output could not be written.
};

class Error : public std::runtime_error {
 public:
  Error(ErrorKind kind, const std::string& message) : std::runtime_error(message), kind_(kind) {}
  ErrorKind kind() const { return kind_; }

 private:
  ErrorKind kind_;
};

namespace detail {
void append(std::string& text, std::string_view part);
void append(std::string& text, double part);
/// As "[2, 3]".
void append(std::string& text, const std::vector<std::int64_t>& part);
template <std::integral T>
void append(std::string& text, T part) {
  text += std::to_string(part);
}
}  // namespace detail

/// Joins strings, numbers and shapes.
template <typename... Parts>
std::string text(const Parts&... parts) {
  std::string joined;
  (detail::append(joined, parts), ...);
  return joined;
}

template <typename... Parts>
[[noreturn, gnu::cold, gnu::noinline]] void fail(const Parts&... parts) {
  throw Error(ErrorKind::invalid, text(parts...));
}

template <typename... Parts>
[[noreturn, gnu::cold, gnu::noinline]] void unsupported(const Parts&... parts) {
  throw Error(ErrorKind::unsupported, text(parts...));
}

template <typename... Parts>
void require(bool holds, const Parts&... parts) {
  if (!holds) [[unlikely]]
    fail(parts...);
}

}  // namespace nnpa
