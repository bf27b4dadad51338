// Each single-instruction call reaches its function with its arguments in the right places.
#include <cmath>

#include "fixture.hpp"

namespace nnpa::zdnn {
namespace {

using testing::ElementsAre;
using Operations = ZdnnTest;

/// Compares the output with `expected` to within a cell's precision.
void expect_result(zdnn_status status, const Tensor& output, const Floats& expected) {
  ASSERT_EQ(status, ZDNN_OK) << nnpa_sim_last_error();
  const Floats values = output.read();
  ASSERT_EQ(values.size(), expected.size());
  for (std::size_t i = 0; i < values.size(); ++i)
    EXPECT_NEAR(values[i], expected[i], std::abs(expected[i]) / 400);
}

TEST_F(Operations, ElementWise) {
  Tensor a(ZDNN_1D, {2}, {1, 4});
  Tensor b(ZDNN_1D, {2}, {2, -8});
  Tensor y(ZDNN_1D, {2});
  const float ceiling = 1.5F;
  expect_result(zdnn_add(a, b, y), y, {3, -4});
  expect_result(zdnn_sub(a, b, y), y, {-1, 12});
  expect_result(zdnn_mul(a, b, y), y, {2, -32});
  expect_result(zdnn_div(a, b, y), y, {0.5F, -0.5F});
  expect_result(zdnn_min(a, b, y), y, {1, -8});
  expect_result(zdnn_max(a, b, y), y, {2, 4});
  expect_result(zdnn_log(a, y), y, {0, 1.3863F});
  expect_result(zdnn_exp(a, y), y, {2.7183F, 54.598F});
  expect_result(zdnn_sqrt(a, y), y, {1, 2});
  expect_result(zdnn_invsqrt(a, 5, y), y, {0.40825F, 0.33333F});
  expect_result(zdnn_tanh(a, y), y, {0.76159F, 0.99933F});
  expect_result(zdnn_sigmoid(a, y), y, {0.73106F, 0.98201F});
  expect_result(zdnn_gelu(a, y), y, {0.84119F, 3.9999F});
  expect_result(zdnn_relu(b, &ceiling, y), y, {1.5F, 0});
  expect_result(zdnn_leaky_relu(b, nullptr, 0.25F, y), y, {2, -2});
  expect_result(zdnn_batchnorm(a, b, a, y), y, {3, -28});
  EXPECT_EQ(zdnn_log(b, y), ZDNN_ELEMENT_RANGE_VIOLATION);
}

TEST_F(Operations, AlongRows) {
  Tensor x(ZDNN_1D, {3}, {1, 2, 6});
  Tensor y(ZDNN_1D, {3});
  Tensor mean(ZDNN_1D, {1});
  Tensor variance(ZDNN_1D, {1});
  expect_result(zdnn_softmax(x, nullptr, SOFTMAX_ACT_LOG, y), y, {-5.02474F, -4.02474F, -0.024745F});
  expect_result(zdnn_softmax_mask(x, nullptr, SOFTMAX_ACT_NONE, 2, y), y, {0.26894F, 0.73106F, 0});
  expect_result(zdnn_moments(x, MOMENTS_BESSEL_SAMPLE, mean, variance), variance, {7});
  expect_result(zdnn_layernorm(x, mean, variance, 10, 6, 2, y), y, {6, 8, 16});
  expect_result(zdnn_norm(x, y, mean), mean, {std::sqrt(161.0F)});
  expect_result(zdnn_reduce(x, nullptr, REDUCE_OP_MINIMUM, mean), mean, {1});
  Tensor index(ZDNN_1D, {1}, INT32);
  EXPECT_OK(zdnn_reduce(x, nullptr, REDUCE_OP_MAXIMUM_IDX, index));
  EXPECT_THAT(index.read<std::int32_t>(), ElementsAre(2));
}

TEST_F(Operations, WindowsTakeHeightBeforeWidth) {
  Tensor image(ZDNN_NHWC, {1, 2, 4, 1}, {1, 2, 3, 4, 5, 6, 7, 8});
  Tensor y(ZDNN_NHWC, {1, 2, 2, 1});
  Tensor one(ZDNN_NHWC, {1, 1, 1, 1});
  const float ceiling = 60;
  expect_result(zdnn_maxpool2d(image, VALID_PADDING, 1, 2, 1, 2, y), y, {2, 4, 6, 8});
  expect_result(zdnn_avgpool2d(image, SAME_PADDING, 1, 3, 1, 2, y), y, {2, 3.5F, 6, 7.5F});
  expect_result(zdnn_meanreduce2d(image, one), one, {4.5F});
  expect_result(
      zdnn_conv2d(image, Tensor(ZDNN_HWCK, {1, 2, 1, 1}, {10, 1}), Tensor(ZDNN_1D, {1}, Floats{-14}),
                  VALID_PADDING, 1, 2, CONV2D_ACT_RELU, &ceiling, y),
      y, {0, 20, 42, 60});
}

TEST_F(Operations, Matmuls) {
  Tensor a(ZDNN_2D, {2, 2}, {1, 2, 3, 4});
  Tensor c(ZDNN_1D, {2}, {10, 20});
  Tensor y(ZDNN_2D, {2, 2});
  expect_result(zdnn_matmul_op(a, a, c, MATMUL_OP_ADDITION, y), y, {17, 30, 25, 42});
  expect_result(zdnn_matmul_op(a, a, c, MATMUL_OP_LESSER, y), y, {1, 1, 0, 0});
  expect_result(zdnn_matmul_transpose_op(a, a, c, true, false, MATMUL_OP_ADDITION, y), y, {20, 34, 24, 40});
  expect_result(zdnn_matmul_transpose_op(a, a, c, false, true, MATMUL_OP_ADDITION, y), y, {15, 31, 21, 45});

  Tensor stack(ZDNN_3DS, {2, 2, 2}, {1, 0, 0, 1, 0, 1, 1, 0});
  Tensor ys(ZDNN_3DS, {2, 2, 2});
  expect_result(zdnn_matmul_bcast_op(stack, a, c, MATMUL_BCAST_OP_ADDITION, ys), ys,
                {11, 22, 13, 24, 13, 24, 11, 22});
  expect_result(
      zdnn_matmul_bcast_op(a, stack, Tensor(ZDNN_2DS, {2, 2}, Floats(4)), MATMUL_BCAST_OP_ADDITION, ys), ys,
      {1, 2, 3, 4, 2, 1, 4, 3});
  EXPECT_EQ(zdnn_matmul_op(stack, a, c, MATMUL_OP_ADDITION, ys), ZDNN_INVALID_SHAPE);
}

TEST_F(Operations, EachFaultHasItsOwnStatus) {
  Tensor x(ZDNN_1D, {1}, Floats{1});
  Tensor y(ZDNN_1D, {1});
  Tensor other(ZDNN_1D, {1});
  const float negative = -1;
  EXPECT_EQ(zdnn_relu(x, &negative, y), ZDNN_INVALID_CLIPPING_VALUE);
  EXPECT_EQ(zdnn_leaky_relu(x, nullptr, NAN, y), ZDNN_INVALID_ADJUSTMENT_FACTOR);
  EXPECT_EQ(zdnn_invsqrt(x, 1e20F, y), ZDNN_INVALID_EPSILON);
  EXPECT_EQ(zdnn_layernorm(x, x, x, NAN, 1, 0, y), ZDNN_INVALID_BETA);
  EXPECT_EQ(zdnn_layernorm(x, x, x, 0, INFINITY, 0, y), ZDNN_INVALID_GAMMA);
  EXPECT_EQ(zdnn_moments(x, MOMENTS_BESSEL_SAMPLE, y, other), ZDNN_INVALID_BESSEL_CORRECTION);
  EXPECT_EQ(zdnn_maxpool2d(x, VALID_PADDING, 1, 1, 0, 1, y), ZDNN_INVALID_STRIDES);
  EXPECT_EQ(zdnn_maxpool2d(x, SAME_PADDING, 1, 1, 0, 0, y), ZDNN_INVALID_STRIDE_PADDING);
  EXPECT_EQ(zdnn_maxpool2d(x, VALID_PADDING, 1, 1, 31, 1, y), ZDNN_FUNC_RC_F003);
  EXPECT_EQ(zdnn_matmul_op(x, x, x, static_cast<zdnn_matmul_ops>(256), y), ZDNN_FUNC_RC_F000);
  EXPECT_EQ(zdnn_exp(x, Tensor(ZDNN_1D, {1}, INT32)), ZDNN_INVALID_TYPE);
  EXPECT_EQ(zdnn_exp(x, Tensor(ZDNN_HWCK, {1, 1, 1, 1})), ZDNN_INVALID_FORMAT);

  other.device.dim4 = 32769;
  EXPECT_EQ(zdnn_exp(x, other), ZDNN_EXCEEDS_MDIS);
  other.device = other.host;
  EXPECT_EQ(zdnn_exp(x, other), ZDNN_UNSUPPORTED_TYPE);
  set("ZDNN_ENABLE_PRECHECK", "true");
  EXPECT_EQ(zdnn_exp(x, other), ZDNN_INVALID_TYPE);
}

TEST_F(Operations, Z16LacksTheNewerCalls) {
  set("NNPA_SIM_DEVICE", "z16");
  Tensor x(ZDNN_1D, {1}, Floats{1});
  Tensor y(ZDNN_1D, {1});
  EXPECT_EQ(zdnn_gelu(x, y), ZDNN_UNAVAILABLE_FUNCTION);
  EXPECT_EQ(zdnn_leaky_relu(x, nullptr, 0.5F, y), ZDNN_UNAVAILABLE_FUNCTION);
  EXPECT_EQ(zdnn_matmul_transpose_op(x, x, x, false, false, MATMUL_OP_ADDITION, y),
            ZDNN_UNAVAILABLE_FUNCTION);
  Tensor stack(ZDNN_3DS, {2, 1, 1}, Floats(2));
  EXPECT_EQ(zdnn_matmul_bcast_op(stack, x, x, MATMUL_BCAST_OP_EQUAL, stack), ZDNN_UNAVAILABLE_FUNCTION);
  EXPECT_OK(zdnn_matmul_bcast_op(x, x, x, MATMUL_BCAST_OP_EQUAL, y));
  EXPECT_OK(zdnn_matmul_op(x, x, x, MATMUL_OP_EQUAL, y));
}

}  // namespace
}  // namespace nnpa::zdnn
