// Hands a micro-op's regions to the datapath. Nothing outside the scratchpad is within its reach.
#include "nnpa/sim/model/lockstep.hpp"

#include <stdexcept>

#include "nnpa/sim/datapath/datapath.hpp"

namespace nnpa::sim {

bool compute_block(const isa::Instruction& instruction, const isa::Extensions& extensions,
                   const firmware::MicroOp& op, std::byte* scratchpad) {
  using firmware::Fold;
  const auto block = [&](std::size_t operand) {
    const firmware::Region& region = op.regions[operand];
    std::byte* data = region.bytes != 0 ? scratchpad + region.offset : nullptr;
    return datapath::Block::packed(firmware::tensor_of(instruction, operand), region.box.origin,
                                   region.box.dims, data);
  };
  const datapath::ComputeStep step{
      &instruction, extensions, {block(0), block(1), block(2)}, {block(3), block(4)}};
  if (op.fold == Fold::stateless) return datapath::compute(step);

  const firmware::Region& region = op.regions[firmware::Buffers::kState];
  if (datapath::state_bytes(step) > region.bytes)
    throw std::logic_error("firmware fault: the running state overflows its buffer");
  std::byte* state = scratchpad + region.offset;
  bool violation = false;
  if (op.fold == Fold::first) violation = datapath::accumulate(step, state, datapath::Phase::first);
  if (op.fold == Fold::next) violation = datapath::accumulate(step, state, datapath::Phase::next);
  if (op.fold == Fold::second_pass)
    violation = datapath::accumulate(step, state, datapath::Phase::second_pass);
  if (op.writes_outputs) violation |= datapath::finish(step, state);
  return violation;
}

}  // namespace nnpa::sim
