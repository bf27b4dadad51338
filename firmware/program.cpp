// Turns steps into double-buffered loads, computations and stores, with the dependencies between them.
#include "nnpa/firmware/program.hpp"

#include <algorithm>

#include "nnpa/firmware/isa/functions.hpp"

namespace nnpa::firmware {
namespace {

std::uint64_t& after(MicroOp& op, Queue queue) { return op.after[static_cast<std::size_t>(queue)]; }

std::uint64_t pages_touched(const isa::TensorView& tensor, const Box& box) {
  const std::uint64_t page_rows = isa::kSticksPerPage * (tensor.layout == isa::Layout::weights ? 2 : 1);
  const std::uint64_t pages_down =
      (box.origin.e2 + box.dims.e2 - 1) / page_rows - box.origin.e2 / page_rows + 1;
  return pages_down * packed_sticks(tensor, {box.dims.e4, box.dims.e3, 1, box.dims.e1});
}

}  // namespace

void Program::start(const isa::Instruction& instruction, const Target& target, std::uint64_t first_tile) {
  instruction_ = &instruction;
  compute_opcode_ = Opcode::vector;
  if (isa::find_function(instruction.function)->uses_matrix_array()) {
    schedule_ = &storage_.emplace<MatrixSchedule>(instruction, target, known_cuts_);
    compute_opcode_ =
        instruction.inputs[1].type == isa::DataType::int8 ? Opcode::s8_matmul : Opcode::fp16_matmul;
  } else if (isa::is_pooling(instruction.function)) {
    schedule_ = &storage_.emplace<PoolingSchedule>(instruction, target);
  } else {
    schedule_ = &storage_.emplace<VectorSchedule>(instruction, target);
  }

  // An execution ends between tiles, where the scratchpad holds nothing that needs saving.
  const std::uint64_t tiles = schedule_->tiles();
  tile_ = first_tile < tiles ? first_tile : 0;
  tile_steps_ = schedule_->steps(tile_);
  end_tile_ = std::min(tiles, tile_ + isa::ceil_div(target.yield_after_steps, tile_steps_));
  index_ = 0;
  next_ = schedule_->step(tile_, 0);

  const Buffers buffers = schedule_->buffers();
  std::uint32_t base = 0;
  for (std::size_t i = 0; i < slots_.size(); ++i) {
    slots_[i] = {base, static_cast<std::uint32_t>(buffers.sticks[i] * isa::kStickBytes), buffers.copies[i]};
    base += slots_[i].bytes * slots_[i].copies;
  }
  for (Ring& queue : rings_) queue.emitted = queue.retired = 0;
  refill();
}

void Program::retire(Queue queue) {
  ++ring(queue).retired;
  refill();
}

bool Program::is_finished() const {
  return !has_more_steps() &&
         std::ranges::all_of(rings_, [](const Ring& queue) { return queue.retired == queue.emitted; });
}

/// No ring can overflow: a step has at most three loads, and the two stores of at most two earlier steps
/// wait.
void Program::refill() {
  static_assert(kStepsAhead * kInputs <= kRingSize && (kStepsAhead + 2) * 2 <= kRingSize);
  const Ring& computations = ring(Queue::compute);
  while (has_more_steps() && computations.emitted - computations.retired < kStepsAhead) emit_step();
}

MicroOp& Program::append(Queue queue, Opcode opcode) {
  Ring& target = ring(queue);
  MicroOp& op = target.ops[target.emitted++ % kRingSize];
  op.opcode = opcode;
  op.after = {};
  op.touched = 0;
  return op;
}

Region Program::region_of(std::size_t operand, const Box& box) const {
  const std::uint64_t bytes = packed_sticks(tensor_of(*instruction_, operand), box.dims) * isa::kStickBytes;
  return {box, slots_[operand].offset(), static_cast<std::uint32_t>(bytes)};
}

MicroOp& Program::append_transfer(Queue queue, std::size_t operand, const Region& region) {
  const bool is_load = queue == Queue::load;
  const isa::TensorView& tensor = tensor_of(*instruction_, operand);
  MicroOp& op = append(queue, is_load ? Opcode::load : Opcode::store);
  op.operand = static_cast<std::uint8_t>(operand);
  op.touched = 1U << operand;
  op.regions[operand] = {region.box, region.offset, region.bytes, is_load, is_load, !is_load};
  if (tensor.layout == isa::Layout::generic) {
    op.memory_bytes = region.box.dims.elements() * isa::cell_bytes(tensor.type);
    op.pages = isa::ceil_div(op.memory_bytes, isa::kPageBytes);
  } else {
    op.memory_bytes = region.bytes;
    op.pages = pages_touched(tensor, region.box);
  }
  return op;
}

void Program::emit_step() {
  const BlockStep step = next_;
  const bool ends_tile = ++index_ == tile_steps_;
  if (ends_tile) {
    index_ = 0;
    if (++tile_ != end_tile_) tile_steps_ = schedule_->steps(tile_);
  }
  if (has_more_steps()) next_ = schedule_->step(tile_, index_);

  // A new matrix or image is set up once the last has drained. Its loads need not wait.
  if (step.operands_to_set_up != 0) {
    MicroOp& set_up = append(Queue::control, Opcode::set_up_stack);
    set_up.operands_to_set_up = step.operands_to_set_up;
    after(set_up, Queue::store) = ring(Queue::store).emitted;
  }

  MicroOp& compute = append(Queue::compute, compute_opcode_);
  compute.work = step.work;
  compute.fold = step.fold;
  compute.writes_outputs = step.writes_outputs;
  after(compute, Queue::control) = ring(Queue::control).emitted;
  emit_inputs(step, compute);
  emit_outputs(step, compute);
  if (step.fold != Fold::stateless) {
    const Slots& state = slots_[Buffers::kState];
    compute.regions[Buffers::kState] = {{},       state.base, state.bytes, true, step.fold == Fold::first,
                                        ends_tile};
    compute.touched |= 1U << Buffers::kState;
  }
}

void Program::emit_inputs(const BlockStep& step, MicroOp& compute) {
  for (std::size_t i = 0; i < kInputs; ++i) {
    Slots& slots = slots_[i];
    Region& region = compute.regions[i];
    if (step.boxes[i].dims.elements() == 0) {
      region = {step.boxes[i]};
      continue;
    }
    if (!slots.is_held) slots.advance();
    region = region_of(i, step.boxes[i]);
    if (!slots.is_held) {
      MicroOp& load = append_transfer(Queue::load, i, region);
      after(load, Queue::compute) = slots.free_after[slots.current];
    }
    slots.free_after[slots.current] = ring(Queue::compute).emitted;
    slots.is_held = has_more_steps() && next_.boxes[i] == step.boxes[i];
    region.is_last_use = !slots.is_held;
    compute.touched |= 1U << i;
  }
  after(compute, Queue::load) = ring(Queue::load).emitted;
}

void Program::emit_outputs(const BlockStep& step, MicroOp& compute) {
  for (std::size_t i = kInputs; i < kOperands; ++i) {
    Slots& slots = slots_[i];
    Region& region = compute.regions[i];
    if (!step.writes_outputs || slots.bytes == 0) {
      region = {step.boxes[i]};
      continue;
    }
    slots.advance();
    region = region_of(i, step.boxes[i]);
    region.is_written = region.is_first_use = true;
    compute.touched |= 1U << i;
    after(compute, Queue::store) = slots.free_after[slots.current];

    after(append_transfer(Queue::store, i, region), Queue::compute) = ring(Queue::compute).emitted;
    slots.free_after[slots.current] = ring(Queue::store).emitted;
  }
}

}  // namespace nnpa::firmware
