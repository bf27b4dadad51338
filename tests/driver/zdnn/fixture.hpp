// Tensors and environment settings for tests of the C API.
#pragma once

#include <gmock/gmock.h>
#include <nnpa_sim.h>
#include <zdnn.h>

#include <cstdint>
#include <cstdlib>
#include <string>
#include <vector>

namespace nnpa::zdnn {

using Floats = std::vector<float>;
using Shape = std::vector<std::uint32_t>;

#define EXPECT_OK(call) EXPECT_EQ(call, ZDNN_OK) << nnpa_sim_last_error()

/// Multiples of `step` between -8 and 8 of them, which cells hold exactly.
inline Floats pattern(std::size_t count, int seed, float step = 1) {
  Floats values(count);
  for (std::size_t i = 0; i < count; ++i)
    values[i] = (static_cast<int>((i * i + 7 * i + 31 * seed) * (seed + 3) % 257 % 17) - 8) * step;
  return values;
}

/// Converts to the pointer that the calls take.
class Tensor {
 public:
  struct Gates {
    zdnn_concat_info info;
  };
  struct Quantized {
    zdnn_quantized_transform_types kind;
    float scale, offset;
  };

  Tensor(zdnn_data_layouts layout, const Shape& shape, zdnn_data_types type = FP32) {
    describe(layout, shape, type);
    EXPECT_OK(zdnn_generate_transformed_desc(&host, &device));
    allocate(0, 0);
  }
  Tensor(zdnn_data_layouts layout, const Shape& shape, const Floats& values) : Tensor(layout, shape) {
    EXPECT_EQ(values.size(), elements);
    EXPECT_OK(zdnn_transform_ztensor(&z, values.data()));
  }
  Tensor(const Shape& shape, Gates gates, const std::vector<Floats>& values) {
    describe(shape.size() == 2 ? ZDNN_2DS : ZDNN_3DS, shape, FP32);
    EXPECT_OK(zdnn_generate_transformed_desc_concatenated(&host, gates.info, &device));
    allocate(0, 0);
    EXPECT_OK(zdnn_transform_ztensor(&z, values[0].data(), values[1].data(), values[2].data(),
                                     values.back().data()));
  }
  Tensor(zdnn_data_layouts layout, const Shape& shape, zdnn_data_types type, Quantized quantized,
         const void* data = nullptr) {
    describe(layout, shape, type);
    EXPECT_OK(zdnn_generate_quantized_transformed_desc(&host, quantized.kind, &device));
    allocate(quantized.scale, quantized.offset);
    if (data == nullptr) return;
    EXPECT_OK(zdnn_transform_quantized_ztensor(&z, false, INT8_MIN, INT8_MAX, data));
  }
  Tensor(const Tensor&) = delete;
  Tensor& operator=(const Tensor&) = delete;
  ~Tensor() { EXPECT_OK(zdnn_free_ztensor_buffer(&allocated_)); }

  operator zdnn_ztensor*() { return &z; }

  template <typename T = float>
  std::vector<T> read() const {
    std::vector<T> values(elements);
    EXPECT_OK(zdnn_transform_origtensor(&z, values.data()));
    return values;
  }
  std::uint16_t& cell(std::size_t offset) const { return static_cast<std::uint16_t*>(z.buffer)[offset / 2]; }

  zdnn_tensor_desc host{}, device{};
  zdnn_ztensor z{};
  std::size_t elements = 1;

 private:
  void describe(zdnn_data_layouts layout, Shape shape, zdnn_data_types type) {
    for (const std::uint32_t size : shape) elements *= size;
    shape.resize(4);
    zdnn_init_pre_transformed_desc(layout, type, &host, shape[0], shape[1], shape[2], shape[3]);
  }
  void allocate(float scale, float offset) {
    EXPECT_OK(zdnn_init_quantized_ztensor_with_malloc(&host, &device, scale, offset, &z));
    allocated_ = z;
  }

  zdnn_ztensor allocated_{};
};

/// Poison is on, so that no test passes by reading padding.
class ZdnnTest : public testing::Test {
 protected:
  void SetUp() override {
    set("ZDNN_LOGLEVEL", "off");
    set("NNPA_SIM_POISON", "1");
  }
  void TearDown() override {
    for (const std::string& name : names_) unsetenv(name.c_str());
    zdnn_init();
  }

  void set(const std::string& name, const std::string& value) {
    names_.push_back(name);
    setenv(name.c_str(), value.c_str(), 1);
    zdnn_init();
  }

 private:
  std::vector<std::string> names_;
};

}  // namespace nnpa::zdnn
