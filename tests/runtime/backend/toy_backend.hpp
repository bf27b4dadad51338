// A Backend that shares no code with the simulator, and whose times can be worked out by hand.
#pragma once

#include <algorithm>
#include <cstring>
#include <vector>

#include "nnpa/firmware/isa/functions.hpp"
#include "nnpa/runtime/backend/backend.hpp"

namespace nnpa::test {

/// It has two functions, MATMUL and RELU. An instruction takes a nanosecond for each element of its output,
/// and the host takes a nanosecond for each item of work.
class ToyBackend final : public backend::Backend {
 public:
  static constexpr backend::Picoseconds kNanosecond = 1000;

  ToyBackend(int accelerators, bool computes) : accelerators_(accelerators), computes_(computes) {}

  /// Every instruction that was accepted, and the size of each group that ran side by side.
  std::vector<isa::Instruction> issued;
  std::vector<std::size_t> groups;

  std::string name() const override { return "toy"; }
  int accelerators() const override { return accelerators_; }
  bool computes_values() const override { return computes_; }
  backend::Elapsed elapsed() const override { return elapsed_; }
  void reset_clock() override { elapsed_ = {}; }

  void run_on_host(traces::HostActivity activity, std::string_view /*what*/, const sim::HostWork& work,
                   std::span<const sim::Access> /*accesses*/) override {
    (activity == traces::HostActivity::layout ? elapsed_.layout : elapsed_.host) += time_of(work.items);
  }

  isa::Completion execute(isa::Function function, isa::ParameterBlock& block) override {
    if (function == isa::Function::query) {
      isa::QueryBlock query{.max_dimension = 1024, .max_tensor_bytes = 1 << 30};
      query.functions.insert(isa::Function::matmul);
      query.functions.insert(isa::Function::relu);
      std::memcpy(static_cast<void*>(&block), &query, sizeof query);
      return {};
    }
    const isa::Instruction instruction = isa::decode(function, block);
    elapsed_.device += time_of(instruction.outputs[0].dims.elements());
    return run(instruction);
  }

  isa::Completion execute_side_by_side(std::span<const isa::Instruction> instructions) override {
    groups.push_back(instructions.size());
    std::vector<backend::Picoseconds> busy(accelerators_);
    isa::Completion all;
    for (const isa::Instruction& instruction : instructions) {
      isa::Completion one = run(instruction);
      if (one.condition == isa::ConditionCode::rejected) return one;
      all.range_violation |= one.range_violation;
      *std::ranges::min_element(busy) += time_of(instruction.outputs[0].dims.elements());
    }
    elapsed_.device += std::ranges::max(busy);
    return all;
  }

 private:
  static constexpr isa::CellFormat kFormat = isa::CellFormat::dlfloat16;

  static backend::Picoseconds time_of(std::uint64_t items) {
    return static_cast<backend::Picoseconds>(items) * kNanosecond;
  }

  static std::uint16_t& cell(const isa::TensorView& matrix, std::uint32_t row, std::uint32_t column) {
    return *reinterpret_cast<std::uint16_t*>(matrix.data + matrix.offset(0, 0, row, column));
  }
  static float at(const isa::TensorView& matrix, std::uint32_t row, std::uint32_t column) {
    return isa::decode_cell(kFormat, cell(matrix, row, column));
  }

  static float result(const isa::Instruction& instruction, std::uint32_t row, std::uint32_t column) {
    const auto& [a, b, bias] = instruction.inputs;
    if (instruction.function == isa::Function::relu) return std::max(at(a, row, column), 0.0F);
    float sum = at(bias, 0, column);
    for (std::uint32_t k = 0; k < a.dims.e1; ++k) sum += at(a, row, k) * at(b, k, column);
    return sum;
  }

  isa::Completion run(const isa::Instruction& instruction) {
    const isa::TensorView& output = instruction.outputs[0];
    const bool is_known =
        instruction.function == isa::Function::matmul || instruction.function == isa::Function::relu;
    if (!is_known || output.dims.e4 != 1 || output.dims.e3 != 1)
      return {.condition = isa::ConditionCode::rejected, .detail = "the toy cannot do that"};
    issued.push_back(instruction);
    isa::Completion completion;
    for (std::uint32_t row = 0; computes_ && row < output.dims.e2; ++row) {
      for (std::uint32_t column = 0; column < output.dims.e1; ++column) {
        cell(output, row, column) = isa::encode_cell(kFormat, result(instruction, row, column));
        completion.range_violation |= !isa::is_finite_cell(kFormat, cell(output, row, column));
      }
    }
    return completion;
  }

  int accelerators_;
  bool computes_;
  backend::Elapsed elapsed_;
};

}  // namespace nnpa::test
