// A program may not look at the outputs of a partial instruction, so tensors move only for the last
// execution.
#include "nnpa/sim/s390x/executor.hpp"

#include <algorithm>
#include <bit>
#include <cstring>

#include "nnpa/firmware/isa/poison.hpp"
#include "nnpa/sim/model/machine.hpp"

namespace nnpa::s390x {
namespace {

Subject nth(Subject first, std::size_t index) {
  return static_cast<Subject>(static_cast<std::size_t>(first) + index);
}

bool has_padding(const isa::TensorView& tensor) {
  return tensor.bytes() != tensor.dims.elements() * isa::cell_bytes(tensor.type);
}

void poison_output(isa::Function function, isa::TensorView output) {
  if (output.layout == isa::Layout::generic) return;
  // After a bidirectional RNN, zDNN hands the rest of each stick to the next layer as real columns.
  if (isa::is_in_family(function, isa::Family::gates))
    output.dims.e1 = isa::round_up(output.dims.e1, isa::kStickCells);
  isa::poison_padding(output);
}

/// Asks for everything at once, and then reads it, so that the guest is woken only once.
class Fetch {
 public:
  explicit Fetch(Connection& guest) : guest_(guest) {}

  void whole(Subject subject, const sim::StagedOperand& operand) {
    ask(subject, operand.guest_address, operand.bytes(), isa::cell_bytes(operand.copy.type));
  }

  /// Finds most bad addresses at the cost of two bytes.
  void ends(Subject subject, std::uint64_t address, std::uint64_t bytes) {
    ask(subject, address, {&unused_, 1}, 1);
    ask(subject, address + bytes - 1, {&unused_, 1}, 1);
  }

  void wait() {
    for (const Target& target : targets_) guest_.read(target.bytes, target.cell_bytes);
  }

 private:
  struct Target {
    std::span<std::byte> bytes;
    std::size_t cell_bytes;
  };

  void ask(Subject subject, std::uint64_t address, std::span<std::byte> bytes, std::size_t cell_bytes) {
    guest_.send({Action::send, subject, address, bytes.size()});
    targets_.push_back({bytes, cell_bytes});
  }

  Connection& guest_;
  std::vector<Target> targets_;
  std::byte unused_{};
};

}  // namespace

Executor::Executor(const sim::Config& config, const ExecOptions& options)
    : computes_values_(options.mode != sim::Mode::timing),
      poisons_(options.poisons),
      threads_(options.threads),
      simulator_(config, options.mode == sim::Mode::lockstep ? options.mode : sim::Mode::functional) {}

isa::QueryBlock Executor::query() {
  isa::ParameterBlock block;
  simulator_.execute(isa::Function::query, block);
  isa::QueryBlock answer;
  std::memcpy(static_cast<void*>(&answer), &block, sizeof answer);
  return answer;
}

Execution Executor::plan(isa::Function function, const isa::ParameterBlock& block) {
  Execution execution{isa::decode(function, block), firmware::load_progress(block)};
  program_.start(execution.instruction, sim::firmware_target(simulator_.config().settings()),
                 execution.before.next_tile);
  execution.after.next_tile = program_.next_tile();
  return execution;
}

bool Executor::compute(Connection& guest, const Execution& execution, const isa::ParameterBlock& block) {
  const bool is_last = !execution.after.is_partial();
  if (execution.before.is_partial() && !is_last) return false;
  const isa::Instruction& instruction = execution.instruction;
  staging_.stage(instruction.function, block);
  fetch(guest, instruction, is_last && computes_values_);
  if (!is_last) return false;

  if (!computes_values_) {
    // Whatever the memory held might not convert, and the program would stop early.
    for (const sim::StagedOperand& output : staging_.outputs())
      std::ranges::fill(output.bytes(), std::byte{});
    return false;
  }
  bool range_violation = false;
  threads_.run([&] { range_violation = staging_.execute(simulator_).range_violation; });
  if (poisons_) {
    for (const sim::StagedOperand& output : staging_.outputs())
      poison_output(instruction.function, output.copy);
  }
  return range_violation;
}

void Executor::fetch(Connection& guest, const isa::Instruction& instruction, bool needs_values) {
  Fetch fetch(guest);
  const auto add = [&](Subject subject, const sim::StagedOperand& operand, bool is_needed) {
    if (is_needed) return fetch.whole(subject, operand);
    fetch.ends(subject, operand.guest_address, operand.copy.bytes());
  };
  const std::span inputs = staging_.inputs(), outputs = staging_.outputs();
  for (std::size_t i = 0; i < inputs.size(); ++i) add(nth(Subject::input1, i), inputs[i], needs_values);
  // An output is stored whole, so the padding that the device leaves alone must be the guest's.
  for (std::size_t i = 0; i < outputs.size(); ++i)
    add(nth(Subject::output1, i), outputs[i], needs_values && has_padding(outputs[i].copy));
  if (isa::needs_save_area(instruction))
    fetch.ends(Subject::save_area, std::bit_cast<std::uint64_t>(instruction.save_area), isa::kSaveAreaBytes);
  fetch.wait();
}

void Executor::store(Connection& guest) {
  const std::span outputs = staging_.outputs();
  for (std::size_t i = 0; i < outputs.size(); ++i) {
    guest.send(
        {Action::receive, nth(Subject::output1, i), outputs[i].guest_address, outputs[i].copy.bytes()});
    guest.send(outputs[i].bytes(), isa::cell_bytes(outputs[i].copy.type));
  }
}

}  // namespace nnpa::s390x
