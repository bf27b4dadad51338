#include "nnpa/runtime/ops/state.hpp"

namespace nnpa::ops {
namespace {

TensorType with_rows(TensorType type, std::int64_t rows) {
  type.shape.end()[-2] = rows;
  return type;
}

/// Copies the first `count` rows of each matrix to row `first` of the target's.
void copy_rows(const Tensor& source, std::int64_t count, Tensor& target, std::int64_t first) {
  if (count == 0) return;
  const std::int64_t width = source.shape().back();
  const std::int64_t from = source.shape().end()[-2] * width, to = target.shape().end()[-2] * width;
  for (std::int64_t matrix = 0; matrix * from < source.size(); ++matrix)
    std::copy_n(source.data<float>() + matrix * from, count * width,
                target.data<float>() + matrix * to + first * width);
}

}  // namespace

void State::assign(Tensor value) {
  type_ = value.type();
  storage_ = std::move(value);
  new_rows_ = 0;
  has_written_ = false;
  ++revision_;
}

const float* State::matrix(std::int64_t index) const {
  return storage_.data<float>() + index * capacity() * type_.shape.back();
}

void State::write_rows(const Tensor& rows) {
  // A run that failed, or started again, has written these rows before.
  if (std::exchange(has_written_, true)) ++revision_;
  const std::int64_t count = rows.shape().end()[-2], needed = this->rows() + count;
  if (needed > capacity()) {
    Tensor larger(with_rows(type_, needed + needed / 2));
    copy_rows(storage_, this->rows(), larger, 0);
    storage_ = std::move(larger);
  }
  copy_rows(rows, count, storage_, this->rows());
}

void State::commit(Tensor result) {
  if (new_rows_ == 0) return assign(std::move(result));
  type_ = with_rows(type_, rows() + std::exchange(new_rows_, 0));
  has_written_ = false;
}

Tensor State::first_rows(std::int64_t count) const {
  if (type_.rank() < 2 || count == capacity()) return storage_;
  return Tensor::deferred(with_rows(type_, count), [storage = storage_, count](Tensor& target) {
    require(count <= storage.shape().end()[-2], "timing mode does not compute this value");
    copy_rows(storage, count, target, 0);
  });
}

}  // namespace nnpa::ops
