// The scoreboard between the four queues of a program.
#include "nnpa/sim/model/command_unit.hpp"

#include "nnpa/sim/model/machine.hpp"

namespace nnpa::sim {
namespace {

using firmware::Queue;

traces::Unit compute_unit(firmware::Opcode opcode) {
  if (opcode == firmware::Opcode::vector) return traces::Unit::activation;
  return opcode == firmware::Opcode::s8_matmul ? traces::Unit::s8_array : traces::Unit::fp16_array;
}

}  // namespace

CommandUnit::CommandUnit(const sc_core::sc_module_name& name, Monitor& monitor)
    : sc_module(name), monitor_(monitor), target_(firmware_target(monitor.environment().settings)) {
  lane(Queue::control).unit = traces::Unit::command;
  lane(Queue::load).unit = traces::Unit::mover;
  lane(Queue::store).unit = traces::Unit::write_back;
  arbiter.register_nb_transport_fw(this, &CommandUnit::accept);
  units.register_nb_transport_bw(this, &CommandUnit::unit_done);
  SC_METHOD(wake);
  sensitive << timer_;
  dont_initialize();
}

tlm::tlm_sync_enum CommandUnit::accept(Job& job, tlm::tlm_phase& /*phase*/, sc_core::sc_time& /*delay*/) {
  const Environment& environment = monitor_.environment();
  const Settings& settings = environment.settings;
  job_ = &job;
  granted_at_ = environment.now();
  program_.start(job.instruction, target_, job.progress.next_tile);
  lane(Queue::compute).unit = compute_unit(program_.compute_opcode());

  Picoseconds start_up = environment.cycles(settings.function(job.instruction.function).start_cycles);
  if (monitor_.is_remote()) start_up += from_nanoseconds(settings.remote.start_ns);
  if (monitor_.is_remote()) ++job.activity.remote_executions;
  job.activity.overhead += start_up;
  monitor_.count_into(job.activity);
  monitor_.busy(traces::Unit::command, job.progress.is_partial() ? "resume" : "start");
  timer_.notify(to_sc_time(start_up));
  return tlm::TLM_ACCEPTED;
}

/// Start-up has ended, or a control micro-op has.
void CommandUnit::wake() {
  monitor_.environment().guard(
      [this] { lane(Queue::control).is_busy ? retire(Queue::control) : dispatch_ready(); });
}

tlm::tlm_sync_enum CommandUnit::unit_done(int /*unit*/, Dispatch& dispatch, tlm::tlm_phase& /*phase*/,
                                          sc_core::sc_time& /*delay*/) {
  const firmware::Opcode opcode = dispatch.op->opcode;
  if (opcode == firmware::Opcode::load) {
    retire(Queue::load);
  } else {
    retire(opcode == firmware::Opcode::store ? Queue::store : Queue::compute);
  }
  return tlm::TLM_COMPLETED;
}

void CommandUnit::retire(Queue queue) {
  lane(queue).is_busy = false;
  program_.retire(queue);
  dispatch_ready();
}

void CommandUnit::dispatch_ready() {
  for (const Queue queue : {Queue::control, Queue::load, Queue::compute, Queue::store}) {
    if (!lane(queue).is_busy) try_dispatch(queue);
  }
  if (program_.is_finished()) complete();
}

void CommandUnit::try_dispatch(Queue queue) {
  using traces::Stall;
  Lane& own = lane(queue);
  const firmware::MicroOp* op = program_.head(queue);

  // The mover can only lack room, and the write-back unit only results; an array can lack either.
  const Stall usual_cause =
      queue == Queue::control ? Stall::none : (queue == Queue::load ? Stall::buffer : Stall::operands);
  if (op == nullptr) return monitor_.wait(own.unit, program_.has_more_steps() ? usual_cause : Stall::none);
  if (program_.waits_for(*op, Queue::load) || program_.waits_for(*op, Queue::compute)) {
    return monitor_.wait(own.unit, usual_cause);
  }
  if (program_.waits_for(*op, Queue::store))
    return monitor_.wait(own.unit, queue == Queue::control ? Stall::none : Stall::buffer);
  if (program_.waits_for(*op, Queue::control)) return monitor_.wait(own.unit, usual_cause);

  own.is_busy = true;
  if (queue == Queue::control) {
    const Environment& environment = monitor_.environment();
    monitor_.busy(own.unit, "set_up_stack");
    const double cycles_per_operand = environment.settings.command.stack_cycles / firmware::kStackOperands;
    timer_.notify(to_sc_time(environment.cycles(op->operands_to_set_up * cycles_per_operand)));
  } else {
    own.dispatch = {job_, op};
    send(units[static_cast<int>(own.unit) - 1], own.dispatch);
  }
}

void CommandUnit::complete() {
  Job& job = *job_;
  job.progress.next_tile = program_.next_tile();
  job.activity.occupied += monitor_.environment().now() - granted_at_;
  ++job.activity.executions;
  if (!job.progress.is_partial()) ++job.activity.instructions;
  respond(arbiter[0], job);
}

}  // namespace nnpa::sim
