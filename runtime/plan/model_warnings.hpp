// What a model may mean that the runtime does not know, as far as that shows without shapes.
#pragma once

#include "nnpa/runtime/plan/model_analysis.hpp"

namespace nnpa::plan {

/// The reader's warnings, and those of unknown attributes in the nodes that run between plans. A Program
/// watches the attributes of the other nodes, as their operators read them.
Strings model_warnings(const Graph& graph, const ModelAnalysis& analysis);

}  // namespace nnpa::plan
