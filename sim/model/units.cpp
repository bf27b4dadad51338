// How long each unit takes for a micro-op.
#include "nnpa/sim/model/units.hpp"

#include <algorithm>

#include "nnpa/sim/model/lockstep.hpp"

namespace nnpa::sim {
namespace {

void compute_in_lockstep(const Claim& claim, const Settings& settings) {
  Job& job = *claim.job;
  if (job.moves_data)
    job.progress.range_violation |=
        compute_block(job.instruction, settings.extensions, *claim.op, claim.storage);
}

/// The Softmax that was measured in 2026 has a faster way with rows that fill their sticks.
double row_cycles(const isa::Instruction& instruction, const Settings& settings) {
  const bool is_aligned_softmax =
      instruction.function == isa::Function::softmax && instruction.inputs[0].dims.e1 % isa::kStickCells == 0;
  return settings.function(instruction.function).row_cycles *
         (is_aligned_softmax ? settings.activation.aligned_softmax_share : 1);
}

}  // namespace

Unit::Unit(const sc_core::sc_module_name& name, Monitor& monitor, traces::Unit identity,
           std::string_view micro_op)
    : sc_module(name), monitor_(monitor), identity_(identity), micro_op_(micro_op) {
  command.register_nb_transport_fw(this, &Unit::accept);
  SC_METHOD(wake);
  sensitive << timer_;
  dont_initialize();
}

tlm::tlm_sync_enum Unit::accept(Dispatch& dispatch, tlm::tlm_phase& /*phase*/, sc_core::sc_time& /*delay*/) {
  dispatch_ = &dispatch;
  claim_ = {dispatch};
  send(scratchpad[0], claim_);
  left_ = perform(claim_);
  check_time(environment().now() + left_.stalled + left_.busy, environment().settings,
             isa::function_name(dispatch.job->instruction.function));
  if (left_.stalled == 0) {
    become_busy();
  } else {
    monitor_.wait(identity_, traces::Stall::memory);
    timer_.notify(to_sc_time(left_.stalled));
  }
  return tlm::TLM_ACCEPTED;
}

void Unit::become_busy() {
  left_.stalled = 0;
  monitor_.busy(identity_, micro_op_, claim_.op->memory_bytes);
  timer_.notify(to_sc_time(left_.busy));
}

void Unit::wake() {
  monitor_.environment().guard([this] {
    if (left_.stalled != 0) return become_busy();
    send(scratchpad[0], claim_, tlm::END_RESP);
    respond(command[0], *dispatch_);
  });
}

TransferUnit::TransferUnit(const sc_core::sc_module_name& name, Monitor& monitor, traces::Unit identity)
    : Unit(name, monitor, identity, identity == traces::Unit::mover ? "load" : "store") {}

Unit::Duration TransferUnit::perform(const Claim& claim) {
  Transfer transfer{claim, is_remote()};
  const Picoseconds time = send(memory[0], transfer);
  return {transfer.stall, time - transfer.stall};
}

Unit::Duration MatrixArray::multiply(const Claim& claim, const ArraySettings& array, std::uint64_t& useful,
                                     std::uint64_t& issued) const {
  compute_in_lockstep(claim, environment().settings);
  const firmware::Work& work = claim.op->work;
  const std::uint64_t tiles =
      work.taps * isa::ceil_div(work.depth, array.rows) * isa::ceil_div(work.columns, array.columns);
  useful += work.rows * work.taps * work.depth * work.columns;
  issued += work.rows * tiles * array.rows * array.columns;
  const std::uint64_t cycles = array.fill_cycles + tiles * std::max(work.rows, array.load_cycles);
  return {.busy = environment().cycles(static_cast<double>(cycles))};
}

Fp16Array::Fp16Array(const sc_core::sc_module_name& name, Monitor& monitor)
    : MatrixArray(name, monitor, traces::Unit::fp16_array, "fp16_matmul") {}

Unit::Duration Fp16Array::perform(const Claim& claim) {
  Activity& activity = claim.job->activity;
  return multiply(claim, environment().settings.fp16_array, activity.fp16_macs, activity.issued_fp16_macs);
}

S8Array::S8Array(const sc_core::sc_module_name& name, Monitor& monitor)
    : MatrixArray(name, monitor, traces::Unit::s8_array, "s8_matmul") {}

Unit::Duration S8Array::perform(const Claim& claim) {
  Activity& activity = claim.job->activity;
  return multiply(claim, environment().settings.s8_array, activity.s8_macs, activity.issued_s8_macs);
}

ActivationArray::ActivationArray(const sc_core::sc_module_name& name, Monitor& monitor)
    : Unit(name, monitor, traces::Unit::activation, "vector") {}

Unit::Duration ActivationArray::perform(const Claim& claim) {
  const Settings& settings = environment().settings;
  compute_in_lockstep(claim, settings);
  const firmware::Work& work = claim.op->work;
  const isa::Instruction& instruction = claim.job->instruction;
  const double issue_cycles = settings.function(instruction.function).issue_cycles;
  const std::uint64_t vectors = isa::ceil_div(work.sticks * isa::kStickCells, settings.activation.lanes);
  return {.busy = environment().cycles(static_cast<double>(settings.activation.fill_cycles) +
                                       static_cast<double>(vectors) * issue_cycles +
                                       static_cast<double>(work.rows) * row_cycles(instruction, settings))};
}

}  // namespace nnpa::sim
