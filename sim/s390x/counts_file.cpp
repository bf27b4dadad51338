// The file is read and not mapped, so a guest that truncates it cannot raise SIGBUS here.
#include "nnpa/sim/s390x/counts_file.hpp"

#include <fcntl.h>

#include "nnpa/sim/s390x/byte_order.hpp"

namespace nnpa::s390x {

CountsFile::CountsFile(const std::filesystem::path& path) : file_(open(path.c_str(), O_RDONLY | O_CLOEXEC)) {
  if (!file_.is_open()) throw_errno("cannot read '" + path.string() + "'");
}

std::vector<CountsSlot> CountsFile::take_all() {
  std::vector<CountsSlot> slots;
  for (std::size_t i = 0; i < kCountsSlots; ++i) {
    if (const CountsSlot slot = take_slot(i); slot.executed != ConversionCounts{}) slots.push_back(slot);
  }
  return slots;
}

CountsSlot CountsFile::take_slot(std::size_t index) {
  // No thread gets this far in a day, so a larger step is a stray write of the program's.
  constexpr std::uint64_t kImplausible = std::uint64_t{1} << 40;
  const std::lock_guard lock(mutex_);
  CountsSlot slot;
  if (pread(file_.number(), &slot, sizeof slot, static_cast<off_t>(index * sizeof slot)) != sizeof slot)
    return {};
  swap_words(slot);
  for (std::size_t i = 0; i < kConversions; ++i) {
    const std::uint64_t step = slot.executed[i] - std::exchange(taken_[index][i], slot.executed[i]);
    slot.executed[i] = step < kImplausible ? step : 0;
  }
  return slot;
}

}  // namespace nnpa::s390x
