// Runs demo.onnx in ONNX Runtime, on the simulator: onnxruntime_provider PROVIDER_LIBRARY demo.onnx
#include <onnxruntime_cxx_api.h>

#include <algorithm>
#include <iostream>
#include <string_view>

int main(int argc, char** argv) try {
  if (argc != 3) return 2;
  constexpr const char* kProvider = "NnpaSimExecutionProvider";
  Ort::Env environment;
  environment.RegisterExecutionProviderLibrary(kProvider, argv[1]);
  std::vector<Ort::ConstEpDevice> devices = environment.GetEpDevices();
  std::erase_if(devices, [](const auto& device) { return device.EpName() != std::string_view(kProvider); });

  Ort::SessionOptions options;
  const std::unordered_map<std::string, std::string> choices{
      {"device", "z16"}, {"trace", "demo.vcd"}, {"report", "report.json"}};
  options.AppendExecutionProvider_V2(environment, devices, choices);
  Ort::Session session(environment, argv[2], options);

  std::vector<std::int64_t> shape = session.GetInputTypeInfo(0).GetTensorTypeAndShapeInfo().GetShape();
  std::ranges::replace(shape, -1, 1);
  Ort::Value image =
      Ort::Value::CreateTensor<float>(Ort::AllocatorWithDefaultOptions(), shape.data(), shape.size());
  std::fill_n(image.GetTensorMutableData<float>(), image.GetTensorTypeAndShapeInfo().GetElementCount(), 0.5F);
  const std::string input = session.GetInputNames()[0], output = session.GetOutputNames()[0];
  const char *input_name = input.c_str(), *output_name = output.c_str();
  const auto scores = session.Run(Ort::RunOptions(), &input_name, &image, 1, &output_name, 1);
  std::cout << "the first score is " << *scores[0].GetTensorData<float>() << "\n";
} catch (const std::exception& error) {
  std::cerr << error.what() << "\n";
  return 1;
}
