// Reads ONNX Runtime's graph into ours. ONNX Runtime has no way to serialize one for a provider.
#pragma once

#include <onnxruntime_cxx_api.h>

#include "nnpa/runtime/graph/name_pool.hpp"
#include "nnpa/runtime/session/support.hpp"

namespace nnpa::provider {

struct WalkedGraph {
  struct Source {
    Ort::ConstNode node;
    /// Why an attribute of the node, or of a node in its subgraphs, could not be read.
    std::string fault;
  };

  /// Its own values keep their names, and those of its subgraphs are renamed where they would clash. Its
  /// initializers include what it takes from outer graphs, and are copied only when they are loaded.
  Graph graph;
  /// These two cover the subgraphs too. Sources go by the names of our nodes.
  KnownValues values;
  std::map<std::string, Source> sources;
};

/// What the graphs that are walked for one purpose have in common.
struct SharedAmongWalks {
  NamePool& node_names;
  /// By name, so that partitions which read one weight share its copy.
  std::map<std::string, Tensor> weights;
};

WalkedGraph walk_graph(const Ort::ConstGraph& graph, SharedAmongWalks& shared);

}  // namespace nnpa::provider
