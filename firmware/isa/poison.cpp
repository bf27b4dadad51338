// Walks the sticks of a tensor, and fills what its elements leave over.
#include "nnpa/firmware/isa/poison.hpp"

#include <algorithm>
#include <array>
#include <bit>

#include "nnpa/firmware/isa/float16.hpp"

namespace nnpa::isa {

void poison(std::byte* buffer, std::uint64_t begin, std::uint64_t end) {
  constexpr auto kPattern = std::bit_cast<std::array<std::byte, 2>>(kNinf);
  for (std::uint64_t i = begin; i < end; ++i) buffer[i] = kPattern[i % 2];
}

void poison_padding(const TensorView& view) {
  const Dims& dims = view.dims;
  const bool paired = view.layout == Layout::weights;
  const std::uint64_t lane_bytes = kStickBytes / view.lanes();
  const std::uint64_t used_sticks = paired ? ceil_div(dims.e2, 2) : dims.e2;
  for (std::uint64_t plane = 0; plane < std::uint64_t{dims.e4} * dims.e3; ++plane) {
    for (std::uint64_t e1 = 0; e1 < dims.e1; e1 += view.lanes()) {
      const std::uint64_t used_bytes = std::min(view.lanes(), dims.e1 - e1) * lane_bytes;
      std::byte* stick = view.data + view.offset(plane / dims.e3, plane % dims.e3, 0, e1);
      for (std::uint64_t i = 0; i < view.padded_sticks(); ++i, stick += kStickBytes) {
        poison(stick, i < used_sticks ? used_bytes : 0, kStickBytes);
        if (!paired || 2 * i + 1 != dims.e2) continue;
        for (std::uint64_t odd = 1; odd < used_bytes; odd += 2) poison(stick, odd, odd + 1);
      }
    }
  }
}

}  // namespace nnpa::isa
