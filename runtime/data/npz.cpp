// As much of the zip format as numpy.savez and numpy.savez_compressed write.
#include <zlib.h>

#include <memory>

#include "nnpa/runtime/data/npy.hpp"
#include "nnpa/runtime/graph/memory_limit.hpp"
#include "nnpa/runtime/graph/messages.hpp"

namespace nnpa::npy {
namespace {

constexpr std::string_view kLocalHeader = "PK\3\4", kDirectoryEntry = "PK\1\2", kDirectoryEnd = "PK\5\6";
constexpr std::uint64_t kLocalHeaderBytes = 30, kDirectoryEntryBytes = 46, kDirectoryEndBytes = 22;
constexpr std::uint64_t kLongestComment = 0xFFFF;
// numpy's zip writer moves a size or an offset to a zip64 field from 2 GiB on, and leaves this in its place.
constexpr std::uint64_t kInZip64Field = 0xFFFFFFFF;
constexpr std::uint64_t kDeflateBestRatio = 1032;

std::uint64_t little_endian(std::string_view record, std::size_t offset, std::size_t size) {
  require(offset + size <= record.size(), "the archive is damaged");
  std::uint64_t value = 0;
  for (std::size_t i = size; i-- > 0;) value = (value << 8) | static_cast<unsigned char>(record[offset + i]);
  return value;
}

std::string inflated(std::string packed, std::uint64_t size) {
  require(size <= packed.size() * kDeflateBestRatio, "the archive is damaged");
  MemoryLimit::check(size, "the array");
  std::string bytes(size, '\0');
  z_stream stream{};
  require(inflateInit2(&stream, -MAX_WBITS) == Z_OK, "zlib could not start");
  const std::unique_ptr<z_stream, decltype(&inflateEnd)> closer(&stream, inflateEnd);
  stream.next_in = reinterpret_cast<Bytef*>(packed.data());
  stream.avail_in = packed.size();
  stream.next_out = reinterpret_cast<Bytef*>(bytes.data());
  stream.avail_out = bytes.size();
  require(inflate(&stream, Z_FINISH) == Z_STREAM_END && stream.avail_out == 0,
          "its compressed data is damaged");
  return bytes;
}

std::string member_bytes(const InputFile& file, std::string_view entry) {
  const std::uint64_t method = little_endian(entry, 10, 2), packed_size = little_endian(entry, 20, 4);
  const std::uint64_t size = little_endian(entry, 24, 4), offset = little_endian(entry, 42, 4);
  require(std::max({packed_size, size, offset}) != kInZip64Field,
          "an .npz file is limited to 2 GiB; use .npy files");
  require(method == 0 || method == Z_DEFLATED, "zip compression method ", method, " is not supported");
  const std::string local = file.read(offset, kLocalHeaderBytes);
  std::string bytes = file.read(
      offset + kLocalHeaderBytes + little_endian(local, 26, 2) + little_endian(local, 28, 2), packed_size);
  if (method == Z_DEFLATED) bytes = inflated(std::move(bytes), size);
  require(
      crc32_z(0, reinterpret_cast<const Bytef*>(bytes.data()), bytes.size()) == little_endian(entry, 16, 4),
      "its checksum is wrong: the archive is damaged");
  return bytes;
}

}  // namespace

bool is_archive(const InputFile& file) {
  return file.head(4) == kLocalHeader || file.head(4) == kDirectoryEnd;
}

std::vector<std::pair<std::string, Tensor>> read_archive(const InputFile& file) {
  const std::uint64_t tail_size = std::min(file.size(), kDirectoryEndBytes + kLongestComment);
  const std::string tail = file.read(file.size() - tail_size, tail_size);
  const std::size_t end = tail.rfind(kDirectoryEnd);
  require(end != std::string::npos, "the archive is truncated");

  std::vector<std::pair<std::string, Tensor>> arrays;
  std::uint64_t offset = little_endian(tail, end + 16, 4), total_bytes = 0;
  for (std::uint64_t left = little_endian(tail, end + 10, 2); left > 0; --left) {
    const std::string entry = file.read(offset, kDirectoryEntryBytes);
    require(entry.starts_with(kDirectoryEntry), "the archive is damaged");
    const std::string name = file.read(offset + kDirectoryEntryBytes, little_endian(entry, 28, 2));
    offset += kDirectoryEntryBytes + name.size() + little_endian(entry, 30, 2) + little_endian(entry, 32, 2);
    require(name.ends_with(".npy"), "not an .npz file: the archive holds '", name, "'");
    const Tensor array =
        at_place(name, [&] { return read_array(InputFile(name, member_bytes(file, entry))); });
    MemoryLimit::check(total_bytes += array.byte_size(), "the archive");
    arrays.emplace_back(name.substr(0, name.size() - 4), array);
  }
  return arrays;
}

}  // namespace nnpa::npy
