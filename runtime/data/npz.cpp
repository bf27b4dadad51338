// Reads the zip archives that numpy.savez and numpy.savez_compressed write.
#include <zip.h>

#include <algorithm>
#include <exception>
#include <memory>
#include <new>

#include "nnpa/runtime/data/npy.hpp"
#include "nnpa/runtime/graph/memory_limit.hpp"
#include "nnpa/runtime/graph/messages.hpp"

namespace nnpa::npy {
namespace {

constexpr std::string_view kLocalHeader = "PK\3\4", kDirectoryEnd = "PK\5\6";
constexpr std::uint64_t kDeflateBestRatio = 1032;

/// libzip's view of an InputFile, which may stand for a pipe or for bytes in memory.
class ZipArchive {
 public:
  explicit ZipArchive(const InputFile& file) : file_(file) {
    zip_source_t* const source = zip_source_function_create(serve, this, &source_error_);
    if (source == nullptr) throw std::bad_alloc();
    zip_error_t error{};
    archive_.reset(zip_open_from_source(source, ZIP_RDONLY, &error));
    if (archive_ != nullptr) return;
    zip_source_free(source);
    fail_with(&error);
  }
  ZipArchive(const ZipArchive&) = delete;
  ZipArchive& operator=(const ZipArchive&) = delete;
  ~ZipArchive() = default;

  std::uint64_t size() const { return zip_get_num_entries(archive_.get(), 0); }

  zip_stat_t member(std::uint64_t index) {
    zip_stat_t member{};
    if (zip_stat_index(archive_.get(), index, ZIP_FL_ENC_RAW, &member) != 0)
      fail_with(zip_get_error(archive_.get()));
    return member;
  }

  std::string read(const zip_stat_t& member) {
    require(member.comp_method == ZIP_CM_STORE || member.comp_method == ZIP_CM_DEFLATE,
            "zip compression method ", member.comp_method, " is not supported");
    require(member.encryption_method == ZIP_EM_NONE, "it is encrypted");
    // The directory's sizes are only claims, so they must be possible before they cost any memory.
    const std::uint64_t best_ratio = member.comp_method == ZIP_CM_STORE ? 1 : kDeflateBestRatio;
    require(member.comp_size <= file_.size() && member.size <= member.comp_size * best_ratio,
            "the archive is damaged");
    MemoryLimit::check(member.size, "the array");

    const std::unique_ptr<zip_file_t, decltype(&zip_fclose)> stream(
        zip_fopen_index(archive_.get(), member.index, 0), zip_fclose);
    if (stream == nullptr) fail_with(zip_get_error(archive_.get()));
    // Asking for one byte more makes libzip reach the end, where it checks the checksum.
    std::string bytes(member.size + 1, '\0');
    std::uint64_t filled = 0;
    while (filled < bytes.size()) {
      // zlib counts in 32 bits.
      const zip_int64_t count =
          zip_fread(stream.get(), &bytes[filled], std::min<std::uint64_t>(bytes.size() - filled, 1 << 30));
      if (count < 0) fail_with(zip_file_get_error(stream.get()));
      if (count == 0) break;
      filled += count;
    }
    require(filled == member.size, "the archive is damaged");
    bytes.pop_back();
    return bytes;
  }

 private:
  [[noreturn]] void fail_with(const zip_error_t* error) const {
    if (read_failure_) std::rethrow_exception(read_failure_);
    switch (zip_error_code_zip(error)) {
      case ZIP_ER_MEMORY: throw std::bad_alloc();
#ifdef ZIP_ER_TRUNCATED_ZIP  // Older versions of libzip have no such code.
      case ZIP_ER_TRUNCATED_ZIP:
#endif
      // The file starts as an archive does, so what libzip misses is the directory at its end.
      case ZIP_ER_NOZIP: fail("the archive is truncated or its directory is damaged");
      case ZIP_ER_CRC: fail("its checksum is wrong: the archive is damaged");
      case ZIP_ER_ZLIB: fail("its compressed data is damaged");
      case ZIP_ER_MULTIDISK: fail("the archive is one part of several");
      default: fail("the archive is damaged");
    }
  }

  /// libzip's callback. An exception must not pass through its C frames, so it is kept for fail_with.
  static zip_int64_t serve(void* self, void* data, zip_uint64_t length, zip_source_cmd_t command) {
    auto& archive = *static_cast<ZipArchive*>(self);
    try {
      return archive.answer(command, data, length);
    } catch (...) {
      archive.read_failure_ = std::current_exception();
      zip_error_set(&archive.source_error_, ZIP_ER_READ, 0);
      return -1;
    }
  }

  zip_int64_t answer(zip_source_cmd_t command, void* data, std::uint64_t length) {
    switch (command) {
      case ZIP_SOURCE_SUPPORTS: return ZIP_SOURCE_SUPPORTS_SEEKABLE;
      case ZIP_SOURCE_ERROR: return zip_error_to_data(&source_error_, data, length);
      case ZIP_SOURCE_TELL: return static_cast<zip_int64_t>(position_);
      case ZIP_SOURCE_OPEN: position_ = 0; return 0;
      case ZIP_SOURCE_READ:
        length = std::min(length, file_.size() - position_);
        file_.read(position_, {static_cast<std::byte*>(data), length});
        position_ += length;
        return static_cast<zip_int64_t>(length);
      case ZIP_SOURCE_SEEK: {
        const zip_int64_t target =
            zip_source_seek_compute_offset(position_, file_.size(), data, length, &source_error_);
        if (target < 0) return -1;
        position_ = target;
        return 0;
      }
      case ZIP_SOURCE_STAT: {
        auto& status = *static_cast<zip_stat_t*>(data);
        status.size = file_.size();
        status.valid |= ZIP_STAT_SIZE;
        return sizeof status;
      }
      default: return 0;
    }
  }

  const InputFile& file_;
  std::uint64_t position_ = 0;
  zip_error_t source_error_{};
  std::exception_ptr read_failure_;
  /// It comes last, because discarding it calls back into the members above.
  std::unique_ptr<zip_t, decltype(&zip_discard)> archive_{nullptr, zip_discard};
};

}  // namespace

bool is_archive(const InputFile& file) {
  return file.head(4) == kLocalHeader || file.head(4) == kDirectoryEnd;
}

std::vector<std::pair<std::string, Tensor>> read_archive(const InputFile& file) {
  ZipArchive archive(file);
  std::vector<std::pair<std::string, Tensor>> arrays;
  std::uint64_t total_bytes = 0;
  for (std::uint64_t index = 0; index < archive.size(); ++index) {
    const zip_stat_t member = archive.member(index);
    const std::string name = member.name;
    require(name.ends_with(".npy"), "not an .npz file: the archive holds '", name, "'");
    const Tensor array = at_place(name, [&] { return read_array(InputFile(name, archive.read(member))); });
    MemoryLimit::check(total_bytes += array.byte_size(), "the archive");
    arrays.emplace_back(name.substr(0, name.size() - 4), array);
  }
  return arrays;
}

}  // namespace nnpa::npy
