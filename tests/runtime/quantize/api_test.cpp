// What a caller of quantize() relies on beyond what the command shows.
#include <gtest/gtest.h>

#include <filesystem>

#include "nnpa/runtime/data/inputs.hpp"
#include "nnpa/runtime/studies/quantize.hpp"

namespace nnpa::test {
namespace {

namespace fs = std::filesystem;

class QuantizeApi : public testing::Test {
 protected:
  void SetUp() override {
    std::string name = testing::TempDir() + "quantize_XXXXXX";
    ASSERT_NE(mkdtemp(name.data()), nullptr);
    folder_ = name;
  }
  void TearDown() override { fs::remove_all(folder_); }

  QuantizeResult run(const std::function<void(double)>& progress) const {
    const auto load = [model = Model::load(DEMO_MODEL)](std::size_t set) {
      Inputs inputs;
      generate_inputs(inputs, model, {.seed = set});
      return inputs;
    };
    return quantize(DEMO_MODEL, {9, load}, folder_ / "int8.onnx",
                    {.session = {.placement = Placement::device}, .progress = progress});
  }

  fs::path folder_;
};

TEST_F(QuantizeApi, ProgressRisesToOne) {
  std::vector<double> shares;
  const QuantizeResult result = run([&](double share) { shares.push_back(share); });
  EXPECT_EQ(result.files, std::vector<std::string>{folder_ / "int8.onnx"});
  EXPECT_EQ(result.calibration_samples, 6);
  EXPECT_EQ(result.held_out_samples, 3);
  EXPECT_TRUE(std::ranges::is_sorted(shares));
  EXPECT_LT(shares.front(), 0.1);
  EXPECT_EQ(shares.back(), 1);
}

TEST_F(QuantizeApi, CancellingAtAnyStageLeavesNoFile) {
  for (const double when : {0.0, 0.1, 0.15, 0.2, 0.25, 0.31, 0.95, 1.0}) {
    // The runtime's own error is the hardest case, since a stage might take it for a fault of the model's.
    const auto cancel = [&](double share) { require(share < when, "cancelled"); };
    EXPECT_THROW(run(cancel), Error) << when;
    EXPECT_TRUE(fs::is_empty(folder_)) << when;
  }
}

TEST_F(QuantizeApi, NeedsSamples) { EXPECT_THROW(quantize(DEMO_MODEL, {0}, folder_ / "int8.onnx"), Error); }

}  // namespace
}  // namespace nnpa::test
