// Calls every function that release 0.1.0 declared for libnnpa_runtime. It stands for users' programs, so
// it must keep working as it is.
#include <fstream>
#include <iterator>
#include <nnpa/runtime/graph/error.hpp>
#include <nnpa/runtime/graph/option_text.hpp>
#include <nnpa/runtime/session/compare.hpp>
#include <nnpa/runtime/session/config_file.hpp>
#include <nnpa/runtime/session/inputs.hpp>
#include <nnpa/runtime/session/session.hpp>
#include <nnpa/runtime/session/sweep.hpp>
#include <nnpa/runtime/session/tensor_files.hpp>
#include <nnpa/runtime/session/verify.hpp>

#include "released_checks.hpp"

using namespace nnpa;

namespace {

void check_words() {
  check(text("a", 1, 0.5, Shape{2, 3}) == "a10.5[2, 3]");
  check(to_text(parse_mode("timing")) == "timing" && to_text(parse_placement("host")) == "host");
  check(parse_quantization(to_text(Quantization{.per_channel_weights = true})).per_channel_weights);
  check(split_list("a, b").at(1) == "b" && !version().empty());
  check(device_file("z16", {"scratchpad.bytes=65536"}).find("bytes = 65536") != std::string::npos);
}

void check_tensors() {
  check(element_size(DType::int16) == 2 && dtype_name(DType::int8) == "int8");
  check(element_count(Shape{2, 3}) == 6 && dense_strides({2, 3}) == Shape{3, 1});
  check(broadcast_shapes({2, 1}, {3}) == Shape{2, 3} && broadcast_strides({3}, {2, 3}) == Shape{0, 1});
  check(normalize_axis(-1, 2) == 1);

  const TensorType type{DType::float32, {2}};
  check(type.describe() == "float32[2]" && !Tensor() && Tensor::zeros(type).values<float>()[1] == 0);
  float elements[] = {1, 2};
  Tensor tensor = Tensor::borrow(type, elements), copy = tensor;
  copy = tensor;
  tensor = tensor.clone().unshared();
  check(Tensor(std::move(copy)).to_ints() == Shape{1, 2} && tensor.reshaped({1, 2}).rank() == 2);
  const Tensor lazy =
      Tensor::deferred(type, [](Tensor& filled) { std::fill_n(filled.data<float>(), 2, 7.0F); }, 5);
  check(lazy.snapshot().to_doubles().at(1) == 7 && !lazy.is_loaded() &&
        lazy.identity() == Tensor(lazy).identity());
  check(convert_tensor(Tensor::of<float>({1}, {3}), DType::int32).values<std::int32_t>()[0] == 3);
  check(throws<Error>([&] { tensor.values<double>(); }));
}

Inputs checked_inputs(const Model& model) {
  Inputs generated, given, from_file, from_folder;
  Notes notes;
  check(generate_inputs(generated, model, {.dims = {{"batch", 2}}}).at(0) == "x");
  check(find_input(model, "x").describe() == "float32[batch, 40]");
  prepare_output_folder("case/test_data_set_0");
  write_npy("case/test_data_set_0/input_0.npy", generated.at("x"));
  add_input(given, model, "x", read_tensors("case/test_data_set_0/input_0.npy").at(0).tensor, notes);
  add_input_file(from_file, model, "x=case/test_data_set_0/input_0.npy", notes);
  add_input_folder(from_folder, model, "case/test_data_set_0", notes);
  for (const Inputs& inputs : {given, from_file, from_folder}) {
    check(inputs.at("x").to_doubles() == generated.at("x").to_doubles());
  }
  return generated;
}

void check_session(const Model& model, const Inputs& inputs) {
  const SessionOptions options{.placement = Placement::device};
  Session first(model), second(model, options);
  first = std::move(second);
  Session session(std::move(first));
  NodeCounter counter;
  write_outputs("case/test_data_set_0", session.run(inputs, {.trace = &counter}));
  const Report report = session.report();
  check(counter.nodes > 0 && report.macs.fp16 > 0 && session.model().outputs().at(0).name == "y");
  check(report.to_json().find("total_s") != std::string::npos);
  check(config_file_text(report, options).find("softmax") != std::string::npos);
  check(verify_case("case", options, {.max_error = 1e-6}).outputs.at(0).problem.empty());
}

void check_studies(const Model& model, const Inputs& inputs) {
  const InputSets sets{1, [&](std::size_t /*set*/) { return inputs; }};
  const Comparison comparison = compare(model, sets, {});
  check(comparison.paths.at(1).error() < 0.01 && comparison.to_json().find("fp16") != std::string::npos);
  check(!search_mix(model, sets, {}, comparison, 1e-12));

  const Sweep sweep(model, {.axes = {parse_sweep_axis("batch=1:3")}});
  check(sweep.size() == 3 && sweep.is_workload(0) && sweep.values(2).at(0) == "3");
  check(sweep.run(0).figure(Sweep::figure_names().at(0)) > 0 && !sweep.fingerprint().empty());
}

}  // namespace

int main(int /*argc*/, char** argv) try {
  const std::string path = std::string(argv[1]) + "/model.onnx";
  const Model model = Model::load(path);
  std::ifstream file(path, std::ios::binary);
  const std::string bytes(std::istreambuf_iterator<char>(file), {});
  check(Model::from_memory(std::as_bytes(std::span(bytes))).inputs().size() == 1);
  check(Model({&model.graph(), [](const Graph* /*graph*/) {}}, "alias").name() == "alias");

  check_words();
  check_tensors();
  check_trace_files();
  const Inputs inputs = checked_inputs(model);
  std::filesystem::copy_file(path, "case/model.onnx");
  check_session(model, inputs);
  check_studies(model, inputs);
  std::puts("all checks passed");
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
