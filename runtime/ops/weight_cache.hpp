// Weights in the form that a kernel wants: made on first use, and shared among a session's plans.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string_view>
#include <unordered_map>
#include <utility>

#include "nnpa/runtime/graph/hash.hpp"
#include "nnpa/runtime/graph/tensor.hpp"

namespace nnpa::ops {

template <typename T>
class Lazy {
 public:
  explicit Lazy(std::function<T()> make) : make_(std::move(make)) {}

  const T& get() {
    if (!value_) value_.emplace(make_());
    return *value_;
  }

 private:
  std::function<T()> make_;
  std::optional<T> value_;
};

template <typename T>
using Weights = std::shared_ptr<Lazy<T>>;

/// An entry lives as long as a plan holds it.
class WeightCache {
 public:
  template <typename T, typename... Arguments>
  std::shared_ptr<T> share(std::uint64_t key, Arguments&&... arguments) {
    std::weak_ptr<void>& entry = slot(key);
    if (const auto held = entry.lock()) return std::static_pointer_cast<T>(held);
    auto made = std::make_shared<T>(std::forward<Arguments>(arguments)...);
    entry = made;
    return made;
  }

  /// `make` sees a snapshot, so the source need not stay in memory beside its new form.
  template <typename T>
  Weights<T> derive(const Tensor& source, std::string_view form, std::function<T(const Tensor&)> make) {
    return share<Lazy<T>>(Hash().add(source.identity()).add(form).value(),
                          [source, make = std::move(make)] { return make(source.snapshot()); });
  }

 private:
  std::weak_ptr<void>& slot(std::uint64_t key);

  std::unordered_map<std::uint64_t, std::weak_ptr<void>> entries_;
  std::size_t sweep_at_ = 1024;
};

}  // namespace nnpa::ops
