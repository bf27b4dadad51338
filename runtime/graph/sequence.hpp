// ONNX's sequence: a list of tensors of one element type, whose shapes may differ.
#pragma once

#include <memory>
#include <span>
#include <vector>

#include "nnpa/runtime/graph/tensor.hpp"

namespace nnpa {

/// Immutable. It travels between regions and through loops as a scalar Tensor of DType::sequence, so one plan
/// serves for sequences of any length.
class Sequence {
 public:
  explicit Sequence(std::vector<Tensor> items = {});
  /// Fails unless `tensor` came from as_tensor().
  static Sequence in(const Tensor& tensor);
  Tensor as_tensor() const;

  /// Valid until the next call of inserted() on any sequence.
  std::span<const Tensor> items() const { return {list_->items.data(), size_}; }
  std::int64_t size() const { return static_cast<std::int64_t>(size_); }

  /// Takes constant time at the end, where a loop appends.
  Sequence inserted(std::int64_t position, const Tensor& item) const;
  Sequence erased(std::int64_t position) const;

 private:
  /// A sequence shares its list with those that were made from it by appending.
  struct List {
    std::vector<Tensor> items;
    std::uint64_t bytes = 0;
  };

  std::shared_ptr<List> list_;
  std::size_t size_;
};

}  // namespace nnpa
