// The format of the continuation-state buffer.
#include "nnpa/firmware/progress.hpp"

#include <cstring>

namespace nnpa::firmware {
namespace {

constexpr std::uint8_t kModelVersion = 1;
constexpr std::uint64_t kSignature = 0x6E6E70612D73696D;

struct SavedState {
  std::uint64_t signature, next_tile, range_violation;
};

}  // namespace

Progress load_progress(const isa::ParameterBlock& block) {
  if ((block.flags & isa::ParameterBlock::kContinuationFlag) == 0) return {};
  SavedState state{};
  std::memcpy(&state, block.continuation.data(), sizeof state);
  if (block.model_version != kModelVersion || state.signature != kSignature) return {};
  return {state.next_tile, state.range_violation != 0};
}

void save_progress(const Progress& progress, isa::ParameterBlock& block) {
  block.flags &= ~isa::ParameterBlock::kContinuationFlag;
  if (!progress.is_partial()) return;
  block.flags |= isa::ParameterBlock::kContinuationFlag;
  block.model_version = kModelVersion;
  const SavedState state{kSignature, progress.next_tile, progress.range_violation ? 1U : 0U};
  std::memcpy(block.continuation.data(), &state, sizeof state);
}

}  // namespace nnpa::firmware
