#include "nnpa/runtime/data/unicode.hpp"

#include <unicase.h>
#include <uniconv.h>
#include <unistr.h>

#include <cerrno>
#include <memory>

#include "nnpa/runtime/graph/error.hpp"

namespace nnpa::unicode {
namespace {

const std::uint8_t* units_of(std::string_view text) {
  return reinterpret_cast<const std::uint8_t*>(text.data());
}

/// `call` takes the place for a length, and returns memory from malloc.
template <typename String, typename Call>
String result_of(const Call& call, std::string_view encoding) {
  std::size_t length = 0;
  const std::unique_ptr<void, decltype(&std::free)> units(call(&length), &std::free);
  require(units || errno != EINVAL, "the encoding '", encoding, "' is unknown, or the text is cut short");
  require(units != nullptr, "the text is not valid ", encoding);
  return {static_cast<const typename String::value_type*>(units.get()), length};
}

}  // namespace

bool is_utf8(std::string_view bytes) { return u8_check(units_of(bytes), bytes.size()) == nullptr; }

std::string fold_case(std::string_view utf8) {
  return result_of<std::string>(
      [&](std::size_t* length) {
        return u8_casefold(units_of(utf8), utf8.size(), nullptr, UNINORM_NFC, nullptr, length);
      },
      "UTF-8");
}

std::string compose(std::string_view utf8) {
  return result_of<std::string>(
      [&](std::size_t* length) {
        return u8_normalize(UNINORM_NFC, units_of(utf8), utf8.size(), nullptr, length);
      },
      "UTF-8");
}

std::string decode(std::string_view bytes, const std::string& encoding) {
  return result_of<std::string>(
      [&](std::size_t* length) {
        return u8_conv_from_encoding(encoding.c_str(), iconveh_error, bytes.data(), bytes.size(), nullptr,
                                     nullptr, length);
      },
      encoding);
}

std::string to_utf8(std::u32string_view characters) {
  const auto* units = reinterpret_cast<const std::uint32_t*>(characters.data());
  return result_of<std::string>(
      [&](std::size_t* length) { return u32_to_u8(units, characters.size(), nullptr, length); }, "UTF-32");
}

std::u32string to_utf32(std::string_view utf8) {
  return result_of<std::u32string>(
      [&](std::size_t* length) { return u8_to_u32(units_of(utf8), utf8.size(), nullptr, length); }, "UTF-8");
}

}  // namespace nnpa::unicode
