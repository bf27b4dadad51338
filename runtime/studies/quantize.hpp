// Makes a standard int8 ONNX file of a float model, with s8 where it pays.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "nnpa/runtime/studies/compare.hpp"

namespace nnpa {

struct QuantizeOptions {
  static constexpr double kMaxError = 0.04;

  /// The machine and the software that the model is to be fast on. With Placement::device it gets all the s8
  /// that the limit allows, faster or not. Of `quantization` only `op_types` counts, and a node that is
  /// pinned with `quantize` false stays as it is.
  SessionOptions session;
  /// The most that PathAccuracy::error() may be, against the float model in fp32 on the host.
  double max_error = kMaxError;
  /// Called with the share that is done. Throwing cancels, and nothing is then written.
  std::function<void(double)> progress;
  /// If the model's tensors take more than this, they go into a second file, named as the first with ".data".
  std::uint64_t most_embedded_bytes = std::uint64_t{1} << 30;
};

/// What became of a MatMul, Gemm or Conv that has constant weights.
struct ProductChoice {
  /// The name is the one that the float model's report gives it.
  std::string name, op;
  bool in_s8 = false;
  /// Whether its weights have a scale for each output channel, and whether its input's channels were evened
  /// out.
  bool per_channel = false, smoothed = false;
  /// Why it is not in s8.
  std::string reason;
};

struct QuantizeResult {
  static constexpr int kSchema = 1;

  /// The model's file, then that of its external data if it has any. It is empty if nothing was written.
  std::vector<std::string> files;
  /// Why nothing was.
  std::string refusal;
  double max_error = 0;
  /// A sample is a row of a batch if the model takes batches of any size, and otherwise an input set.
  std::size_t calibration_samples = 0, held_out_samples = 0;

  /// The float model as the session's options run it, and the model that was written. Their errors are on the
  /// held-out samples, or on the calibration samples if none were held out. Their latencies are the mean over
  /// the input sets as they were given. Neither has figures by node.
  PathAccuracy original;
  std::optional<PathAccuracy> quantized;
  /// The written model's error on the samples that it was calibrated on.
  double calibration_error = 0;

  /// In the model's order.
  std::vector<ProductChoice> products;
  std::vector<std::string> notes;

  bool written() const { return !files.empty(); }
  std::string to_json() const;
};

/// Calibrates on `samples`, chooses s8 or float for each product, and writes the result as QDQ ONNX. If s8
/// cannot be both faster and within the limit, it writes nothing and says why. It throws Error on bad input,
/// if an output is one of the model's own files, or if it cannot be written.
QuantizeResult quantize(const std::string& model_path, const InputSets& samples,
                        const std::string& output_path, const QuantizeOptions& options = {});

}  // namespace nnpa
