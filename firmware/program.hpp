// The micro-ops of one execution, made a few steps ahead of the units and without allocating.
#pragma once

#include <array>
#include <cstdint>
#include <variant>

#include "nnpa/firmware/matrix_schedule.hpp"
#include "nnpa/firmware/micro_op.hpp"
#include "nnpa/firmware/pooling_schedule.hpp"
#include "nnpa/firmware/vector_schedule.hpp"

namespace nnpa::firmware {

class Program {
 public:
  Program() = default;
  Program(const Program&) = delete;
  Program& operator=(const Program&) = delete;

  /// Lowers a validated instruction, which must outlive the program, from Progress::next_tile on.
  void start(const isa::Instruction& instruction, const Target& target, std::uint64_t first_tile);

  /// Progress::next_tile once this execution has ended.
  std::uint64_t next_tile() const { return end_tile_ == schedule_->tiles() ? 0 : end_tile_; }
  Opcode compute_opcode() const { return compute_opcode_; }

  /// The oldest micro-op of a queue that has not ended, or null. It stays valid until it is retired.
  const MicroOp* head(Queue queue) const {
    const Ring& ring = rings_[static_cast<std::size_t>(queue)];
    return ring.retired == ring.emitted ? nullptr : &ring.ops[ring.retired % kRingSize];
  }
  /// Whether `op` still waits for a micro-op of `queue`.
  bool waits_for(const MicroOp& op, Queue queue) const {
    const auto index = static_cast<std::size_t>(queue);
    return op.after[index] > rings_[index].retired;
  }
  void retire(Queue queue);

  /// Whether there are steps whose micro-ops are not yet in the queues.
  bool has_more_steps() const { return tile_ != end_tile_; }
  bool is_finished() const;

 private:
  static constexpr std::uint64_t kStepsAhead = 4;
  static constexpr std::uint64_t kRingSize = 16;

  struct Ring {
    std::array<MicroOp, kRingSize> ops{};
    std::uint64_t emitted = 0, retired = 0;
  };

  /// The one or two buffers of an operand, used in turn.
  struct Slots {
    std::uint32_t base = 0, bytes = 0, copies = 0, current = 0;
    /// By copy: it is free when this many compute micro-ops (for an input) or stores have ended.
    std::array<std::uint64_t, 2> free_after{};
    /// Whether the current copy holds a box that the coming step needs.
    bool is_held = false;

    void advance() { current = current + 1 == copies ? 0 : current + 1; }
    std::uint32_t offset() const { return base + current * bytes; }
  };

  Ring& ring(Queue queue) { return rings_[static_cast<std::size_t>(queue)]; }
  MicroOp& append(Queue queue, Opcode opcode);
  MicroOp& append_transfer(Queue queue, std::size_t operand, const Region& region);
  Region region_of(std::size_t operand, const Box& box) const;
  void refill();
  void emit_step();
  void emit_inputs(const BlockStep& step, MicroOp& compute);
  void emit_outputs(const BlockStep& step, MicroOp& compute);

  const isa::Instruction* instruction_ = nullptr;
  std::variant<std::monostate, VectorSchedule, PoolingSchedule, MatrixSchedule> storage_;
  const Schedule* schedule_ = nullptr;
  MatrixSchedule::KnownCuts known_cuts_;
  Opcode compute_opcode_{};

  /// The coming step.
  BlockStep next_;
  std::uint64_t tile_ = 0, index_ = 0, tile_steps_ = 0, end_tile_ = 0;
  std::array<Slots, kOperands + 1> slots_{};
  std::array<Ring, kQueues> rings_{};
};

}  // namespace nnpa::firmware
