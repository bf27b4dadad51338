#include "execution_provider.hpp"

#include <deque>
#include <optional>

#include "claims.hpp"
#include "kernel.hpp"
#include "status.hpp"

namespace nnpa::provider {
namespace {

/// ONNX Runtime puts this before the keys of our options, and stores them among the session's.
constexpr std::string_view kOptionPrefix = "ep.nnpasimexecutionprovider.";

std::map<std::string, std::string> own_entries(const OrtSessionOptions* options) {
  OrtKeyValuePairs* pairs = nullptr;
  Ort::ThrowOnError(Ort::GetApi().GetSessionOptionsConfigEntries(options, &pairs));
  std::map<std::string, std::string> entries;
  for (const auto& [key, value] : Ort::KeyValuePairs(pairs).GetKeyValuePairs()) {
    if (key.starts_with(kOptionPrefix)) entries[key.substr(kOptionPrefix.size())] = value;
  }
  return entries;
}

class ExecutionProvider : public OrtEp {
 public:
  ExecutionProvider(const OrtSessionOptions* options, const OrtLogger* logger)
      : OrtEp{kApiVersion}, entries_(own_entries(options)), logger_(logger) {
    GetName = [](const OrtEp*) noexcept { return kName; };
    GetCapability = forward<&ExecutionProvider::offer>;
    Compile = forward<&ExecutionProvider::compile>;
    SetDynamicOptions = forward<&ExecutionProvider::set_dynamic_options>;
    OnRunStart = forward<&ExecutionProvider::begin_run>;
    OnRunEnd = forward<&ExecutionProvider::end_run>;
    // The kernels live as long as the provider.
    ReleaseNodeComputeInfos = [](OrtEp*, OrtNodeComputeInfo**, std::size_t) noexcept {};
    // There is one clock, so ONNX Runtime must make the threads that share a session take turns.
    IsConcurrentRunSupported = [](OrtEp*, bool* is_supported) noexcept -> OrtStatus* {
      *is_supported = false;
      return nullptr;
    };
  }

 private:
  template <auto kMethod, typename... Arguments>
  static OrtStatus* forward(OrtEp* base, Arguments... arguments) noexcept {
    auto& self = *static_cast<ExecutionProvider*>(base);
    return status_of([&] {
      const std::scoped_lock lock(self.mutex_);
      (self.*kMethod)(arguments...);
    });
  }

  // ONNX Runtime only logs an error from here, and goes on without us. So the error is kept, and one node is
  // claimed so that `compile` gets to raise it.
  void offer(const OrtGraph* offered, OrtEpGraphSupportInfo* support) {
    const Ort::ConstGraph graph(offered);
    const bool is_main = graph.GetParentNode() == nullptr;
    std::vector<std::vector<const OrtNode*>> partitions;
    try {
      if (!fault_) partitions = claim(graph, is_main);
    } catch (const std::exception&) {
      fault_ = std::current_exception();
    }
    if (const std::vector<Ort::ConstNode> nodes = graph.GetNodes(); fault_ && !nodes.empty())
      partitions = {{nodes.front()}};
    // In a subgraph, dropping a weight would lose it for the graph around, which owns it.
    const OrtNodeFusionOptions fusion{kApiVersion, /*drop_constant_initializers=*/is_main};
    for (const std::vector<const OrtNode*>& nodes : partitions) {
      Ort::ThrowOnError(
          Ort::GetEpApi().EpGraphSupportInfo_AddNodesToFuse(support, nodes.data(), nodes.size(), &fusion));
    }
    uncompiled_ = partitions.size();
  }

  void open_session(const std::string& model_path) {
    if (session_) return;
    session_.emplace(parse_provider_options(entries_), model_path,
                     [this](const std::string& warning) { warn(warning); });
  }

  std::vector<std::vector<const OrtNode*>> claim(const Ort::ConstGraph& graph, bool is_main) {
    open_session(graph.GetModelPath());
    NamePool names;
    SharedAmongWalks shared{names};
    const WalkedGraph walked = walk_graph(graph, shared);
    Claims claims = claim_nodes(walked, graph.GetParentNode());
    session_->set_graph(walked.graph, is_main);
    if (is_main) session_->set_outside(std::move(claims.outside));
    return std::move(claims.partitions);
  }

  void compile(const OrtGraph** graphs, const OrtNode** fused, std::size_t count,
               OrtNodeComputeInfo** kernels, OrtNode** /*context_nodes*/) {
    if (fault_) std::rethrow_exception(fault_);
    SharedAmongWalks shared{node_names_};
    for (std::size_t i = 0; i < count; ++i) {
      kernels[i] = &kernels_.emplace_back(Ort::ConstGraph(graphs[i]), Ort::ConstNode(fused[i]), shared,
                                          *session_, mutex_);
    }
    uncompiled_ -= count;
  }

  ProviderSession& session() {
    if (fault_) std::rethrow_exception(fault_);
    // A graph without nodes is never offered.
    open_session("");
    require(uncompiled_ == 0,
            "ONNX Runtime did not hand over the nodes that the provider claimed; its log says why");
    return *session_;
  }

  void begin_run(const OrtRunOptions* /*options*/) { session().begin_run(); }
  void end_run(const OrtRunOptions* /*options*/, bool /*waits_for_stream*/) { session().end_run(); }

  // This is the only call by which a user can reach the provider of one session.
  void set_dynamic_options(const char* const* keys, const char* const* values, std::size_t count) {
    for (std::size_t i = 0; i < count; ++i) {
      const std::string_view key = keys[i];
      if (!key.starts_with(kOptionPrefix)) continue;
      require(key.substr(kOptionPrefix.size()) == "write_report", "'", key,
              "' cannot be set once the session is made");
      session().write_report(values[i]);
    }
  }

  void warn(const std::string& warning) const {
    logger_.LogMessage(ORT_LOGGING_LEVEL_WARNING, "nnpa-sim", 0, kName, warning.c_str());
  }

  std::map<std::string, std::string> entries_;
  Ort::Logger logger_;
  std::mutex mutex_;
  std::exception_ptr fault_;
  std::optional<ProviderSession> session_;
  NamePool node_names_;
  std::deque<Kernel> kernels_;
  /// The partitions of the latest claim that ONNX Runtime has yet to compile.
  std::size_t uncompiled_ = 0;
};

}  // namespace

OrtEp* create_execution_provider(const OrtSessionOptions* options, const OrtLogger* logger) {
  return new ExecutionProvider(options, logger);
}

void release_execution_provider(OrtEp* provider) { delete static_cast<ExecutionProvider*>(provider); }

}  // namespace nnpa::provider
