// Times an addition of 64 elements through libzdnn.so and on a Simulator, and prints the medians as JSON.
#include <fmt/core.h>
#include <zdnn.h>

#include <algorithm>
#include <array>
#include <chrono>
#include <vector>

#include "nnpa/driver/driver.hpp"
#include "nnpa/sim/simulator.hpp"

namespace {

constexpr std::uint32_t kElements = 64;

/// Zero if a call fails.
template <typename Call>
double median_seconds(const Call& succeeds) {
  std::vector<double> seconds(20000);
  for (double& each : seconds) {
    const auto start = std::chrono::steady_clock::now();
    if (!succeeds()) return 0;
    each = std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
  }
  std::ranges::sort(seconds);
  return seconds[seconds.size() / 2];
}

}  // namespace

int main() {
  using namespace nnpa;
  zdnn_tensor_desc host, device;
  zdnn_ztensor x, y;
  zdnn_init_pre_transformed_desc(ZDNN_1D, FP32, &host, kElements);
  zdnn_generate_transformed_desc(&host, &device);
  zdnn_init_ztensor_with_malloc(&host, &device, &x);
  zdnn_init_ztensor_with_malloc(&host, &device, &y);
  zdnn_transform_ztensor(&x, std::array<float, kElements>{}.data());
  const double library = median_seconds([&] { return zdnn_add(&x, &x, &y) == ZDNN_OK; });

  sim::Simulator simulator(sim::Config::load("z17", {}), sim::Mode::full);
  driver::Driver driver(simulator);
  const auto view = [](const zdnn_ztensor& tensor) {
    return isa::TensorView{.dims = {1, 1, 1, kElements}, .data = static_cast<std::byte*>(tensor.buffer)};
  };
  const isa::Instruction add{isa::Function::add, {view(x), view(x)}, {view(y)}};
  const double direct =
      median_seconds([&] { return driver.submit(add).condition == isa::ConditionCode::complete; });

  fmt::print(R"({{"library": {}, "direct": {}}})", library, direct);
  return library > 0 && direct > 0 ? 0 : 1;
}
