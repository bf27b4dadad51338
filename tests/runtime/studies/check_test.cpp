// The check of a run, as a C++ program sees it.
#include "nnpa/runtime/studies/check.hpp"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "support/sketch.hpp"

namespace nnpa {
namespace {

/// A chain of products on the device, of which each adds about as much error as any other.
class CheckedChain : public testing::Test {
 protected:
  void run(int length) {
    std::string value = sketch_.input({512, 16});
    for (int i = 0; i < length; ++i)
      value = sketch_.op("MatMul", {value, sketch_.constant(sketch_.random({16, 16}, -0.45F, 0.45F))});
    sketch_.output(value);
    outputs_ = sketch_.run(options_.session).outputs;
  }
  Check check() const {
    return check_outputs(Model(sketch_.finished(), "chain"), sketch_.inputs, outputs_, options_);
  }

  test::Sketch sketch_;
  CheckOptions options_ = {.session = {.mode = Mode::functional, .placement = Placement::device}};
  std::vector<Output> outputs_;
};

TEST_F(CheckedChain, TheSearchCanBeLeftOut) {
  run(3);
  const Check whole = check();
  EXPECT_TRUE(whole.culprit.has_value());
  options_.finds_culprit = false;
  const Check quick = check();
  EXPECT_FALSE(quick.culprit.has_value());
  EXPECT_EQ(quick.error(), whole.error());
  EXPECT_NEAR(quick.error(),
              test::relative_error(outputs_[0].tensor.to_doubles(), sketch_.on_host().values()), 1e-15);
}

TEST_F(CheckedChain, ASearchThatStopsEarlySaysSo) {
  run(64);
  EXPECT_FALSE(check().culprit.value_or(Culprit()).complete);
}

TEST_F(CheckedChain, NoNodeIsBlamedForOutputsThatTheRunDidNotGive) {
  run(3);
  outputs_[0].tensor = Tensor::zeros(outputs_[0].tensor.type());
  const Check result = check();
  EXPECT_FALSE(result.passed());
  EXPECT_FALSE(result.culprit.has_value());
  EXPECT_THAT(result.notes, testing::ElementsAre(testing::HasSubstr("do not explain")));
}

TEST_F(CheckedChain, TheVerdictNeedsNoRoomForIntermediateTensors) {
  run(64);
  options_.session.max_memory = 1 << 20;
  const Check result = check();
  EXPECT_GT(result.error(), 0);
  EXPECT_THAT(result.notes, testing::ElementsAre(testing::HasSubstr("memory limit")));
}

TEST_F(CheckedChain, ProgressCancelsAtAnyPointEvenWithTheRuntimesOwnError) {
  run(3);
  int calls = 0;
  options_.progress = [&](double /*share*/) { ++calls; };
  check();
  for (const int last : {1, calls / 3, calls}) {
    int seen = 0;
    options_.progress = [&](double /*share*/) { require(++seen != last, "cancelled"); };
    EXPECT_THROW(check(), Error) << last;
  }
}

TEST_F(CheckedChain, RefusesWhatCannotBeChecked) {
  run(1);
  options_.max_error = NAN;
  EXPECT_THROW(check(), Error);
  options_ = {.session = {.mode = Mode::timing}};
  EXPECT_THROW(check(), Error);
  options_ = {};
  outputs_.clear();
  EXPECT_THROW(check(), Error);
}

}  // namespace
}  // namespace nnpa
