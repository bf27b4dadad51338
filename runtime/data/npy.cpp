#include "nnpa/runtime/data/npy.hpp"

#include <array>
#include <charconv>

#include "nnpa/runtime/data/unicode.hpp"
#include "nnpa/runtime/graph/memory_limit.hpp"
#include "nnpa/runtime/graph/option_text.hpp"

namespace nnpa::npy {
namespace {

constexpr std::string_view kMagic = "\x93NUMPY";

constexpr auto kTypeCodes = std::to_array<std::pair<std::string_view, DType>>({
    {"f2", DType::float16},
    {"f4", DType::float32},
    {"f8", DType::float64},
    {"b1", DType::boolean},
    {"i1", DType::int8},
    {"i2", DType::int16},
    {"i4", DType::int32},
    {"i8", DType::int64},
    {"u1", DType::uint8},
    {"u2", DType::uint16},
    {"u4", DType::uint32},
    {"u8", DType::uint64},
});

/// The header is a Python dictionary. Returns the text from the start of a key's value.
std::string_view value_after(std::string_view dictionary, std::string_view key) {
  const std::size_t colon = dictionary.find(':', dictionary.find(key));
  require(colon != std::string_view::npos, "the .npy header has no '", key, "'");
  return dictionary.substr(std::min(dictionary.find_first_not_of(' ', colon + 1), dictionary.size()));
}

/// What lies between the first character and `closer`.
std::string_view enclosed(std::string_view value, char closer) {
  const std::size_t end = value.find(closer, 1);
  require(end != std::string_view::npos, "the .npy header is damaged");
  return value.substr(1, end - 1);
}

Shape read_npy_shape(std::string_view dictionary) {
  Shape shape;
  for (const std::string& part : split_list(enclosed(value_after(dictionary, "shape"), ')'))) {
    if (part.empty()) continue;
    const auto [end, error] = std::from_chars(part.data(), part.data() + part.size(), shape.emplace_back());
    // Python 2 wrote an L after long integers.
    require(error == std::errc() && (*end == '\0' || *end == 'L'), "the .npy shape has the dimension '", part,
            "'");
  }
  require(shape.size() <= kMaxRank, "rank ", shape.size(), " is over the limit of ", kMaxRank);
  return shape;
}

struct ElementFormat {
  DType dtype;
  /// An element is some units, whose bytes the byte order applies to: one number, or a string's characters.
  std::size_t unit_bytes;
  std::int64_t units = 1;
};

ElementFormat format_from_descriptor(std::string_view descriptor) {
  const std::string_view code =
      descriptor.substr(std::min(descriptor.find_first_not_of("<>|="), descriptor.size()));
  for (const auto& [known, dtype] : kTypeCodes) {
    if (code == known) return {dtype, element_size(dtype)};
  }
  if (std::uint32_t length = 0;
      (code.starts_with('U') || code.starts_with('S')) &&
      std::from_chars(code.data() + 1, code.data() + code.size(), length).ec == std::errc())
    return {DType::string, code[0] == 'U' ? sizeof(char32_t) : 1, length};
  require(!code.starts_with('O'),
          "the array holds pickled Python objects; save a plain numeric array, or strings with astype(str)");
  fail("the array's element type, '", descriptor, "', is no string, bool, integer or float of up to 64 bits");
}

/// Each string is padded with zeros to the format's length.
Tensor strings_from(const Tensor& stored, const Shape& shape, ElementFormat format) {
  MemoryLimit::check(element_count(shape) * sizeof(std::string), "an array of strings");
  std::vector<std::string> words(element_count(shape));
  const std::size_t length = format.units;
  for (std::size_t i = 0; i < words.size(); ++i) {
    words[i] = format.unit_bytes == 1 ? std::string(stored.data<char>() + i * length, length)
                                      : unicode::to_utf8({stored.data<char32_t>() + i * length, length});
    words[i].erase(words[i].find_last_not_of('\0') + 1);
  }
  return Tensor::of_strings(shape, words);
}

std::string header(std::string_view descriptor, const Shape& shape) {
  std::string dictionary = text("{'descr': '", descriptor, "', 'fortran_order': False, 'shape': (");
  for (const std::int64_t dim : shape) dictionary += text(dim, ", ");
  dictionary += ")}";
  // The data starts at a multiple of 64 bytes: after ten of preamble, the dictionary and a newline.
  dictionary.append(63 - ((10 + dictionary.size()) % 64), ' ').push_back('\n');
  const std::string version_and_size = {1, 0, static_cast<char>(dictionary.size() & 0xFF),
                                        static_cast<char>(dictionary.size() >> 8)};
  return text(kMagic, version_and_size, dictionary);
}

void write_strings(const Tensor& tensor, const std::function<void(std::string_view)>& write) {
  std::vector<std::u32string> words;
  std::size_t length = 1;
  for (const std::string& word : tensor.strings())
    length = std::max(length, words.emplace_back(unicode::to_utf32(word)).size());
  write(header(text("<U", length), tensor.shape()));
  for (std::u32string word : words) {
    word.resize(length);
    write({reinterpret_cast<const char*>(word.data()), length * sizeof(char32_t)});
  }
}

Tensor from_fortran_order(const Tensor& stored) {
  const Shape& shape = stored.shape();
  const Shape strides = dense_strides(shape);
  const std::size_t cell = element_size(stored.dtype());
  Tensor result(stored.type());
  Shape index(shape.size());
  std::int64_t target = 0;
  for (std::int64_t i = 0; i < stored.size(); ++i) {
    std::copy_n(stored.bytes() + (i * cell), cell, result.bytes() + (target * cell));
    for (std::size_t axis = 0; axis < shape.size(); ++axis) {
      target += strides[axis];
      if (++index[axis] < shape[axis]) break;
      target -= strides[axis] * std::exchange(index[axis], 0);
    }
  }
  result.own_strings();
  return result;
}

}  // namespace

bool is_array(const InputFile& file) { return file.head(kMagic.size()) == kMagic; }

Tensor read_array(const InputFile& file) {
  require(is_array(file), "not a NumPy array");
  require(file.size() >= 12, "the .npy header is truncated");
  const std::string start = file.head(12);
  const int version = static_cast<unsigned char>(start[6]);
  require(version >= 1 && version <= 3, ".npy version ", version, " is unknown");
  const std::size_t header_start = version == 1 ? 10 : 12;
  std::uint64_t header_size = 0;
  for (std::size_t i = header_start; i-- > 8;)
    header_size = (header_size << 8) | static_cast<unsigned char>(start[i]);
  require(file.holds(header_start, header_size), "the .npy header is truncated");
  const std::string dictionary = file.read(header_start, header_size);

  const std::string_view quoted = value_after(dictionary, "descr");
  require(quoted.starts_with('\'') || quoted.starts_with('"'),
          "the array is a structured one; save a plain numeric array");
  const std::string_view descriptor = enclosed(quoted, quoted.front());
  const ElementFormat format = format_from_descriptor(descriptor);
  const TensorType type{format.dtype, read_npy_shape(dictionary)};
  const std::int64_t units = element_count(std::array{type.size(), format.units});
  const std::uint64_t data_start = header_start + header_size, available = file.size() - data_start;
  const std::uint64_t needed = units * format.unit_bytes;
  require(available == needed,
          available < needed ? "the file is truncated: " : "the file is too long: ", type.describe(),
          " needs ", needed, " bytes of data, but has ", available);

  Tensor tensor(type.dtype == DType::string ? TensorType{DType::uint8, {static_cast<std::int64_t>(needed)}}
                                            : type);
  const std::span bytes(tensor.bytes(), tensor.byte_size());
  file.read(data_start, bytes);
  if (descriptor.starts_with('>')) {
    const std::size_t unit = format.unit_bytes;
    for (std::size_t i = 0; i < bytes.size(); i += unit) std::ranges::reverse(bytes.subspan(i, unit));
  }
  if (type.dtype == DType::string) tensor = strings_from(tensor, type.shape, format);
  if (type.dtype == DType::boolean) {
    for (std::byte& cell : bytes) cell = std::min(cell, std::byte{1});
  }
  return value_after(dictionary, "fortran_order").starts_with("True") ? from_fortran_order(tensor) : tensor;
}

void write_array(const Tensor& tensor, const std::function<void(std::string_view)>& write) {
  if (tensor.dtype() == DType::string) return write_strings(tensor, write);
  const auto code =
      std::ranges::find(kTypeCodes, held_as(tensor.dtype()), &std::pair<std::string_view, DType>::second);
  require(code != kTypeCodes.end(), "NumPy has no ", dtype_name(tensor.dtype()));
  write(header(text(element_size(tensor.dtype()) == 1 ? "|" : "<", code->first), tensor.shape()));
  write({tensor.data<char>(), tensor.byte_size()});
}

}  // namespace nnpa::npy
