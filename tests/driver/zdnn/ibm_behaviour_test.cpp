// What zDNN's manual leaves open. The answers are those of IBM's library under `nnpa-sim exec`, but for the
// differences in docs/zdnn.md.
#include <cmath>
#include <cstring>
#include <numeric>

#include "fixture.hpp"

namespace nnpa::zdnn {
namespace {

using testing::ElementsAre;
using LikeIbm = ZdnnTest;

Floats counting(std::size_t count) {
  Floats values(count);
  std::iota(values.begin(), values.end(), 0.0F);
  return values;
}

TEST_F(LikeIbm, ReshapeKeepsTheHostsOrderWhenTheInnermostDimensionChanges) {
  const std::vector<std::pair<zdnn_data_layouts, Shape>> forms{
      {ZDNN_1D, {120}},          {ZDNN_2DS, {4, 30}},        {ZDNN_3DS, {2, 3, 20}},
      {ZDNN_NCHW, {2, 3, 4, 5}}, {ZDNN_NCHW, {1, 6, 2, 10}}, {ZDNN_NHWC, {2, 3, 5, 4}},
      {ZDNN_4DS, {3, 2, 4, 5}},  {ZDNN_4DS, {3, 1, 4, 10}}};
  for (const auto& [from, given] : forms) {
    for (const auto& [to, wanted] : forms) {
      Tensor source(from, given, counting(120));
      Tensor target(to, wanted);
      EXPECT_OK(zdnn_reshape_ztensor(source, target));
      EXPECT_EQ(target.read(), counting(120)) << from << " to " << to;
    }
  }
}

TEST_F(LikeIbm, ReshapeCopiesSticksWhenTheInnermostDimensionStays) {
  Tensor source(ZDNN_NCHW, {1, 2, 1, 3}, counting(6));
  Tensor target(ZDNN_2D, {3, 2});
  EXPECT_OK(zdnn_reshape_ztensor(source, target));
  EXPECT_THAT(target.read(), ElementsAre(0, 3, 1, 4, 2, 5));
}

TEST_F(LikeIbm, ReshapeDoesNotCountTheGapBetweenDirections) {
  Tensor source(ZDNN_4DS, {1, 2, 4, 5}, counting(40));
  EXPECT_EQ(zdnn_reshape_ztensor(source, Tensor(ZDNN_1D, {4 * 128})), ZDNN_INVALID_SHAPE);
  Tensor as_wide(ZDNN_4DS, {1, 2, 2, 10});
  EXPECT_OK(zdnn_reshape_ztensor(source, as_wide));
  EXPECT_EQ(as_wide.read(), counting(40));
}

TEST_F(LikeIbm, FreesABufferThatTheCallerAligned) {
  // A leak fails this test under the sanitizers.
  constexpr std::size_t kPage = 4096;
  auto* const block = static_cast<std::byte*>(std::malloc(3 * kPage));
  std::byte* const buffer = block + kPage - reinterpret_cast<std::uintptr_t>(block) % kPage;
  std::memcpy(buffer - sizeof block, static_cast<const void*>(&block), sizeof block);
  const zdnn_ztensor tensor{.buffer = buffer};
  EXPECT_OK(zdnn_free_ztensor_buffer(&tensor));
  EXPECT_EQ(zdnn_free_ztensor_buffer(&tensor), ZDNN_INVALID_BUFFER);
}

TEST_F(LikeIbm, EachFormatHoldsOnlyItsTypes) {
  const auto types_of = [](zdnn_data_layouts layout, zdnn_data_formats format) {
    std::vector<zdnn_data_types> types;
    for (const zdnn_data_types type :
         {ZDNN_DLFLOAT16, ZDNN_BINARY_FP32, ZDNN_BINARY_INT8, ZDNN_BINARY_INT32}) {
      zdnn_tensor_desc device{layout, format, type, 1, 1, 2, 2};
      zdnn_ztensor tensor{.transformed_desc = &device};
      if (zdnn_allochelper_ztensor(&tensor) == ZDNN_INVALID_TYPE) continue;
      EXPECT_OK(zdnn_free_ztensor_buffer(&tensor));
      types.push_back(type);
    }
    return types;
  };
  EXPECT_THAT(types_of(ZDNN_NHWC, ZDNN_FORMAT_4DFEATURE),
              ElementsAre(ZDNN_DLFLOAT16, ZDNN_BINARY_INT8, ZDNN_BINARY_INT32));
  EXPECT_THAT(types_of(ZDNN_HWCK, ZDNN_FORMAT_4DKERNEL), ElementsAre(ZDNN_DLFLOAT16));
  EXPECT_THAT(types_of(ZDNN_NHWC, ZDNN_FORMAT_4DWEIGHTS), ElementsAre(ZDNN_BINARY_INT8));
}

TEST_F(LikeIbm, OnlyAFeatureTensorHasARange) {
  const auto range_of = [](zdnn_ztensor* tensor) {
    float low = 0, high = 0;
    return zdnn_getrange_ztensor(tensor, &low, &high);
  };
  const std::int8_t code = 1;
  EXPECT_EQ(range_of(Tensor(ZDNN_HWCK, {1, 1, 1, 2}, counting(2))), ZDNN_INVALID_LAYOUT);
  EXPECT_EQ(range_of(Tensor(ZDNN_HWCK, {1, 1, 1, 2})), ZDNN_INVALID_STATE);
  EXPECT_EQ(range_of(Tensor({1, 2, 1}, {RNN_TYPE_GRU}, std::vector(3, counting(2)))), ZDNN_INVALID_LAYOUT);
  EXPECT_EQ(range_of(Tensor(ZDNN_2D, {1, 1}, INT8, {QUANTIZED_WEIGHTS_INT8, 1, 0}, &code)),
            ZDNN_INVALID_FORMAT);
}

TEST_F(LikeIbm, TheSizeOfOneGateDecidesWhoConvertsIt) {
  const auto transform = [](std::uint32_t rows) {
    Tensor gates({1, rows, 64}, {RNN_TYPE_GRU}, std::vector(3, Floats(rows * 64UL)));
    const Floats infinite(rows * 64UL, INFINITY);
    zdnn_reset_ztensor(gates);
    return zdnn_transform_ztensor(gates, infinite.data(), infinite.data(), infinite.data());
  };
  EXPECT_EQ(transform(32), ZDNN_CONVERT_FAILURE);
  EXPECT_EQ(transform(33), ZDNN_ELEMENT_RANGE_VIOLATION);
}

TEST_F(LikeIbm, SomeRefusalsWaitForTheTransform) {
  const std::int8_t code = 1;
  Tensor cells(ZDNN_1D, {1}, INT8, {QUANTIZED_DLFLOAT16, 1, 0});
  EXPECT_EQ(zdnn_transform_quantized_ztensor(cells, false, -1, 1, &code), ZDNN_INVALID_TYPE);
  Floats values(3);
  EXPECT_EQ(zdnn_transform_origtensor(Tensor(ZDNN_4DS, {1, 3, 1, 1}, values), values.data()),
            ZDNN_INVALID_SHAPE);
}

TEST_F(LikeIbm, AQuantizedResultThatRoundsToZeroKeepsItsSign) {
  const std::int8_t one = 1, minus_one = -1, zero = 0;
  Tensor a(ZDNN_2D, {1, 1}, INT8, {QUANTIZED_INT8, 1, 0}, &one);
  Tensor b(ZDNN_2D, {1, 1}, INT8, {QUANTIZED_WEIGHTS_INT8, 1, 0}, &minus_one);
  Tensor c(ZDNN_1D, {1}, INT8, {QUANTIZED_INT8, 1, 0}, &zero);
  Tensor y(ZDNN_2D, {1, 1}, FP32, {QUANTIZED_DLFLOAT16, 4, 0});
  EXPECT_OK(
      zdnn_quantized_matmul_op(a, b, c, MATMUL_OP_ADDITION, -128, 127, false, false, false, nullptr, y));
  const float result = y.read()[0];
  EXPECT_TRUE(result == 0 && std::signbit(result)) << result;
}

}  // namespace
}  // namespace nnpa::zdnn
