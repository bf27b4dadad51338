// Smoothing leaves the fp32 results of exported models as they were.
#include <cstdlib>

#include "nnpa/runtime/data/inputs.hpp"
#include "runtime/quantize/smoothed.hpp"

namespace nnpa::test {
namespace {

class ReferenceModel : public testing::TestWithParam<std::string> {};

TEST_P(ReferenceModel, KeepsItsResultWhenSmoothed) {
  const char* shared = std::getenv("NNPA_SHARED_DIR");
  ASSERT_NE(shared, nullptr);
  const std::string folder = text(shared, "/models/exported/", GetParam());
  const Model model = Model::load(folder + "/model.onnx");
  Inputs inputs;
  Notes notes;
  add_input_folder(inputs, model, folder + "/test_data_set_0", notes);
  const int opset = std::ranges::find(model.graph().nodes, "", &Node::domain)->opset;

  const Smoothed smoothed = smooth_all(model, inputs, inputs, opset);
  EXPECT_GE(smoothed.inputs, 3);
  EXPECT_LT(smoothed.error, 2e-5);
}

INSTANTIATE_TEST_SUITE_P(Exported, ReferenceModel,
                         testing::Values("bert_script_fp32", "distilbert_dynamo_fp32", "vit_script_fp32",
                                         "sklearn_mlp_fp32", "resnet_script_fp32",
                                         "tabular_functions_script_fp32"),
                         [](const auto& parameter) { return parameter.param; });

}  // namespace
}  // namespace nnpa::test
