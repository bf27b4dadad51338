// The simulator's side of one ONNX Runtime session: its partitions, and the files that each run writes.
#pragma once

#include <functional>

#include "nnpa/runtime/provider/provider_options.hpp"
#include "nnpa/runtime/session/partitioned_session.hpp"

namespace nnpa::provider {

/// A node that ONNX Runtime runs, in no simulated time.
struct OutsideNode {
  std::string name, op, reason;
};

/// One thread at a time may use it. Everything here throws nnpa::Error.
class ProviderSession {
 public:
  using Warn = std::function<void(const std::string&)>;

  /// Fails now if a run could not write its files. `model_path` is empty for a model in memory. `warn` gets
  /// the warnings about the options and the first run.
  ProviderSession(ProviderOptions options, const std::string& model_path, Warn warn);

  /// As in PartitionedSession.
  void set_graph(const Graph& graph, bool is_main);
  std::size_t add(Graph partition);
  void set_outside(std::vector<OutsideNode> nodes) { outside_ = std::move(nodes); }

  void begin_run();
  std::vector<Tensor> run(std::size_t partition, const Inputs& inputs);
  /// It is called even if the run has failed, here or in ONNX Runtime, and then leaves the files alone.
  void end_run();

  /// Of the latest run.
  void write_report(const std::string& path) const;

 private:
  Report report() const;

  ProviderOptions options_;
  Warn warn_;
  PartitionedSession session_;
  std::vector<OutsideNode> outside_;
  bool graph_is_main_ = true;
  /// For each partition: whether it is in the main graph, and whether the run is still waiting for it.
  std::vector<bool> is_in_main_graph_, is_due_;
  /// Of all the runs that have succeeded.
  std::uint64_t runs_ = 0;
  double total_seconds_ = 0;
};

}  // namespace nnpa::provider
