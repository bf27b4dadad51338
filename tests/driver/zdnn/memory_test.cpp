// A zDNN program's times follow from what it reads again, and not from where its buffers lie.
#include <deque>

#include "fixture.hpp"

namespace nnpa::zdnn {
namespace {

class Memory : public ZdnnTest {
 protected:
  /// Times calls that each make their own input and result, among weights that almost fill the cache. With
  /// `hoards`, the program keeps its arrays and takes the freed buffers' addresses, so that none is used
  /// again.
  double seconds(bool hoards) {
    // A setting that is spelt differently starts a new simulation, with an empty cache.
    set("NNPA_SIM_SET", hoards ? "memory.cache_bytes=1MiB" : "memory.cache_bytes=1024KiB");
    Tensor weights(ZDNN_2D, {512, 512}, pattern(512 * 512, 1)), bias(ZDNN_1D, {512}, pattern(512, 2));
    const double start = nnpa_sim_seconds();
    std::deque<Floats> arrays;
    std::deque<Tensor> unused;
    for (int call = 0; call < 6; ++call) {
      if (!hoards) arrays.clear();
      if (hoards) unused.emplace_back(ZDNN_2D, Shape{64, 512});
      Tensor input(ZDNN_2D, {64, 512}, arrays.emplace_back(pattern(64 * 512, call))),
          result(ZDNN_2D, {64, 512});
      EXPECT_OK(zdnn_matmul_op(input, weights, bias, MATMUL_OP_ADDITION, result));
      EXPECT_OK(zdnn_transform_origtensor(result, arrays.emplace_back(64 * 512).data()));
    }
    return nnpa_sim_seconds() - start;
  }
};

TEST_F(Memory, TimesDoNotDependOnWhetherAddressesAreUsedAgain) {
  const double reusing = seconds(false);
  EXPECT_NEAR(seconds(true), reusing, 1e-13);
}

TEST_F(Memory, ATimeThatWouldOverflowIsAStatusThatNamesTheCause) {
  set("NNPA_SIM_SET",
      "accelerator.clock_ghz=0.01,fp16_array.rows=1,fp16_array.columns=1,fp16_array.load_cycles=10000000");
  Tensor a(ZDNN_2D, {1, 2048}, Floats(2048)), b(ZDNN_2D, {2048, 1024}, Floats(2048 * 1024));
  Tensor bias(ZDNN_1D, {1024}, Floats(1024)), result(ZDNN_2D, {1, 1024});
  EXPECT_NE(zdnn_matmul_op(a, b, bias, MATMUL_OP_ADDITION, result), ZDNN_OK);
  EXPECT_NE(std::string(nnpa_sim_last_error()).find("overflow in matmul"), std::string::npos);
}

}  // namespace
}  // namespace nnpa::zdnn
