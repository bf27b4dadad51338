// Queries, descriptors, buffers and transforms.
#include <cfloat>
#include <cmath>
#include <cstddef>

#include "fixture.hpp"

namespace nnpa::zdnn {
namespace {

using testing::ElementsAre;
using Tensors = ZdnnTest;

static_assert(sizeof(zdnn_tensor_desc) == 28 && sizeof(zdnn_ztensor) == 64 &&
              offsetof(zdnn_ztensor, rec_scale) == 36);

Shape dims(const zdnn_tensor_desc& desc) { return {desc.dim4, desc.dim3, desc.dim2, desc.dim1}; }

TEST_F(Tensors, QueriesTellTheGenerationsApart) {
  EXPECT_EQ(zdnn_get_max_runnable_version(), 0x0101FFU);
  EXPECT_FALSE(zdnn_is_version_runnable(ZDNN_VERNUM));
  EXPECT_TRUE(zdnn_is_nnpa_function_installed(2, NNPA_ADD, NNPA_TRANSFORM));
  EXPECT_FALSE(zdnn_is_nnpa_function_installed(1, 256 + NNPA_ADD));
  EXPECT_TRUE(zdnn_is_nnpa_datatype_installed(QUERY_DATATYPE_INTERNAL1 | QUERY_DATATYPE_BINARY_INT8));
  EXPECT_TRUE(zdnn_is_nnpa_layout_fmt_installed(QUERY_LAYOUTFMT_4DFEATURE | QUERY_LAYOUTFMT_4DGENERIC));
  EXPECT_EQ(zdnn_get_max_for_dim(1), 1U << 21);

  set("NNPA_SIM_DEVICE", "z16");
  EXPECT_TRUE(zdnn_is_version_runnable(0x010003));
  EXPECT_FALSE(zdnn_is_version_runnable(0x010100));
  EXPECT_FALSE(zdnn_is_nnpa_function_installed(2, NNPA_ADD, NNPA_TRANSFORM));
  EXPECT_FALSE(zdnn_is_nnpa_parmblk_fmt_installed(1, NNPA_PARMBLKFORMAT_1));
  EXPECT_FALSE(zdnn_is_nnpa_datatype_installed(QUERY_DATATYPE_BINARY_INT8));
  EXPECT_TRUE(zdnn_is_nnpa_conversion_installed(NNPA_DATATYPE_1, QUERY_BFPFMT_TINY | QUERY_BFPFMT_SHORT));
  EXPECT_EQ(zdnn_get_max_for_dim(1), zdnn_get_nnpa_max_dim_idx_size());
  EXPECT_EQ(zdnn_get_nnpa_max_tensor_size(), 1ULL << 32);
}

TEST_F(Tensors, LimitsAreInTheHostType) {
  float wide = 0;
  std::uint16_t narrow = 0;
  EXPECT_OK(zdnn_get_max_limit(ZDNN_DLFLOAT16, FP32, &wide));
  EXPECT_EQ(wide, 8573157376.0F);
  EXPECT_OK(zdnn_get_min_limit(ZDNN_DLFLOAT16, BFLOAT, &narrow));
  EXPECT_EQ(narrow, 0xCFFF);
  EXPECT_OK(zdnn_get_min_limit(ZDNN_BINARY_INT8, FP16, &narrow));
  EXPECT_EQ(narrow, 0xD800);
  EXPECT_EQ(zdnn_get_min_limit(ZDNN_BINARY_INT32, FP32, &wide), ZDNN_INVALID_TYPE);
}

TEST_F(Tensors, HostLayoutsMapOntoFourDimensions) {
  EXPECT_THAT(dims(Tensor(ZDNN_2DS, {2, 3}).device), ElementsAre(2, 1, 1, 3));
  EXPECT_THAT(dims(Tensor(ZDNN_3D, {2, 3, 4}).device), ElementsAre(1, 2, 3, 4));
  EXPECT_THAT(dims(Tensor(ZDNN_3DS, {2, 3, 4}).device), ElementsAre(2, 1, 3, 4));
  EXPECT_THAT(dims(Tensor(ZDNN_NCHW, {2, 3, 4, 5}).device), ElementsAre(2, 4, 5, 3));
  EXPECT_THAT(dims(Tensor(ZDNN_4DS, {3, 2, 4, 70}).device), ElementsAre(3, 1, 4, 256));
  EXPECT_EQ(Tensor(ZDNN_NHWC, {2, 3, 33, 130}, INT8, {QUANTIZED_WEIGHTS_INT8, 1, 0}).z.buffer_size, 73728U);
  EXPECT_EQ(Tensor(ZDNN_NHWC, {2, 3, 33, 130}, INT32).z.buffer_size, 245760U);
}

TEST_F(Tensors, GatesLieSideBySideWithZerosBetween) {
  std::vector<Floats> gates(4, Floats(700, 1));
  gates[2][3 * 70 + 65] = 127;
  const Tensor joined({1, 10, 70}, {RNN_TYPE_LSTM | USAGE_WEIGHTS}, gates);
  EXPECT_EQ(joined.z.buffer_size, 32768U);
  EXPECT_EQ(joined.cell(20866), 0x4BF8);
  EXPECT_EQ(joined.cell(20866 + 2 * 5), 0);
}

TEST_F(Tensors, ValuesSurviveTheRoundTripOnEitherPath) {
  for (const char* device : {"z16", "z17"}) {
    set("NNPA_SIM_DEVICE", device);
    for (const zdnn_data_layouts layout : {ZDNN_NHWC, ZDNN_NCHW, ZDNN_4DS}) {
      for (const std::uint32_t width : {3U, 70U}) {
        const Floats values = pattern(3 * 2 * 33 * width, 1);
        EXPECT_EQ(Tensor(layout, {3, 2, 33, width}, values).read(), values) << device << ' ' << layout;
      }
    }
  }
}

TEST_F(Tensors, SixteenBitTypesRoundAsTheReferenceSays) {
  Tensor half(ZDNN_1D, {3}, FP16);
  const std::vector<std::uint16_t> halves{0x3C01, 0x0001, 0x7BFF};
  EXPECT_OK(zdnn_transform_ztensor(half, halves.data()));
  EXPECT_THAT((std::vector{half.cell(0), half.cell(2), half.cell(4)}), ElementsAre(0x3E01, 0x0E00, 0x5E00));
  std::vector<std::uint16_t> back(3);
  EXPECT_EQ(zdnn_transform_origtensor(half, back.data()), ZDNN_CONVERT_FAILURE);
  half.cell(4) = 0x0C00;  // Half of FP16's smallest subnormal: a tie.
  EXPECT_THAT(half.read<std::uint16_t>(), ElementsAre(0x3C02, 0x0001, 0x0001));

  Tensor brain(ZDNN_1D, {2}, BFLOAT);
  const std::vector<std::uint16_t> brains{0x3F81, 0xFF7F};
  EXPECT_OK(zdnn_transform_ztensor_with_saturation(brain, brains.data()));
  EXPECT_THAT(brain.read<std::uint16_t>(), ElementsAre(0x3F81, 0xCFFF));
}

TEST_F(Tensors, TheStatusForABadValueShowsWhoConverted) {
  Floats values(2049);
  values[5] = FLT_MAX;
  Tensor small(ZDNN_1D, {2048});
  Tensor large(ZDNN_1D, {2049});
  EXPECT_EQ(zdnn_transform_ztensor(small, values.data()), ZDNN_CONVERT_FAILURE);
  EXPECT_FALSE(small.z.is_transformed);
  EXPECT_EQ(zdnn_transform_ztensor(large, values.data()), ZDNN_ELEMENT_RANGE_VIOLATION);
  EXPECT_TRUE(large.z.is_transformed);

  values[6] = INFINITY;
  EXPECT_EQ(zdnn_transform_ztensor_with_saturation(small, values.data()), ZDNN_ELEMENT_RANGE_VIOLATION);
  EXPECT_EQ(small.cell(10), 0x7FFE);
  EXPECT_EQ(zdnn_transform_origtensor(small, values.data()), ZDNN_CONVERT_FAILURE);
  EXPECT_EQ(zdnn_transform_origtensor(large, values.data()), ZDNN_ELEMENT_RANGE_VIOLATION);
}

TEST_F(Tensors, ReshapeAndRangeReadOnlyRealElements) {
  const Floats values = pattern(2 * 3 * 70, 2);
  Tensor source(ZDNN_NHWC, {1, 2, 3, 70}, values);
  Tensor target(ZDNN_NHWC, {5, 1, 7, 12});
  EXPECT_OK(zdnn_reshape_ztensor(source, target));
  EXPECT_EQ(target.read(), values);
  EXPECT_EQ(zdnn_reshape_ztensor(source, target), ZDNN_INVALID_STATE);
  EXPECT_EQ(zdnn_reshape_ztensor(source, Tensor(ZDNN_1D, {421})), ZDNN_INVALID_SHAPE);

  float low = 1;
  float high = 0;
  EXPECT_OK(zdnn_getrange_ztensor(Tensor(ZDNN_1D, {2}, {3, 5}), &low, &high));
  EXPECT_TRUE(low == 0 && std::signbit(low) && high == 5);
}

TEST_F(Tensors, BadDescriptorsAreRefused) {
  zdnn_tensor_desc host{ZDNN_3DS, {}, FP32, 1, 1, 9, 0xFFFFFFFF};
  zdnn_tensor_desc device{};
  zdnn_ztensor tensor{};
  EXPECT_EQ(zdnn_generate_transformed_desc_concatenated(&host, PREV_LAYER_BIDIR, &device),
            ZDNN_INVALID_SHAPE);
  EXPECT_EQ(zdnn_generate_transformed_desc_concatenated(&host, 0x0400, &device), ZDNN_INVALID_CONCAT_INFO);
  EXPECT_OK(zdnn_generate_transformed_desc_concatenated(&host, USAGE_WEIGHTS, &device));
  EXPECT_EQ(zdnn_init_ztensor_with_malloc(&host, &device, &tensor), ZDNN_INVALID_SHAPE);
  device = {ZDNN_NHWC, ZDNN_FORMAT_4DFEATURE, ZDNN_DLFLOAT16, 1U << 15, 1U << 15, 1U << 20, 1U << 21};
  EXPECT_EQ(zdnn_allochelper_ztensor(&tensor), ZDNN_INVALID_SHAPE);

  Tensor grown(ZDNN_1D, {4});
  grown.device.dim1 = 64;
  EXPECT_EQ(zdnn_transform_ztensor(grown, Floats(4).data()), ZDNN_INVALID_SHAPE);
}

TEST_F(Tensors, IsAsLenientAsZdnnWhereThatIsSafe) {
  const zdnn_tensor_desc host{ZDNN_2DS, {}, INT8, 0, 0, 2, 3};
  zdnn_tensor_desc device{};
  EXPECT_EQ(zdnn_generate_transformed_desc(&host, &device), ZDNN_INVALID_TYPE);
  EXPECT_THAT(dims(device), ElementsAre(2, 1, 1, 3));

  Tensor weights(ZDNN_2D, {1, 1}, FP32, {QUANTIZED_WEIGHTS_INT8, 1, 0});
  const float one = 1;
  EXPECT_EQ(zdnn_transform_quantized_ztensor(weights, false, -1, 1, &one), ZDNN_INVALID_TYPE);

  Tensor gates({1, 2, 1}, {RNN_TYPE_GRU | USAGE_WEIGHTS}, std::vector(3, Floats{2, 2}));
  zdnn_reset_ztensor(gates);
  gates.host.dim2 = 1;
  EXPECT_OK(zdnn_transform_ztensor(gates, &one, &one, &one));
  EXPECT_THAT((std::vector{gates.cell(0), gates.cell(128)}), ElementsAre(0x3E00, 0));
}

TEST_F(Tensors, BadPointersGetAStatus) {
  Tensor x(ZDNN_2D, {33, 2}, Floats(66));
  Tensor y(ZDNN_2D, {33, 2});
  EXPECT_EQ(zdnn_exp(nullptr, y), ZDNN_INVALID_BUFFER);
  EXPECT_EQ(zdnn_exp(x, nullptr), ZDNN_INVALID_BUFFER);
  EXPECT_EQ(zdnn_transform_ztensor(y, nullptr), ZDNN_INVALID_BUFFER);
  EXPECT_EQ(zdnn_transform_origtensor(x, nullptr), ZDNN_INVALID_BUFFER);
  EXPECT_EQ(zdnn_generate_transformed_desc(nullptr, nullptr), ZDNN_INVALID_BUFFER);
  EXPECT_EQ(zdnn_init_ztensor_with_malloc(nullptr, nullptr, nullptr), ZDNN_INVALID_BUFFER);

  zdnn_ztensor broken = y.z;
  broken.buffer_size -= 1;
  EXPECT_EQ(zdnn_exp(x, &broken), ZDNN_INVALID_BUFFER);
  EXPECT_STREQ(
      nnpa_sim_last_error(),
      "zdnn_exp: ZDNN_INVALID_BUFFER: output is 1x1x33x2 and needs 8192 bytes, but its buffer_size is 8191");
  broken = y.z;
  broken.buffer = &y.cell(64);
  EXPECT_EQ(zdnn_exp(x, &broken), ZDNN_MISALIGNED_TENSOR);
  EXPECT_EQ(zdnn_transform_ztensor(&broken, Floats(66).data()), ZDNN_INVALID_BUFFER);
  EXPECT_EQ(zdnn_free_ztensor_buffer(&broken), ZDNN_INVALID_BUFFER);
  EXPECT_EQ(zdnn_softmax(x, broken.buffer, SOFTMAX_ACT_NONE, y), ZDNN_MISALIGNED_SAVEAREA);
  EXPECT_FALSE(y.z.is_transformed);

  EXPECT_OK(zdnn_allochelper_ztensor(&broken));
  EXPECT_OK(zdnn_free_ztensor_buffer(&broken));
  EXPECT_EQ(zdnn_free_ztensor_buffer(&broken), ZDNN_INVALID_BUFFER);
}

}  // namespace
}  // namespace nnpa::zdnn
