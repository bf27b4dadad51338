// What a user may choose about a session.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

namespace nnpa {

enum class Mode : std::uint8_t {
  full,        ///< Values and time.
  functional,  ///< Values only.
  timing,      ///< Time, and only those values that decide a shape or a branch.
  lockstep,    ///< The SystemC units compute the values themselves. Slow.
};

enum class Placement : std::uint8_t {
  automatic,  ///< Whatever gives the least simulated time.
  device,     ///< Every node that qualifies.
  host,       ///< None.
};

/// Whose software takes the model to the device.
enum class StackKind : std::uint8_t {
  nnpa_sim,        ///< Our own runtime.
  onnx_mlir,       ///< IBM's compiler as it is today.
  onnx_mlir_2023,  ///< The version of it whose latency was measured on a z16.
};

/// Dynamic int8 quantization of a float model.
struct Quantization {
  bool symmetric_activations = false;
  bool symmetric_weights = true;
  bool per_channel_weights = false;
  /// Among "MatMul", "Gemm" and "Conv".
  std::vector<std::string> op_types = {"MatMul", "Gemm", "Conv"};
};

/// A choice for one node that overrides the session's.
struct NodePin {
  std::optional<bool> on_device;
  std::optional<bool> quantize;
};

struct SessionOptions {
  /// "z16", "z17" or a device file.
  std::string device = "z17";
  /// Device settings, as KEY=VALUE.
  std::vector<std::string> settings;
  Mode mode = Mode::full;
  Placement placement = Placement::automatic;
  std::optional<Quantization> quantization;
  /// An onnx-mlir configuration file that pins nodes.
  std::string config_file;
  /// By node name; these win over the file's.
  std::map<std::string, NodePin> pins;
  /// Host threads; zero for one on each core.
  int threads = 0;
  /// The most that a plan's buffers and weights, or one tensor, may take; zero for the machine's memory.
  std::uint64_t max_memory = 0;
  StackKind stack = StackKind::nnpa_sim;
  /// The input dimensions that onnx-mlir may take as static, spelled as its --shapeInformation:
  /// "0:1x3x-1x-1".
  std::string shape_information;
  /// A config file's -march picks the machine while `device` has its default value. Set this to say that the
  /// default was chosen, and must stay.
  bool device_is_chosen = false;
  /// For the model's random operators. Every run with one seed draws the same numbers.
  std::uint64_t seed = 0;
};

}  // namespace nnpa
