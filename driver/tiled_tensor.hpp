// A device tensor that owns its page-aligned buffer.
#pragma once

#include <cstddef>
#include <memory>

#include "nnpa/firmware/isa/tensor.hpp"

namespace nnpa::driver {

class TiledTensor {
 public:
  /// The buffer starts undefined. Throws std::bad_alloc.
  explicit TiledTensor(isa::Dims dims, isa::DataType type = isa::DataType::float16,
                       isa::Layout layout = isa::Layout::feature);

  const isa::TensorView& view() const { return view_; }

 private:
  struct Free {
    void operator()(std::byte* buffer) const;
  };

  isa::TensorView view_;
  std::unique_ptr<std::byte, Free> buffer_;
};

}  // namespace nnpa::driver
