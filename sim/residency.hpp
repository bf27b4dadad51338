// Which of an instruction's data is in the cache, and which comes from DRAM.
#pragma once

#include <cstddef>
#include <cstdint>
#include <map>

#include "nnpa/sim/model/job.hpp"
#include "nnpa/sim/settings/settings.hpp"

namespace nnpa::sim {

/// The cache is not simulated line by line. It is taken to keep its capacity's worth of a working set that is
/// read over and over: the model's weights from one inference to the next, and an instruction's own operands.
class Residency {
 public:
  std::uint64_t weight_footprint = 0;

  void declare_weights(const std::byte* address, std::uint64_t bytes);
  void forget_weights(const std::byte* address);

  /// Sets the job's shares of DRAM traffic.
  void locate(const Settings& settings, Job& job) const;

 private:
  bool is_weights(const std::byte* address) const;

  /// Sizes, by first address.
  std::map<std::uintptr_t, std::uint64_t> weights_;
};

}  // namespace nnpa::sim
