#include "nnpa/runtime/lowering/rules/phases.hpp"

#include <cstring>

#include "nnpa/runtime/lowering/lowering.hpp"

namespace nnpa::lowering {
namespace {

using isa::TensorView;

// Calls visit(stick of the phases, stick of the image); the second is null outside the image.
template <typename Visit>
void for_each_stick(const Phases& layout, const TensorView& phases, const TensorView& image,
                    const Visit& visit) {
  const PhaseAxis &h = layout.h, &w = layout.w;
  for (std::int64_t entry = 0; entry < phases.dims.e4; ++entry) {
    const std::int64_t phase = entry / image.dims.e4, sample = entry % image.dims.e4;
    for (std::int64_t channel = 0; channel < image.dims.e1; channel += isa::kStickCells) {
      for (std::int64_t i = 0; i < h.length; ++i) {
        const std::int64_t row = h.first + phase / w.phases * h.phase_step + i * h.step;
        for (std::int64_t j = 0; j < w.length; ++j) {
          const std::int64_t column = w.first + phase % w.phases * w.phase_step + j * w.step;
          const bool inside = row >= 0 && row < image.dims.e3 && column >= 0 && column < image.dims.e2;
          visit(phases.data + phases.offset(entry, i, j, channel),
                inside ? image.data + image.offset(sample, row, column, channel) : nullptr);
        }
      }
    }
  }
}

}  // namespace

void Phases::need_descriptor(std::int64_t images) const {
  lowering::need_descriptor(tile_axes({images, count(), h.length, w.length}, 2, 3, kNoAxis));
}

TensorView Phases::scratch(const DeviceCall& call, isa::Dims image) const {
  return call.scratch({static_cast<std::uint32_t>(image.e4 * count()), static_cast<std::uint32_t>(h.length),
                       static_cast<std::uint32_t>(w.length), image.e1});
}

TensorView Phases::split(const DeviceCall& call, const TensorView& image) const {
  const TensorView phases = scratch(call, image.dims);
  call.charge_copy("split phases", image, phases);
  if (!call.context().computes_values()) return phases;
  for_each_stick(*this, phases, image, [](std::byte* target, const std::byte* source) {
    source != nullptr ? std::memcpy(target, source, isa::kStickBytes)
                      : std::memset(target, 0, isa::kStickBytes);
  });
  return phases;
}

void Phases::merge(const DeviceCall& call, const TensorView& phases, const TensorView& image) const {
  call.charge_copy("merge phases", phases, image);
  if (!call.context().computes_values()) return;
  for_each_stick(*this, phases, image, [](const std::byte* source, std::byte* target) {
    if (target != nullptr) std::memcpy(target, source, isa::kStickBytes);
  });
}

}  // namespace nnpa::lowering
