// Statuses: their names, and the exception that carries one to the edge of the C API.
#pragma once

#include <zdnn.h>

#include <optional>
#include <stdexcept>
#include <string>
#include <string_view>

#include "nnpa/firmware/isa/device.hpp"

namespace nnpa::zdnn {

class Failure : public std::runtime_error {
 public:
  /// `fatal` marks a fault that would end the program on a real machine.
  Failure(zdnn_status status, const std::string& reason, bool fatal = false)
      : std::runtime_error(reason), status(status), fatal(fatal) {}

  zdnn_status status;
  bool fatal;
};

[[noreturn]] void fail(zdnn_status status, const std::string& reason);
[[noreturn]] void fail_fatally(zdnn_status status, const std::string& reason);

/// For a conversion that met `what`, as in "3 of the cells hold NINF". The reason adds the likeliest cause.
[[noreturn]] void fail_on_bad_values(zdnn_status status, const std::string& what);

/// Refuses a null pointer.
template <typename T>
T* required(T* pointer, const char* name) {
  if (pointer == nullptr) fail_fatally(ZDNN_INVALID_BUFFER, std::string(name) + " is null");
  return pointer;
}

/// Throws for a rejection; otherwise gives ZDNN_OK or the range violation.
zdnn_status status_of(const isa::Completion& completion);

std::string_view status_name(zdnn_status status);
/// Reads a status's name, or its number in decimal or hexadecimal.
std::optional<zdnn_status> parse_status(const std::string& text);

}  // namespace nnpa::zdnn
