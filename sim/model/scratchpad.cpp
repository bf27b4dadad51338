// Tracks which regions are occupied, and by whom.
#include "nnpa/sim/model/scratchpad.hpp"

#include <algorithm>
#include <stdexcept>
#include <string>

namespace nnpa::sim {
namespace {

using firmware::Region;

/// NINF in every cell, so that a stale read shows.
constexpr std::byte kPoison{0xFF};

bool overlap(const Region& a, const Region& b) {
  return a.offset < b.offset + b.bytes && b.offset < a.offset + a.bytes;
}

void expect_sound(bool holds, const Region& region, const char* fault) {
  if (holds) return;
  throw std::logic_error("firmware fault: " + std::to_string(region.bytes) + " bytes of scratchpad at " +
                         std::to_string(region.offset) + " " + fault);
}

}  // namespace

Scratchpad::Scratchpad(const sc_core::sc_module_name& name, Monitor& monitor)
    : sc_module(name), monitor_(monitor) {
  units.register_nb_transport_fw(this, &Scratchpad::access);
}

tlm::tlm_sync_enum Scratchpad::access(int /*unit*/, Claim& claim, tlm::tlm_phase& phase,
                                      sc_core::sc_time& /*delay*/) {
  const bool begins = phase == tlm::BEGIN_REQ;
  const std::uint64_t before = fill_;
  claim.op->for_each_touched([&](const Region& region) {
    if (begins && region.is_first_use) fill_ += region.bytes;
    if (!begins && region.is_last_use) fill_ -= region.bytes;
  });
  if (fill_ != before) monitor_.fill(fill_);

  if (claim.job->moves_data) {
    storage_.resize(monitor_.environment().settings.scratchpad_bytes, kPoison);
    claim.storage = storage_.data();
    begins ? check_claim(*claim.op) : check_release(*claim.op);
  }
  if (!begins) return tlm::TLM_COMPLETED;
  phase = tlm::BEGIN_RESP;
  return tlm::TLM_UPDATED;
}

void Scratchpad::check_claim(const firmware::MicroOp& op) {
  op.for_each_touched([&](const Region& region) {
    expect_sound(region.offset + region.bytes <= storage_.size(), region, "lie past its end");
    for (const firmware::MicroOp* other : running_) {
      other->for_each_touched([&](const Region& theirs) {
        expect_sound(!overlap(region, theirs) || !(region.is_written || theirs.is_written), region,
                     "are used while they are written");
      });
    }
    const auto holder =
        std::ranges::find_if(occupied_, [&](const Region& held) { return overlap(region, held); });
    if (region.is_first_use) {
      expect_sound(holder == occupied_.end(), region, "are overwritten while they are still needed");
      occupied_.push_back(region);
    } else {
      expect_sound(holder != occupied_.end() && holder->box == region.box, region,
                   "are read before they are written");
    }
  });
  running_.push_back(&op);
}

void Scratchpad::check_release(const firmware::MicroOp& op) {
  std::erase(running_, &op);
  op.for_each_touched([&](const Region& region) {
    if (!region.is_last_use) return;
    std::erase_if(occupied_, [&](const Region& held) { return held.offset == region.offset; });
    std::fill_n(storage_.begin() + region.offset, region.bytes, kPoison);
  });
}

}  // namespace nnpa::sim
