// What tables and NumPy's strings need of libunistring. Text inside the runtime is UTF-8.
#pragma once

#include <string>
#include <string_view>

namespace nnpa::unicode {

bool is_utf8(std::string_view bytes);
/// Equal for strings that differ only in case, or in how their accents are composed.
std::string fold_case(std::string_view utf8);
/// Normalization form C.
std::string compose(std::string_view utf8);

// These fail on text that is not valid.
/// `encoding` is a name that iconv knows.
std::string decode(std::string_view bytes, const std::string& encoding);
std::string to_utf8(std::u32string_view characters);
std::u32string to_utf32(std::string_view utf8);

}  // namespace nnpa::unicode
