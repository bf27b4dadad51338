#include "nnpa/runtime/graph/sequence.hpp"

#include "nnpa/runtime/graph/memory_limit.hpp"

namespace nnpa {
namespace {

void check_item(const Tensor& item, const Tensor& first) {
  require(item && item.dtype() != DType::sequence, "a sequence can hold only tensors");
  require(item.dtype() == first.dtype(), "a sequence of ", dtype_name(first.dtype()), " cannot hold ",
          dtype_name(item.dtype()));
}

}  // namespace

Sequence::Sequence(std::vector<Tensor> items)
    : list_(std::make_shared<List>(List{std::move(items)})), size_(list_->items.size()) {
  for (const Tensor& item : list_->items) {
    check_item(item, list_->items[0]);
    list_->bytes += item.byte_size();
  }
}

Sequence Sequence::in(const Tensor& tensor) {
  require(tensor.dtype() == DType::sequence && tensor.referents(), "it takes a sequence, not ",
          tensor.type().describe());
  return *static_cast<const Sequence*>(tensor.referents().get());
}

Tensor Sequence::as_tensor() const {
  Tensor tensor = Tensor::zeros({DType::sequence, {}});
  tensor.set_referents(std::make_shared<Sequence>(*this));
  return tensor;
}

Sequence Sequence::inserted(std::int64_t position, const Tensor& item) const {
  // An empty sequence may be a constant of a plan, which must not keep one run's tensors.
  if (size_ != 0 && position == size() && size_ == list_->items.size()) {
    check_item(item, list_->items[0]);
    MemoryLimit::check(list_->bytes + item.byte_size(), "a sequence");
    list_->items.push_back(item);
    list_->bytes += item.byte_size();
    Sequence longer = *this;
    ++longer.size_;
    return longer;
  }
  std::vector<Tensor> copy(items().begin(), items().end());
  copy.insert(copy.begin() + position, item);
  return Sequence(std::move(copy));
}

Sequence Sequence::erased(std::int64_t position) const {
  std::vector<Tensor> copy(items().begin(), items().end());
  copy.erase(copy.begin() + position);
  return Sequence(std::move(copy));
}

}  // namespace nnpa
