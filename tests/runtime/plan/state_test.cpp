// A KV cache that the session keeps gives what one that is passed in and out gives.
#include "nnpa/runtime/passes/caches/strided_view.hpp"
#include "nnpa/traces/formats/writer.hpp"
#include "support/sketch.hpp"

namespace nnpa::test {
namespace {

constexpr std::int64_t kHeads = 2;

struct Attention {
  explicit Attention(std::int64_t head_size) : width(head_size) {
    query = sketch.input(rows(1));
    std::array<std::string, 2> present;
    for (std::size_t i = 0; i < present.size(); ++i) {
      const std::string past = sketch.input(rows(0));
      fresh[i] = sketch.input(rows(1));
      present[i] = sketch.op("Concat", {past, fresh[i]}, {integer("axis", 2)});
      bindings.states.push_back({past, present[i], Tensor(TensorType{DType::float32, rows(0)})});
    }
    const std::string keys = sketch.op("Transpose", {present[0]}, {{"perm", Ints{0, 1, 3, 2}}});
    sketch.output(
        sketch.op("MatMul", {sketch.op("Softmax", {sketch.op("MatMul", {query, keys})}), present[1]}));
    for (const std::string& name : present) sketch.output(name);
  }

  Shape rows(std::int64_t count) const { return {1, kHeads, count, width}; }
  Inputs step(std::int64_t count) {
    return {{query, sketch.random(rows(count))},
            {fresh[0], sketch.random(rows(count))},
            {fresh[1], sketch.random(rows(count))}};
  }

  std::int64_t width;
  Sketch sketch;
  std::string query;
  std::array<std::string, 2> fresh;
  StateBindings bindings;
};

TEST(State, ACacheThatIsAppendedToGivesTheSameBitsOnTheDevice) {
  for (const char* device : {"z16", "z17"}) {
    for (const std::int64_t width : {7, 64, 130}) {
      Attention model(width);
      const SessionOptions options{.device = device, .placement = Placement::device};
      Session bound = model.sketch.session(options), plain = model.sketch.session(options);
      bound.bind_state(model.bindings);
      Inputs caches;
      for (const StateBinding& state : model.bindings.states) caches[state.input] = state.initial;
      for (const std::int64_t count : {17, 1, 45, 1, 1, 70, 1}) {
        Inputs inputs = model.step(count);
        const std::vector<Output> got = bound.run(inputs);
        inputs.insert(caches.begin(), caches.end());
        const std::vector<Output> want = plain.run(inputs);
        ASSERT_EQ(got.size(), 1);
        EXPECT_EQ(bound.report().macs.host, 0);
        EXPECT_EQ(got[0].tensor.to_doubles(), want[0].tensor.to_doubles()) << device << width << " " << count;
        for (std::size_t i = 0; i < 2; ++i) {
          const std::string& name = model.bindings.states[i].input;
          caches[name] = want[i + 1].tensor;
          EXPECT_EQ(bound.state(name).to_doubles(), caches[name].to_doubles());
        }
      }
    }
  }
}

TEST(State, ARunThatIsCancelledAtAnyStepLeavesNoTrace) {
  Attention model(64);
  const Inputs prompt = model.step(20), dropped = model.step(1), last = model.step(1);
  const auto result_after = [&](int cancelled_step) {
    Session session = model.sketch.session({.placement = Placement::device});
    session.bind_state(model.bindings);
    session.run(prompt);
    if (cancelled_step >= 0) {
      const auto cancel = [&](double) { require(cancelled_step-- != 0, "cancelled"); };
      EXPECT_THROW(session.run(dropped, {.progress = cancel}), Error);
    }
    return session.run(last)[0].tensor.to_doubles();
  };
  for (int step = 0; step < 7; ++step) EXPECT_EQ(result_after(step), result_after(-1)) << step;
}

TEST(State, ARunWhoseTraceCannotBeWrittenLeavesTheState) {
  Attention model(64);
  Session session = model.sketch.session();
  session.bind_state(model.bindings);
  for (const std::int64_t cached : {0, 3}) {
    const auto full_disk = traces::make_vcd_writer(traces::OutputFile("/dev/full"));
    EXPECT_THROW(session.run(model.step(5), {.trace = full_disk.get()}), Error);
    EXPECT_EQ(session.state(model.bindings.states[0].input).shape(), model.rows(cached));
    session.run(model.step(3));
  }
}

TEST(State, AReportCoversTheRunsThatAddToIt) {
  Attention model(64);
  Session apart = model.sketch.session(), together = model.sketch.session();
  apart.bind_state(model.bindings);
  together.bind_state(model.bindings);
  EXPECT_THROW(together.run(model.step(1), {.adds_to_report = true}), Error);
  double seconds = 0;
  std::uint64_t macs = 0;
  for (const std::int64_t count : {40, 1, 2}) {
    const Inputs inputs = model.step(count);
    apart.run(inputs);
    seconds += apart.elapsed().total_s;
    macs += apart.report().macs.total();
    together.run(inputs, {.adds_to_report = count != 40});
  }
  EXPECT_NEAR(together.report().simulated.total_s, seconds, 1e-15);
  EXPECT_EQ(together.report().macs.total(), macs);
  EXPECT_EQ(macs, 2 * kHeads * 64 * (40 * 40 + 41 + 2 * 43));
}

TEST(StridedView, TellsRepeatedHeadsFromRepeatedGroups) {
  using passes::StridedView;
  const StridedView cache({{2 * 5 * 3, 1}});
  EXPECT_EQ(cache.broadcast({2, 1, 5, 3}, {2, 4, 5, 3}), StridedView({{2, 15}, {4, 0}, {15, 1}}));
  EXPECT_EQ(cache.broadcast({2, 5, 3}, {4, 2, 5, 3}), StridedView({{4, 0}, {30, 1}}));
  EXPECT_EQ(cache.broadcast({2, 5, 3}, {4, 5, 3}), std::nullopt);
  const StridedView transposed({{2, 15}, {3, 1}, {5, 3}});
  EXPECT_EQ(cache.transposed({2, 5, 3}, {0, 2, 1}), transposed);
  EXPECT_EQ(transposed.transposed({2, 3, 5}, {0, 2, 1}), cache);
  EXPECT_EQ(transposed.transposed({2, 5, 3}, {0, 2, 1}), std::nullopt);
}

}  // namespace
}  // namespace nnpa::test
