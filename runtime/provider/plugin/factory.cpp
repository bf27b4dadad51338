// The library's entry points, and the factory that ONNX Runtime makes providers with.
#include "execution_provider.hpp"
#include "nnpa/runtime/provider/provider_options.hpp"
#include "nnpa/runtime/session/session.hpp"
#include "status.hpp"

namespace nnpa::provider {
namespace {

// The simulator runs on the CPU, and its tensors are in ordinary memory.
OrtStatus* offer_on_cpu(OrtEpFactory* factory, const OrtHardwareDevice* const* hardware, std::size_t count,
                        OrtEpDevice** devices, std::size_t room, std::size_t* offered) noexcept {
  *offered = 0;
  for (const OrtHardwareDevice* device : std::span(hardware, count)) {
    if (room == 0 || Ort::GetApi().HardwareDevice_Type(device) != OrtHardwareDeviceType_CPU) continue;
    *offered = 1;
    return Ort::GetEpApi().CreateEpDevice(factory, device, nullptr, nullptr, devices);
  }
  return nullptr;
}

OrtStatus* create_provider(OrtEpFactory* /*factory*/, const OrtHardwareDevice* const* /*devices*/,
                           const OrtKeyValuePairs* const* /*metadata*/, std::size_t /*count*/,
                           const OrtSessionOptions* options, const OrtLogger* logger,
                           OrtEp** provider) noexcept {
  return status_of([&] { *provider = create_execution_provider(options, logger); });
}

// ONNX Runtime calls some of the optional members without looking whether they are null.
OrtEpFactory make_factory() {
  static const std::string release = version();
  OrtEpFactory factory{kApiVersion};
  factory.GetName = [](const OrtEpFactory*) noexcept { return kName; };
  factory.GetVendor = [](const OrtEpFactory*) noexcept { return "nnpa-sim"; };
  factory.GetVendorId = [](const OrtEpFactory*) noexcept { return std::uint32_t{0}; };
  factory.GetVersion = [](const OrtEpFactory*) noexcept { return release.c_str(); };
  factory.GetSupportedDevices = offer_on_cpu;
  factory.CreateEp = create_provider;
  factory.ReleaseEp = [](OrtEpFactory*, OrtEp* provider) noexcept { release_execution_provider(provider); };
  factory.IsStreamAware = [](const OrtEpFactory*) noexcept { return false; };
  factory.CreateDataTransfer = [](OrtEpFactory*, OrtDataTransferImpl** transfer) noexcept -> OrtStatus* {
    *transfer = nullptr;
    return nullptr;
  };
  return factory;
}

}  // namespace
}  // namespace nnpa::provider

extern "C" OrtStatus* CreateEpFactories(const char* /*registered_name*/, const OrtApiBase* base,
                                        const OrtLogger* /*logger*/, OrtEpFactory** factories,
                                        std::size_t room, std::size_t* count) {
  using namespace nnpa::provider;
  const OrtApi* api = base->GetApi(kApiVersion);
  if (api == nullptr)
    return base->GetApi(1)->CreateStatus(ORT_FAIL, "nnpa-sim needs ONNX Runtime 1.25 or later");
  Ort::InitApi(api);
  // The factory holds no state and is never freed, so a session can outlive the library's registration.
  static OrtEpFactory factory = make_factory();
  *count = std::min<std::size_t>(room, 1);
  std::fill_n(factories, *count, &factory);
  return nullptr;
}

extern "C" OrtStatus* ReleaseEpFactory(OrtEpFactory* /*factory*/) { return nullptr; }
