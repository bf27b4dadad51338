// nnpa-sim device
#include "nnpa/runtime/cli/commands.hpp"
#include "nnpa/runtime/cli/console.hpp"
#include "nnpa/runtime/cli/shared_options.hpp"

namespace nnpa::cli {
namespace {

class DeviceCommand : public Command {
 public:
  std::string name() const override { return "device"; }
  std::string summary() const override { return "Print a complete, commented device file"; }

  void declare(OptionList& options) override {
    options.add(
        "NAME", "", "z16, z17 (default) or a device file",
        [this](const std::string& word) { device_ = word; }, Option::Kind::optional);
    options.add("--device", "NAME", "the same, as other commands spell it", device_);
    session_.declare_settings(options);
  }

  int run() override {
    print(device_file(device_, session_.get().settings));
    return kDone;
  }

 private:
  std::string device_ = SessionOptions().device;
  SessionArguments session_;
};

}  // namespace

std::unique_ptr<Command> device_command() { return std::make_unique<DeviceCommand>(); }

}  // namespace nnpa::cli
