#include "nnpa/runtime/onnx/tensor_reader.hpp"

#include <bit>
#include <charconv>

#include "nnpa/runtime/graph/stored_elements.hpp"
#include "nnpa/runtime/onnx/skim.hpp"

namespace nnpa::onnx {
namespace {

static_assert(std::endian::native == std::endian::little, "raw tensor data is used without swapping bytes");

void expect_bytes(const TensorType& type, std::uint64_t bytes) {
  require(type.dtype != DType::string, "a tensor of strings cannot be stored as raw bytes");
  if (bytes != stored_bytes(type))
    fail(type.describe(), " needs ", stored_bytes(type), " bytes of data, but has ", bytes);
}

struct Extent {
  std::uint64_t offset = 0, length = 0;
};

Tensor tensor_in_file(const TensorType& type, const std::shared_ptr<const InputFile>& file,
                      const std::vector<Extent>& extents) {
  std::uint64_t total = 0;
  for (const auto& [offset, length] : extents) {
    require(file->holds(offset, length), "'", file->path(), "' is truncated: it has ", file->size(),
            " bytes, and the data is ", length, " bytes from offset ", offset);
    total += length;
  }
  expect_bytes(type, total);
  const auto fill = [file, extents](Tensor& tensor) {
    std::byte* next = tensor.bytes();
    for (const auto& [offset, length] : extents) {
      file->read(offset, {next, length});
      next += length;
    }
    decode_in_place(tensor);
  };
  if (total > kEagerBytes) return Tensor::deferred(type, fill);
  Tensor tensor(type);
  fill(tensor);
  return tensor;
}

template <typename Cell, typename List>
Tensor tensor_from_list(const TensorType& type, const List& list) {
  if (list.size() != type.size())
    fail(type.describe(), " needs ", type.size(), " values, but has ", list.size());
  Tensor tensor(type);
  std::transform(list.begin(), list.end(), tensor.data<Cell>(),
                 [](auto value) { return static_cast<Cell>(value); });
  return tensor;
}

Tensor tensor_from_lists(const wire::Tensor& message, const TensorType& type) {
  if (sub_byte_bits(type.dtype) != 0) {
    expect_bytes(type, message.int32s_size());
    Tensor tensor(type);
    std::ranges::copy(message.int32s(), tensor.data<std::uint8_t>());
    decode_in_place(tensor);
    return tensor;
  }
  switch (type.dtype) {
    case DType::string:
      require(message.strings_size() == type.size(), type.describe(), " needs ", type.size(),
              " values, but has ", message.strings_size());
      return Tensor::of_strings(type.shape, {message.strings().begin(), message.strings().end()});
    case DType::float32: return tensor_from_list<float>(type, message.floats());
    case DType::float64: return tensor_from_list<double>(type, message.doubles());
    case DType::int64: return tensor_from_list<std::int64_t>(type, message.int64s());
    case DType::uint64: return tensor_from_list<std::uint64_t>(type, message.uint64s());
    case DType::uint32: return tensor_from_list<std::uint32_t>(type, message.uint64s());
    case DType::int32: return tensor_from_list<std::int32_t>(type, message.int32s());
    case DType::boolean: return tensor_from_list<bool>(type, message.int32s());
    case DType::int8:
    case DType::uint8: return tensor_from_list<std::uint8_t>(type, message.int32s());
    default: return tensor_from_list<std::uint16_t>(type, message.int32s());
  }
}

TensorType checked_type(DType dtype, Shape shape) {
  require(dtype != DType::undefined, "it has no element type");
  if (element_size(dtype) == 0) unsupported("the element type ", dtype_name(dtype), " is not supported");
  require(shape.size() <= kMaxRank, "rank ", shape.size(), " is over the limit of ", kMaxRank);
  element_count(shape);
  return {dtype, std::move(shape)};
}

std::uint64_t entry_as_number(const wire::Tensor::Entry& entry) {
  const std::string& digits = entry.value();
  std::uint64_t number = 0;
  const auto [end, error] = std::from_chars(digits.data(), digits.data() + digits.size(), number);
  require(error == std::errc() && end == digits.data() + digits.size(), "its external data has the ",
          entry.key(), " '", digits, "', which is no byte count");
  return number;
}

TensorType type_of(const wire::Tensor& message) {
  return checked_type(dtype_from_code(message.dtype()), {message.dims().begin(), message.dims().end()});
}

/// The file of a tensor's external data, and where in it that lies.
std::pair<std::string, Extent> external_place(const wire::Tensor& message, const TensorType& type) {
  std::string location;
  Extent extent;
  for (const wire::Tensor::Entry& entry : message.external_data()) {
    if (entry.key() == "location") location = entry.value();
    if (entry.key() == "offset") extent.offset = entry_as_number(entry);
    if (entry.key() == "length") extent.length = entry_as_number(entry);
  }
  // Some exporters write a length of zero, which ONNX Runtime reads as they would no length at all.
  if (extent.length == 0) extent.length = stored_bytes(type);
  return {location, extent};
}

/// Sparse indices are either flat, or a row of coordinates for each value.
Ints flat_positions(const Tensor& indices, std::int64_t count, const Shape& shape) {
  const bool is_flat = indices.shape() == Shape{count};
  require(is_flat || indices.shape() == Shape{count, std::ssize(shape)}, "sparse indices of shape ",
          indices.shape(), " do not fit ", count, " values");
  const Shape bounds = is_flat ? Shape{element_count(shape)} : shape;
  const Ints coordinates = indices.to_ints();
  Ints positions(count);
  auto next = coordinates.begin();
  for (std::int64_t& position : positions) {
    for (const std::int64_t bound : bounds) {
      require(*next >= 0 && *next < bound, "the sparse index ", *next, " is out of range");
      position = (position * bound) + *next++;
    }
  }
  return positions;
}

}  // namespace

DType dtype_from_code(std::int32_t code) {
  require(code >= 0 && code < static_cast<int>(DType::sequence), code, " is not an element type");
  return static_cast<DType>(code);
}

bool lies_elsewhere(const wire::Tensor& message) {
  return message.location() == kExternalLocation || message.left_field_size() > 0;
}

std::uint64_t stored_bytes(const wire::Tensor& message) { return stored_bytes(type_of(message)); }

TensorReader::TensorReader(std::shared_ptr<const InputFile> file, ExternalData external)
    : file_(std::move(file)) {
  if (external == ExternalData::beside_the_file) external_.emplace(file_->path());
}

std::string TensorReader::raw_bytes(const wire::Tensor& message) {
  // This has it checked, whether or not the graph has read it.
  if (const Tensor tensor = read(message); tensor.is_absent()) tensor.bytes();
  if (message.location() == kExternalLocation) {
    const auto [location, extent] = external_place(message, type_of(message));
    return external_->open(location).file->read(extent.offset, extent.length);
  }
  std::string bytes;
  for (int i = 0; i < message.left_field_size(); ++i)
    bytes += file_->read(message.left_offset(i), message.left_length(i));
  return bytes;
}

std::vector<std::string> TensorReader::external_paths() const {
  return external_ ? external_->paths() : std::vector<std::string>();
}

Tensor TensorReader::read(const wire::Tensor& message) {
  const TensorType type = type_of(message);
  if (message.location() == kExternalLocation) return read_external(message, type);
  if (message.left_field_size() > 0) return read_left_in_file(message, type);
  if (message.raw().empty()) return tensor_from_lists(message, type);
  expect_bytes(type, message.raw().size());
  Tensor tensor(type);
  std::ranges::copy(message.raw(), tensor.data<char>());
  decode_in_place(tensor);
  return tensor;
}

Tensor TensorReader::read(const wire::SparseTensor& message) {
  const Tensor values = read(message.values());
  const TensorType type = checked_type(values.dtype(), {message.dims().begin(), message.dims().end()});
  const Ints positions =
      values.size() == 0 ? Ints() : flat_positions(read(message.indices()), values.size(), type.shape);
  return Tensor::deferred(type, [values, positions](Tensor& dense) {
    const std::size_t cell = element_size(dense.dtype());
    std::fill_n(dense.bytes(), dense.byte_size(), std::byte{0});
    for (std::size_t i = 0; i < positions.size(); ++i)
      std::copy_n(values.bytes() + (i * cell), cell, dense.bytes() + (positions[i] * cell));
  });
}

Tensor TensorReader::read_left_in_file(const wire::Tensor& message, const TensorType& type) const {
  const int count = message.left_field_size();
  require(message.left_offset_size() == count && message.left_length_size() == count, "it is damaged");
  std::vector<Extent> extents;
  for (int i = 0; i < count; ++i) {
    const std::uint32_t field = message.left_field(i);
    require(field == wire::Tensor::kRawFieldNumber ||
                type.dtype == (field == wire::Tensor::kFloatsFieldNumber ? DType::float32 : DType::float64),
            "its data is not of its type, ", dtype_name(type.dtype));
    extents.push_back({message.left_offset(i), message.left_length(i)});
  }
  return tensor_in_file(type, file_, extents);
}

Tensor TensorReader::read_external(const wire::Tensor& message, const TensorType& type) {
  require(external_.has_value(), "it has external data, which only a model loaded from a file may have");
  const auto [location, extent] = external_place(message, type);
  const ExternalFiles::Opened& opened = external_->open(location);
  if (opened.file) return tensor_in_file(type, opened.file, {extent});
  expect_bytes(type, extent.length);
  if (first_absence_.empty())
    first_absence_ = text(file_->path(), ": the initializer '", message.name(), "': ", opened.absence);
  return Tensor::absent(type, text("the value of '", message.name(), "' is needed: ", opened.absence));
}

}  // namespace nnpa::onnx
