// What the cache holds, kept as ranges of addresses so that a gigabyte costs no more than a line.
#pragma once

#include <cstdint>
#include <set>

#include "nnpa/sim/host/access.hpp"

namespace nnpa::sim {

/// Bytes of data that cross between the cache and DRAM.
struct Traffic {
  double fetched = 0, written_back = 0;

  double total() const { return fetched + written_back; }
  Traffic& operator+=(const Traffic& other) {
    fetched += other.fetched;
    written_back += other.written_back;
    return *this;
  }
};

/// A fully associative write-back cache that evicts the least recently used bytes. A write replaces whole
/// lines, so it fetches nothing. Padding takes room, as it does in a real cache, where the first sticks of
/// all pages compete for the same few sets.
class Cache {
 public:
  explicit Cache(std::uint64_t capacity) : capacity_(capacity) {}
  Cache(const Cache&) = delete;
  Cache& operator=(const Cache&) = delete;

  /// Goes through the range from its lowest address up, so a range may evict its own beginning.
  Traffic access(const Access& access);
  /// How many of the range's bytes are not in the cache.
  std::uint64_t absent(const Access& access) const;
  /// Drops a range without writing it back.
  void discard(Address address, std::uint64_t bytes);
  void clear();

  std::uint64_t capacity() const { return capacity_; }
  std::uint64_t room() const { return capacity_ - used_; }

 private:
  struct Range;
  using Place = std::set<Range>::const_iterator;

  /// Within a range, lower addresses were used earlier. Ranges never overlap, so their bounds can move
  /// without upsetting the order of the set.
  struct Range {
    std::uint64_t space = 0;
    mutable std::uint64_t begin = 0, end = 0;
    mutable bool is_dirty = false;
    mutable double density = 1;
    mutable const Range *older = nullptr, *newer = nullptr;
    mutable Place place{};

    bool operator<(const Range& other) const {
      return space != other.space ? space < other.space : end < other.end;
    }
  };

  /// The first range that ends above `address`, in its space or a later one.
  Place first_above(Address address) const;
  /// The same, or the end of the set if the space has none below `limit`.
  Place first_within(Address address, std::uint64_t limit) const;
  Place insert_before(Place next, const Range& range);
  void erase(Place range);
  /// Cuts a range so that one piece is its overlap with [begin, end), and returns that piece.
  Place isolate(Place range, std::uint64_t begin, std::uint64_t end);
  Place split_off_below(Place range, std::uint64_t offset);
  void link_before(const Range* newer, const Range& range);
  void unlink(const Range& range);
  void make_newest(Place range);
  /// Evicts from the start of the oldest range, and returns the bytes that are written back.
  double evict(std::uint64_t bytes);

  std::uint64_t capacity_, used_ = 0;
  std::set<Range> ranges_;
  /// A stream that misses evicts one range for each that it adds, so the node is used again.
  std::set<Range>::node_type spare_;
  const Range *oldest_ = nullptr, *newest_ = nullptr;
};

}  // namespace nnpa::sim
