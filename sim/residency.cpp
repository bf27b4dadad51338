// Shares of DRAM traffic from the sizes of working sets.
#include "nnpa/sim/residency.hpp"

#include <algorithm>
#include <bit>

#include "nnpa/firmware/box.hpp"

namespace nnpa::sim {

void Residency::declare_weights(const std::byte* address, std::uint64_t bytes) {
  weights_[std::bit_cast<std::uintptr_t>(address)] = bytes;
}

void Residency::forget_weights(const std::byte* address) {
  weights_.erase(std::bit_cast<std::uintptr_t>(address));
}

bool Residency::is_weights(const std::byte* address) const {
  const auto place = std::bit_cast<std::uintptr_t>(address);
  const auto above = weights_.upper_bound(place);
  if (above == weights_.begin()) return false;
  const auto& [start, bytes] = *std::prev(above);
  return place - start < bytes;
}

void Residency::locate(const Settings& settings, Job& job) const {
  std::uint64_t working_set = 0;
  for (std::size_t i = 0; i < firmware::kOperands; ++i) {
    const isa::TensorView& tensor = firmware::tensor_of(job.instruction, i);
    working_set += firmware::packed_sticks(tensor, tensor.dims) * isa::kStickBytes;
  }
  job.dram_share = settings.dram_share(working_set);
  const double weight_share = settings.dram_share(std::max(working_set, weight_footprint));
  for (std::size_t i = 0; i < firmware::kInputs; ++i) {
    const bool is_cold = weight_share > job.dram_share && is_weights(job.instruction.inputs[i].data);
    job.first_read_dram_share[i] = is_cold ? weight_share : job.dram_share;
  }
}

}  // namespace nnpa::sim
