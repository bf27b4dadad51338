// Reads the counts of conversions that the guest's threads keep.
#pragma once

#include <cstdint>
#include <filesystem>
#include <mutex>
#include <vector>

#include "nnpa/sim/s390x/descriptor.hpp"
#include "nnpa/sim/s390x/protocol.hpp"

namespace nnpa::s390x {

/// Each conversion is handed out once. Any thread may call.
class CountsFile {
 public:
  /// Throws std::system_error.
  explicit CountsFile(const std::filesystem::path& path);

  /// What a thread has executed since this was last asked.
  ConversionCounts take(std::uint64_t thread) { return take_slot(counts_slot_of(thread)).executed; }
  /// The same for every thread that has executed anything.
  std::vector<CountsSlot> take_all();

 private:
  CountsSlot take_slot(std::size_t index);

  Descriptor file_;
  std::mutex mutex_;
  std::vector<ConversionCounts> taken_{kCountsSlots};
};

}  // namespace nnpa::s390x
