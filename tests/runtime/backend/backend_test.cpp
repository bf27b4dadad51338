// Planning and execution on a Backend, a Stack and a cost model that the tests supply.
#include <gmock/gmock.h>

#include <bit>
#include <cmath>

#include "nnpa/runtime/execution/boundary.hpp"
#include "nnpa/runtime/execution/engine.hpp"
#include "nnpa/runtime/plan/placement/dry_run_cost_model.hpp"
#include "nnpa/runtime/stacks/stacks.hpp"
#include "runtime/backend/toy_backend.hpp"

#if __has_include("nnpa/sim/simulator.hpp")
#error "Planning, lowering and execution must not be able to see the simulator."
#endif

namespace nnpa::test {
namespace {

using isa::Function;
using testing::ElementsAre;
using testing::HasSubstr;

constexpr std::int64_t kRows = 2, kDepth = 64, kColumns = 128;
constexpr backend::Picoseconds kNs = ToyBackend::kNanosecond;

/// Small whole numbers, whose products and sums here all fit a cell exactly.
float element(std::int64_t index, std::int64_t period) { return static_cast<float>(index % period - 1); }

Tensor matrix(const Shape& shape, std::int64_t period, float scale = 1) {
  std::vector<float> values(element_count(shape));
  for (std::int64_t i = 0; i < std::ssize(values); ++i) values[i] = scale * element(i, period);
  return Tensor::of(shape, values);
}

/// Tanh(Relu(x W + b)), in which the toy can run all but the Tanh.
Graph dense_layer(float weight_scale = 1) {
  return {.inputs = {{.name = "x", .dtype = DType::float32}},
          .outputs = {{.name = "relu"}, {.name = "tanh"}},
          .initializers = {{"w", matrix({kDepth, kColumns}, 3, weight_scale)}, {"b", matrix({kColumns}, 5)}},
          .nodes = {{.name = "product", .op = "MatMul", .inputs = {"x", "w"}, .outputs = {"product"}},
                    {.name = "sum", .op = "Add", .inputs = {"product", "b"}, .outputs = {"sum"}},
                    {.name = "relu", .op = "Relu", .inputs = {"sum"}, .outputs = {"relu"}},
                    {.name = "tanh", .op = "Tanh", .inputs = {"relu"}, .outputs = {"tanh"}}}};
}

std::vector<double> expected_relu(double scale = 1) {
  std::vector<double> values;
  for (std::int64_t i = 0; i < kRows * kColumns; ++i) {
    double sum = 0;
    for (std::int64_t k = 0; k < kDepth; ++k)
      sum += element(i / kColumns * kDepth + k, 4) * element(k * kColumns + i % kColumns, 3);
    values.push_back(std::max(scale * sum + element(i % kColumns, 5), 0.0));
  }
  return values;
}

struct Scenario {
  Graph graph = dense_layer();
  plan::Stack stack = stacks::nnpa_sim();
  Placement placement = Placement::device;
  int accelerators = 1;
  bool computes = true;
  float input_scale = 1;
  plan::CostModel* cost_model = nullptr;
};

struct ToyRun {
  explicit ToyRun(Scenario given)
      : scenario(std::move(given)),
        toy(scenario.accelerators, scenario.computes),
        spare(scenario.accelerators, /*computes=*/false),
        dry_runs(spare, *scenario.stack.host_costs),
        engine(scenario.graph, {.placement = scenario.placement}, scenario.stack, toy,
               scenario.cost_model != nullptr ? *scenario.cost_model : dry_runs, profiler),
        outputs(engine.run(execution::convert_inputs(
            scenario.graph, {{"x", matrix({kRows, kDepth}, 4, scenario.input_scale)}}))) {}

  std::vector<Function> functions() const {
    std::vector<Function> list(toy.issued.size());
    std::ranges::transform(toy.issued, list.begin(), &isa::Instruction::function);
    return list;
  }
  const std::vector<plan::PlacedOp>& placed() const { return profiler.regions().at(0)->placed; }

  Scenario scenario;
  ToyBackend toy, spare;
  plan::DryRunCostModel dry_runs;
  execution::Profiler profiler{toy};
  execution::Engine engine;
  std::vector<Tensor> outputs;
};

TEST(Backend, RunsAModelWithWhatItHasAndLeavesTheRestToTheHost) {
  const ToyRun run({});
  EXPECT_THAT(run.functions(), ElementsAre(Function::matmul, Function::relu));
  EXPECT_THAT(run.placed().back().reason, HasSubstr("the toy cannot do that"));
  const std::vector<double> relu = expected_relu();
  ASSERT_GT(std::ranges::max(relu), 0);
  EXPECT_EQ(run.outputs[0].to_doubles(), relu);
  const std::vector<double> tanh = run.outputs[1].to_doubles();
  for (std::size_t i = 0; i < relu.size(); ++i) EXPECT_NEAR(tanh.at(i), std::tanh(relu[i]), 1e-6);
}

TEST(Backend, ItsClockIsTheRunsTime) {
  for (const bool computes : {true, false}) {
    const ToyRun run({.computes = computes});
    // Two instructions write the result; x is tiled and the result untiled; the host does the Tanh.
    EXPECT_EQ(run.toy.elapsed().device, 2 * kRows * kColumns * kNs);
    EXPECT_EQ(run.toy.elapsed().layout, kRows * (kDepth + kColumns) * kNs);
    EXPECT_EQ(run.toy.elapsed().host, kRows * kColumns * kNs);
    EXPECT_EQ(run.profiler.of(&run.scenario.graph.nodes[3]).time, kRows * kColumns * kNs);
    EXPECT_EQ(run.engine.preparation_time(), (kDepth + 1) * kColumns * kNs);
  }
}

TEST(Backend, GetsThePartsOfASplitMatmulTogether) {
  const ToyRun run({.accelerators = 2});
  EXPECT_THAT(run.toy.groups, ElementsAre(2));
  EXPECT_EQ(run.toy.elapsed().device, (kRows * kColumns / 2 + kRows * kColumns) * kNs);
  EXPECT_EQ(run.outputs[0].to_doubles(), expected_relu());
}

TEST(Backend, ARangeViolationOnAnyAcceleratorSendsTheNodeToTheHost) {
  // Each operand fits a cell, and their products do not.
  const ToyRun run({.graph = dense_layer(0x1p20F), .accelerators = 2, .input_scale = 0x1p20F});
  EXPECT_THAT(run.toy.groups, ElementsAre(2));
  EXPECT_EQ(run.profiler.of(&run.scenario.graph.nodes[0]).range_violations, 1U);
  const std::vector<double> got = run.outputs[0].to_doubles(), want = expected_relu(0x1p40);
  for (std::size_t i = 0; i < want.size(); ++i) EXPECT_NEAR(got.at(i), want[i], 0x1p40 * 1e-6);
}

TEST(Backend, BuffersHaveDistinctAddressesWithOrWithoutValues) {
  const ToyRun with_values({}), without({.computes = false});
  for (const ToyBackend* toy : {&with_values.toy, &without.toy, &without.spare}) {
    const isa::Instruction &matmul = toy->issued.at(0), &relu = toy->issued.at(1);
    EXPECT_EQ(relu.inputs[0].data, matmul.outputs[0].data);
    // The input, two sets of weights, a scratch buffer and the output.
    std::vector buffers{matmul.inputs[0], matmul.inputs[1], matmul.inputs[2], matmul.outputs[0],
                        relu.outputs[0]};
    const auto address = [](const isa::TensorView& view) { return std::bit_cast<std::uintptr_t>(view.data); };
    std::ranges::sort(buffers, {}, address);
    for (std::size_t i = 1; i < buffers.size(); ++i)
      EXPECT_LE(address(buffers[i - 1]) + buffers[i - 1].bytes(), address(buffers[i]));
  }
}

TEST(Allocation, AddressesWithoutMemoryRunOutRatherThanWrapAround) {
  ToyBackend toy(1, /*computes=*/false);
  const backend::Allocation half(toy, std::uint64_t{1} << 63, backend::Backing::addresses_only,
                                 toy.new_space());
  EXPECT_THROW(backend::Allocation(toy, half.bytes(), backend::Backing::addresses_only, toy.new_space()),
               std::bad_alloc);
}

TEST(Stack, OnlyItsPassesRun) {
  Scenario scenario;
  std::erase_if(scenario.stack.passes, [](const passes::Pass& pass) { return pass.name == "fuse_affine"; });
  const ToyRun run(scenario);
  EXPECT_EQ(run.placed().size(), 4U) << "the bias stays an Add, and so the Relu has no matmul to join";
  EXPECT_EQ(run.outputs[0].to_doubles(), expected_relu());
}

TEST(Stack, OnlyItsRulesLower) {
  Scenario scenario;
  scenario.stack.rules.erase("FusedMatMul");
  const ToyRun run(scenario);
  EXPECT_TRUE(run.toy.issued.empty());
  EXPECT_EQ(run.outputs[0].to_doubles(), expected_relu());
}

TEST(Stack, ItsPlacerDecides) {
  Scenario scenario;
  scenario.stack.placer = [](passes::Program& program, const plan::PlacementContext& /*context*/) {
    std::vector<plan::PlacedOp> placed;
    for (const passes::Op* op : program.schedule())
      placed.push_back({.op = op, .reason = "the test says so"});
    return placed;
  };
  const ToyRun run(scenario);
  EXPECT_TRUE(run.toy.issued.empty());
  EXPECT_EQ(run.outputs[0].to_doubles(), expected_relu());
}

TEST(Stack, ItsHostCostsAreChargedAndPlannedWith) {
  struct SlowConversions final : lowering::HostCosts {
    std::vector<sim::HostWork> operation(const lowering::HostOperation& /*operation*/) const override {
      return {{sim::HostKernel::scalar, 1000}};
    }
    sim::HostWork conversion(lowering::Conversion /*conversion*/,
                             const isa::TensorView& /*tiled*/) const override {
      return {sim::HostKernel::scalar, 5000};
    }
  };
  Scenario scenario;
  scenario.stack.host_costs = std::make_shared<SlowConversions>();
  const ToyRun forced(scenario);
  EXPECT_EQ(forced.toy.elapsed().layout, 2 * (5000 * kNs));
  EXPECT_EQ(forced.toy.elapsed().host, 1000 * kNs);

  scenario.placement = Placement::automatic;
  EXPECT_TRUE(ToyRun(scenario).toy.issued.empty());
  EXPECT_FALSE(ToyRun({.placement = Placement::automatic}).toy.issued.empty());
}

TEST(CostModel, AHostEstimateDoesNotDependOnThoseBeforeIt) {
  ToyBackend spare(1, /*computes=*/false);
  plan::DryRunCostModel dry_runs(spare, *stacks::nnpa_sim().host_costs);
  // Ten of the long ones would overflow a clock that was never reset.
  constexpr std::int64_t kLong = 1'000'000'000'000'000;
  ops::WeightCache weights;
  const passes::Program program(weights);
  for (int round = 0; round < 20; ++round) {
    dry_runs.begin_plan(program);
    for (const std::int64_t items : {std::int64_t{3}, std::int64_t{5}, kLong}) {
      ASSERT_EQ(dry_runs.host_time({sim::HostKernel::scalar, static_cast<std::uint64_t>(items)}),
                items * kNs);
      ASSERT_GE(spare.elapsed().total(), 0);
    }
  }
  // The placer adds up those of one plan.
  dry_runs.host_time({sim::HostKernel::scalar, kLong});
  EXPECT_THROW(dry_runs.host_time({sim::HostKernel::scalar, kLong}), Error);
}

TEST(CostModel, SteersThePlacerButIsNotTheReportedTime) {
  struct SlowDevice final : plan::CostModel {
    backend::Picoseconds host_time(const sim::HostWork& /*work*/) override { return 1; }
    plan::DeviceEstimate device_time(const passes::Program& /*program*/, const passes::Op& /*op*/,
                                     const lowering::DeviceForm& /*form*/,
                                     lowering::MatmulStrategy /*strategy*/) override {
      return {.time = 100};
    }
  } slow_device;
  const ToyRun run({.placement = Placement::automatic, .cost_model = &slow_device});
  EXPECT_TRUE(run.toy.issued.empty());
  EXPECT_GE(run.toy.elapsed().host, kRows * kDepth * kColumns * kNs);
}

}  // namespace
}  // namespace nnpa::test
