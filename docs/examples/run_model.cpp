// Runs a model on both generations of the accelerator, and traces the second.
//
//   c++ -std=c++20 run_model.cpp $(pkg-config --cflags --libs nnpa) -o run_model
//   ./run_model demo.onnx out.vcd
#include <cstdio>
#include <nnpa/runtime/runtime.hpp>

namespace {

void run(const nnpa::Model& model, const nnpa::Inputs& inputs, const char* device,
         nnpa::traces::Sink* trace) {
  nnpa::Session session(model, {.device = device, .placement = nnpa::Placement::device});
  const nnpa::Output first = session.run(inputs, {.trace = trace}).at(0);
  std::printf("%s: %.2f us; %s is %s and starts with %.4f\n", device,
              session.report().simulated.total_s * 1e6, first.name.c_str(),
              first.tensor.type().describe().c_str(), first.tensor.to_doubles().at(0));
}

}  // namespace

int main(int argc, char** argv) try {
  if (argc != 3) {
    std::fprintf(stderr, "usage: %s MODEL TRACE\n", argv[0]);
    return 2;
  }
  const nnpa::Model model = nnpa::Model::load(argv[1]);
  // Data of your own goes in as inputs["x"] = nnpa::Tensor::of<float>({1, 2}, {0.5F, 1.5F}).
  nnpa::Inputs inputs;
  nnpa::generate_inputs(inputs, model);

  run(model, inputs, "z16", nullptr);
  run(model, inputs, "z17", nnpa::traces::open_trace(argv[2]).get());
} catch (const nnpa::Error& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return static_cast<int>(error.kind());
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
