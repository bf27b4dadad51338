#include "nnpa/runtime/graph/input_file.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cctype>
#include <cerrno>
#include <system_error>

#include "nnpa/runtime/graph/error.hpp"
#include "nnpa/runtime/graph/hash.hpp"
#include "nnpa/runtime/graph/memory_limit.hpp"

namespace nnpa {
namespace {

using namespace std::string_view_literals;

constexpr std::size_t kMaxStreamBytes = std::size_t{1} << 31;

[[noreturn]] void cannot_read(const std::string& path, int error) {
  fail("cannot read '", path, "': ", std::generic_category().message(error));
}

/// Changes when the file is rewritten or replaced.
std::uint64_t stamp_of(const struct stat& status) {
  return Hash()
      .add(status.st_ino)
      .add(status.st_size)
      .add(status.st_mtim.tv_sec)
      .add(status.st_mtim.tv_nsec)
      .value();
}

std::string read_stream(int descriptor, const std::string& path) {
  std::string bytes;
  std::array<char, 1 << 16> chunk{};
  while (const ssize_t count = ::read(descriptor, chunk.data(), chunk.size())) {
    if (count < 0 && errno == EINTR) continue;
    if (count < 0) cannot_read(path, errno);
    require(bytes.size() + count <= kMaxStreamBytes, "'", path, "' is a stream of more than 2 GiB");
    MemoryLimit::check(bytes.size() + count, path);
    bytes.append(chunk.data(), count);
  }
  return bytes;
}

struct Signature {
  std::size_t offset;
  std::string_view bytes, kind;
};

constexpr auto kSignatures = std::to_array<Signature>({
    {0, "version https://git-lfs", "a Git LFS pointer (fetch the real file with 'git lfs pull')"},
    {0, "PK\3\4", "a zip archive, such as a PyTorch or Keras checkpoint or an .npz file"},
    {0, "\x93NUMPY", "a NumPy array"},
    {0, "\x1F\x8B\x08", "a gzip archive"},
    {0,
     "\xFD"
     "7zXZ",
     "an xz archive"},
    {0, "\x89HDF", "an HDF5 file, such as a Keras checkpoint"},
    {0, "\x89PNG", "a PNG image"},
    {0, "\xFF\xD8\xFF", "a JPEG image"},
    {0, "GGUF", "a GGUF model"},
    {4, "ORTM", "a model in ONNX Runtime's own .ort format"},
    {4, "TFL3", "a TensorFlow Lite model"},
    {4, "\0\0\0\0{\""sv, "a safetensors file"},
});

}  // namespace

class InputFile::Descriptor {
 public:
  explicit Descriptor(const std::string& path) : number_(open(path.c_str(), O_RDONLY | O_CLOEXEC)) {
    if (number_ < 0) cannot_read(path, errno);
  }
  Descriptor(const Descriptor&) = delete;
  Descriptor& operator=(const Descriptor&) = delete;
  ~Descriptor() { close(number_); }

  int number() const { return number_; }
  struct stat status() const {
    struct stat result{};
    fstat(number_, &result);
    return result;
  }

 private:
  int number_;
};

InputFile::InputFile(std::string path, bool keep_open)
    : path_(std::move(path)), descriptor_(std::make_unique<Descriptor>(path_)) {
  const struct stat status = descriptor_->status();
  in_memory_ = !S_ISREG(status.st_mode);
  if (in_memory_) bytes_ = read_stream(descriptor_->number(), path_);
  size_ = in_memory_ ? bytes_.size() : status.st_size;
  stamp_ = stamp_of(status);
  if (in_memory_ || !keep_open) descriptor_.reset();
}

InputFile::InputFile(std::string name, std::string bytes)
    : path_(std::move(name)), size_(bytes.size()), in_memory_(true), bytes_(std::move(bytes)) {}

InputFile::~InputFile() = default;

void InputFile::read(std::uint64_t offset, std::span<std::byte> into) const {
  require(holds(offset, into.size()), "'", path_, "' is truncated");
  if (in_memory_) {
    std::copy_n(bytes_.data() + offset, into.size(), reinterpret_cast<char*>(into.data()));
    return;
  }
  const auto reopened = descriptor_ ? nullptr : std::make_unique<Descriptor>(path_);
  const Descriptor& file = descriptor_ ? *descriptor_ : *reopened;
  while (!into.empty()) {
    const ssize_t count = pread(file.number(), into.data(), into.size(), static_cast<off_t>(offset));
    if (count < 0 && errno == EINTR) continue;
    if (count < 0) cannot_read(path_, errno);
    if (count == 0) break;
    into = into.subspan(count);
    offset += count;
  }
  require(into.empty() && stamp_of(file.status()) == stamp_, "'", path_, "' has changed since it was opened");
}

std::string InputFile::read(std::uint64_t offset, std::uint64_t length) const {
  require(holds(offset, length), "'", path_, "' is truncated");
  MemoryLimit::check(length, path_);
  std::string bytes(length, '\0');
  read(offset, std::as_writable_bytes(std::span(bytes)));
  return bytes;
}

std::string InputFile::head(std::uint64_t length) const { return read(0, std::min(length, size_)); }

std::string InputFile::foreign_kind() const {
  if (size_ == 0) return "empty";
  std::string start = head(512);
  for (const auto& [offset, bytes, kind] : kSignatures) {
    if (start.size() > offset && start.compare(offset, bytes.size(), bytes) == 0) return std::string(kind);
  }
  if (std::ranges::any_of(start, [](unsigned char c) { return c < ' ' && std::isspace(c) == 0; })) return "";
  for (char& c : start) c = static_cast<char>(std::tolower(static_cast<unsigned char>(c)));
  if (start.find("<html") != std::string::npos || start.find("<!doctype html") != std::string::npos)
    return "an HTML page (download the raw file, not the page that shows it)";
  return "text";
}

}  // namespace nnpa
