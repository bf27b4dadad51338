#include "nnpa/runtime/graph/tensor.hpp"

#include <atomic>
#include <cstring>
#include <limits>
#include <mutex>

#include "nnpa/runtime/graph/half.hpp"
#include "nnpa/runtime/graph/hash.hpp"
#include "nnpa/runtime/graph/memory_limit.hpp"
#include "nnpa/runtime/graph/string_pool.hpp"
#include "nnpa/runtime/graph/tensor_memory.hpp"

namespace nnpa {
namespace {

// Up to this size a tensor is identified by its contents, so that equal shapes and scales are equal.
constexpr std::size_t kHashedBytes = 1024;

std::uint64_t fresh_identity() {
  static std::atomic<std::uint64_t> next{1};
  return next++;
}

template <typename To, typename From>
To convert_element(From value) {
  if constexpr (std::is_integral_v<To> && std::is_floating_point_v<From>) {
    if (std::isnan(value)) return 0;
    if (value >= 0x1p63) return std::numeric_limits<To>::max();
    if (value < -0x1p63) return std::numeric_limits<To>::min();
  }
  return static_cast<To>(value);
}

template <typename To>
std::vector<To> convert_elements(const Tensor& tensor) {
  MemoryLimit::check(tensor.size() * sizeof(To), "a converted tensor");
  std::vector<To> result(tensor.size());
  if (is_half(tensor.dtype())) {
    const auto* cells = tensor.data<std::uint16_t>();
    for (std::size_t i = 0; i < result.size(); ++i)
      result[i] = convert_element<To>(widen_half(tensor.dtype(), cells[i]));
  } else {
    dispatch(tensor.dtype(), [&]<typename T>(T) {
      std::transform(tensor.data<T>(), tensor.data<T>() + tensor.size(), result.begin(),
                     convert_element<To, T>);
    });
  }
  return result;
}

}  // namespace

struct Tensor::Storage {
  std::uint64_t identity = fresh_identity();
  TensorMemory buffer;
  std::shared_ptr<void> referents;

  // Deferred tensors only. `fill` gets the type that it was promised, whatever shape a sharer has.
  TensorType fill_type;
  std::function<void(Tensor&)> fill;
  bool is_absent = false;
  std::mutex filling;
  std::atomic<std::byte*> filled{nullptr};
};

Tensor::Tensor() = default;
Tensor::Tensor(const Tensor&) = default;
Tensor::Tensor(Tensor&&) noexcept = default;
Tensor& Tensor::operator=(const Tensor&) = default;
Tensor& Tensor::operator=(Tensor&&) noexcept = default;
Tensor::~Tensor() = default;

Tensor::Tensor(TensorType type, std::shared_ptr<Storage> storage, std::byte* data)
    : type_(std::move(type)), size_(type_.size()), storage_(std::move(storage)), data_(data) {
  if (element_size(dtype()) == 0) unsupported("the element type ", dtype_name(dtype()), " is not supported");
  require(shape().size() <= kMaxRank, "rank ", rank(), " is over the limit of ", kMaxRank);
}

Tensor::Tensor(TensorType type) : Tensor(std::move(type), std::make_shared<Storage>(), nullptr) {
  MemoryLimit::check(byte_size(), "a tensor");
  storage_->buffer = allocate_tensor_memory(byte_size());
  data_ = storage_->buffer.get();
}

Tensor Tensor::zeros(TensorType type) {
  Tensor tensor(std::move(type));
  std::memset(tensor.bytes(), 0, tensor.byte_size());
  return tensor;
}

Tensor Tensor::borrow(TensorType type, void* data) {
  return {std::move(type), nullptr, static_cast<std::byte*>(data)};
}

Tensor Tensor::deferred(TensorType type, std::function<void(Tensor&)> fill, std::uint64_t identity) {
  auto storage = std::make_shared<Storage>();
  if (identity != 0) storage->identity = identity;
  storage->fill_type = type;
  storage->fill = std::move(fill);
  return {std::move(type), std::move(storage), nullptr};
}

Tensor Tensor::absent(TensorType type, std::string message) {
  Tensor tensor = deferred(std::move(type), [message = std::move(message)](Tensor&) { fail(message); });
  tensor.storage_->is_absent = true;
  return tensor;
}

Tensor Tensor::derived(TensorType type, std::function<void(Tensor&)> fill, std::uint64_t identity,
                       std::span<const Tensor> sources) {
  Tensor tensor = deferred(std::move(type), std::move(fill), identity);
  tensor.storage_->is_absent = std::ranges::any_of(sources, &Tensor::is_absent);
  return tensor;
}

bool Tensor::is_absent() const { return storage_ && storage_->is_absent; }

std::byte* Tensor::load() const {
  if (!storage_) return nullptr;
  if (std::byte* data = storage_->filled) return data;
  const std::scoped_lock lock(storage_->filling);
  if (!storage_->buffer) {
    Tensor target(storage_->fill_type);
    storage_->fill(target);
    target.own_strings();
    storage_->referents = target.referents();
    storage_->buffer = std::move(target.storage_->buffer);
    storage_->filled = storage_->buffer.get();
  }
  return storage_->filled;
}

bool Tensor::is_loaded() const { return data_ != nullptr || !storage_ || storage_->filled != nullptr; }

Tensor Tensor::snapshot() const {
  if (is_loaded()) return *this;
  Tensor target(storage_->fill_type);
  storage_->fill(target);
  target.own_strings();
  return target.reshaped(shape());
}

Tensor Tensor::reshaped(Shape shape) const {
  Tensor result({dtype(), std::move(shape)}, storage_, data_);
  require(result.size() == size(), "the shape ", this->shape(), " cannot become ", result.shape());
  return result;
}

Tensor Tensor::clone() const {
  Tensor copy(type_);
  copy.assign(*this);
  return copy;
}

void Tensor::assign(const Tensor& source) {
  require(source.dtype() == dtype() && source.size() == size(), source.type().describe(), " cannot fill ",
          type_.describe());
  std::copy_n(source.bytes(), byte_size(), bytes());
  own_strings();
}

Tensor Tensor::of_strings(Shape shape, const std::vector<std::string>& strings) {
  Tensor tensor({DType::string, std::move(shape)});
  require(tensor.size() == std::ssize(strings), strings.size(), " strings do not fill the shape ",
          tensor.shape());
  tensor.set_referents(string_pool::intern(strings, tensor.data<string_pool::Handle>()));
  return tensor;
}

std::vector<std::string> Tensor::strings() const {
  expect(DType::string);
  return string_pool::read({data<string_pool::Handle>(), static_cast<std::size_t>(size_)});
}

void Tensor::own_strings() {
  if (dtype() == DType::string)
    set_referents(string_pool::share({data<string_pool::Handle>(), static_cast<std::size_t>(size_)}));
}

const std::shared_ptr<void>& Tensor::referents() const {
  static const std::shared_ptr<void> none;
  return storage_ ? storage_->referents : none;
}

void Tensor::set_referents(std::shared_ptr<void> referents) {
  if (!storage_) storage_ = std::make_shared<Storage>();
  storage_->referents = std::move(referents);
}

Tensor Tensor::unshared() && {
  if (data_ != nullptr && storage_.use_count() == 1) return std::move(*this);
  return clone();
}

std::uint64_t Tensor::identity() const {
  Hash hash;
  hash.add(static_cast<std::uint64_t>(dtype())).add(shape());
  const bool by_contents = !storage_ || (data_ != nullptr && byte_size() <= kHashedBytes);
  return (by_contents ? hash.add(data_, byte_size()) : hash.add(storage_->identity)).value();
}

void Tensor::expect(DType dtype) const {
  if (dtype != held_as(type_.dtype))
    fail("the tensor holds ", dtype_name(type_.dtype), ", not ", dtype_name(dtype));
}

std::vector<std::int64_t> Tensor::to_ints() const { return convert_elements<std::int64_t>(*this); }
std::vector<double> Tensor::to_doubles() const { return convert_elements<double>(*this); }

}  // namespace nnpa
