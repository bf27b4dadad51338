// What the command line cannot show about loading: models in memory, and files that change afterwards.
#include "nnpa/runtime/session/model.hpp"

#include <gmock/gmock.h>
#include <unistd.h>

#include <cstdio>
#include <fstream>

#include "nnpa/runtime/graph/graph.hpp"
#include "nnpa/runtime/graph/input_file.hpp"
#include "nnpa/traces/output_file.hpp"

namespace nnpa {
namespace {

using testing::HasSubstr;
using testing::ThrowsMessage;

std::string demo_bytes() { return InputFile(DEMO_MODEL).head(UINT64_MAX); }
Model model_in(const std::string& bytes) { return Model::from_memory(std::as_bytes(std::span(bytes))); }
const Tensor& large_weight(const Model& model) { return model.graph().initializers.at("conv2.weight"); }
std::vector<double> demo_weight() { return large_weight(Model::load(DEMO_MODEL)).to_doubles(); }

class CopiedModel : public testing::Test {
 protected:
  CopiedModel() { traces::write_file(path, demo_bytes()); }
  ~CopiedModel() override { std::remove(path.c_str()); }

  std::string path = text(testing::TempDir(), "nnpa-model-", getpid(), ".onnx");
};

TEST(Model, LoadsAWeightOnlyWhenItIsRead) {
  const Model model = Model::load(DEMO_MODEL);
  EXPECT_FALSE(large_weight(model).is_loaded());
  large_weight(model).bytes();
  EXPECT_TRUE(large_weight(model).is_loaded());
  EXPECT_FALSE(model.graph().initializers.at("dense1.weight").is_loaded());
}

TEST(Model, FromMemoryOutlivesTheCallersBytes) {
  std::string bytes = demo_bytes();
  const Model model = model_in(bytes);
  std::ranges::fill(bytes, '\0');
  EXPECT_EQ(large_weight(model).to_doubles(), demo_weight());
}

TEST(Model, FromMemoryRefusesExternalData) {
  // A graph whose output is its one initializer: the float scalar w, with an external location.
  const std::string bytes = "\x08\x08\x3A\x0E\x2A\x07\x10\x01\x42\x01w\x70\x01\x62\x03\x0A\x01w";
  EXPECT_THAT([&] { model_in(bytes); }, ThrowsMessage<Error>(HasSubstr("loaded from a file")));
}

TEST(Model, EveryTruncationIsRefused) {
  const std::string bytes = demo_bytes();
  for (std::size_t cut = 1; cut <= bytes.size(); cut += cut < 200 ? 1 : 997)
    EXPECT_THROW(model_in(bytes.substr(0, bytes.size() - cut)), Error) << cut;
}

TEST_F(CopiedModel, KeepsItsWeightsWhenTheFileIsReplaced) {
  const Model model = Model::load(path);
  traces::write_file(path, "something else");
  EXPECT_EQ(large_weight(model).to_doubles(), demo_weight());
}

TEST_F(CopiedModel, NoticesThatTheFileWasRewritten) {
  const Model model = Model::load(path);
  std::ofstream(path) << "something else" << demo_bytes();
  EXPECT_THAT([&] { large_weight(model).bytes(); }, ThrowsMessage<Error>(HasSubstr("has changed")));
}

}  // namespace
}  // namespace nnpa
