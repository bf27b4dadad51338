// Runs the parts of a model that another runtime hands over, on one machine, one clock and one trace.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "nnpa/runtime/graph/graph.hpp"
#include "nnpa/runtime/session/session.hpp"

namespace nnpa {

/// What runs between the partitions takes no simulated time, and leaves the simulated cache alone. One thread
/// at a time may use the session. Everything here throws nnpa::Error.
class PartitionedSession {
 public:
  PartitionedSession(std::string name, SessionOptions options);
  ~PartitionedSession();

  /// Tells of the graph that the next partitions are cut from, with the nodes that run elsewhere. It is the
  /// model's main graph, or else a branch or a loop's body. It is not kept, and its weights are not read.
  void set_graph(const Graph& graph, bool is_main);
  /// Returns the partition's number. Its values have the names that they have in that graph, and its nodes
  /// have names that no other partition uses.
  std::size_t add(Graph partition);

  /// An inference is `begin_run`, then `run` for each partition as its turn comes, and then `end_run`.
  void begin_run(std::uint64_t seed);
  /// Returns the partition's outputs in its order.
  std::vector<Tensor> run(std::size_t partition, const Inputs& inputs);
  /// The trace may be null.
  void end_run(traces::Sink* trace);

  /// These describe the latest inference that ended.
  Report report() const;
  Report::Simulated elapsed() const;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace nnpa
