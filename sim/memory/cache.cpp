// A set of ranges in order of address, threaded with a list in order of use.
#include "nnpa/sim/memory/cache.hpp"

#include <algorithm>
#include <utility>

namespace nnpa::sim {
namespace {

/// In timing mode any address is legal, so a range may run into the end of its space.
std::uint64_t end_of(Address address, std::uint64_t bytes) {
  return address.offset + std::min(bytes, UINT64_MAX - address.offset);
}

}  // namespace

Traffic Cache::access(const Access& access) {
  Traffic traffic;
  const std::uint64_t end = end_of(access.address, access.bytes);
  for (Address at = access.address; at.offset < end;) {
    auto range = first_above(at);
    const bool is_within = range != ranges_.end() && range->space == at.space && range->begin < end;
    if (is_within && range->begin <= at.offset) {
      range = isolate(range, at.offset, end);
      unlink(*range);
    } else if (is_within && &*range == oldest_ && room() == 0) {
      // Each byte that comes in evicts one of those ahead, so none of them will be there when it is reached.
      traffic.written_back += evict(std::min(range->end, end) - range->begin);
      continue;
    } else {
      const std::uint64_t gap_end = is_within ? range->begin : end;
      range = insert_before(range, {at.space, at.offset, gap_end, false, access.density});
      used_ += gap_end - at.offset;
      if (!access.is_write) traffic.fetched += static_cast<double>(gap_end - at.offset) * access.density;
    }
    if (access.is_write) {
      range->is_dirty = true;
      range->density = access.density;
    }
    at.offset = range->end;
    make_newest(range);
    while (used_ > capacity_) traffic.written_back += evict(used_ - capacity_);
  }
  return traffic;
}

std::uint64_t Cache::absent(const Access& access) const {
  const std::uint64_t begin = access.address.offset;
  const std::uint64_t end = end_of(access.address, access.bytes);
  std::uint64_t bytes = end - begin;
  for (auto range = first_within(access.address, end);
       range != ranges_.end() && range->space == access.address.space && range->begin < end; ++range) {
    bytes -= std::min(range->end, end) - std::max(range->begin, begin);
  }
  return bytes;
}

void Cache::discard(Address address, std::uint64_t bytes) {
  const std::uint64_t end = end_of(address, bytes);
  for (auto range = first_within(address, end); range != ranges_.end(); range = first_within(address, end)) {
    range = isolate(range, address.offset, end);
    used_ -= range->end - range->begin;
    unlink(*range);
    erase(range);
  }
}

void Cache::clear() {
  ranges_.clear();
  oldest_ = newest_ = nullptr;
  used_ = 0;
}

Cache::Place Cache::first_above(Address address) const {
  const Range key{.space = address.space, .end = address.offset};
  // A block's next column lies only a few ranges beyond its last, which is quicker to walk than to search.
  constexpr int kMostSteps = 8;
  if (newest_ != nullptr && newest_->space == key.space && newest_->end <= key.end) {
    Place next = newest_->place;
    for (int step = 0; step < kMostSteps; ++step) {
      ++next;
      if (next == ranges_.end() || key < *next) return next;
    }
  }
  return ranges_.upper_bound(key);
}

Cache::Place Cache::insert_before(Place next, const Range& range) {
  if (spare_) spare_.value() = range;
  const Place place = spare_ ? ranges_.insert(next, std::exchange(spare_, {})) : ranges_.insert(next, range);
  return place->place = place;
}

void Cache::erase(Place range) { spare_ = ranges_.extract(range); }

Cache::Place Cache::first_within(Address address, std::uint64_t limit) const {
  if (address.offset == limit) return ranges_.end();
  const auto range = first_above(address);
  return range != ranges_.end() && range->space == address.space && range->begin < limit ? range
                                                                                         : ranges_.end();
}

Cache::Place Cache::isolate(Place range, std::uint64_t begin, std::uint64_t end) {
  if (range->begin < begin) split_off_below(range, begin);
  return range->end > end ? split_off_below(range, end) : range;
}

Cache::Place Cache::split_off_below(Place range, std::uint64_t offset) {
  const auto lower =
      insert_before(range, {range->space, range->begin, offset, range->is_dirty, range->density});
  range->begin = offset;
  link_before(&*range, *lower);
  return lower;
}

void Cache::link_before(const Range* newer, const Range& range) {
  const Range*& back = newer != nullptr ? newer->older : newest_;
  range.older = back;
  range.newer = newer;
  (back != nullptr ? back->newer : oldest_) = &range;
  back = &range;
}

void Cache::unlink(const Range& range) {
  (range.older != nullptr ? range.older->newer : oldest_) = range.newer;
  (range.newer != nullptr ? range.newer->older : newest_) = range.older;
}

/// Joining keeps a stream in one range. It changes no order of eviction, so it does not matter whether two
/// buffers happen to be neighbours.
void Cache::make_newest(Place range) {
  const bool joins = newest_ != nullptr && newest_->space == range->space && newest_->end == range->begin &&
                     newest_->is_dirty == range->is_dirty && newest_->density == range->density;
  if (!joins) return link_before(nullptr, *range);
  const std::uint64_t end = range->end;
  erase(range);
  newest_->end = end;
}

double Cache::evict(std::uint64_t bytes) {
  const Range& victim = *oldest_;
  const std::uint64_t evicted = std::min(bytes, victim.end - victim.begin);
  const double written_back = victim.is_dirty ? static_cast<double>(evicted) * victim.density : 0;
  used_ -= evicted;
  victim.begin += evicted;
  if (victim.begin == victim.end) {
    unlink(victim);
    erase(victim.place);
  }
  return written_back;
}

}  // namespace nnpa::sim
