// Turns ONNX's many ways of storing a tensor into a dense one.
#pragma once

#include <memory>
#include <optional>

#include "nnpa/runtime/graph/tensor.hpp"
#include "nnpa/runtime/onnx/external_files.hpp"
#include "nnpa/runtime/onnx/reader.hpp"
#include "nnpa_onnx_schema.pb.h"

namespace nnpa::onnx {

/// Fails on a code that ONNX cannot have.
DType dtype_from_code(std::int32_t code);

/// A tensor message's `location`, if its elements are in another file.
inline constexpr std::int32_t kExternalLocation = 1;

/// Whether the message only says where its elements are: in another file, or where skim() left them.
bool lies_elsewhere(const wire::Tensor& message);
/// The size of its elements as raw data.
std::uint64_t stored_bytes(const wire::Tensor& message);

class TensorReader {
 public:
  /// `file` is what the messages were skimmed from.
  TensorReader(std::shared_ptr<const InputFile> file, ExternalData external);

  Tensor read(const wire::Tensor& message);
  Tensor read(const wire::SparseTensor& message);

  /// The elements of a message that lies elsewhere, as its file has them.
  std::string raw_bytes(const wire::Tensor& message);
  /// The files of the external data that has been read so far.
  std::vector<std::string> external_paths() const;

  /// Why the first tensor that was read as absent is so. It is empty if there is none.
  const std::string& first_absence() const { return first_absence_; }

 private:
  Tensor read_external(const wire::Tensor& message, const TensorType& type);
  Tensor read_left_in_file(const wire::Tensor& message, const TensorType& type) const;

  std::shared_ptr<const InputFile> file_;
  std::optional<ExternalFiles> external_;
  std::string first_absence_;
};

}  // namespace nnpa::onnx
