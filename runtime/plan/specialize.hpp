// Turns the start of a graph into a program with concrete shapes, as far as they can be known.
#pragma once

#include <functional>
#include <span>

#include "nnpa/runtime/plan/model_analysis.hpp"
#include "nnpa/runtime/plan/region.hpp"

namespace nnpa::plan {

using FindPin =
    std::function<NodePin(const Node&, const passes::ValueIds& inputs, const passes::ValueIds& outputs)>;

/// What a compiler knows of inputs that are declared so. Dimensions of one name are provably equal.
SymbolicScope symbolic_inputs(const std::vector<ValueInfo>& inputs);

/// Fills in all of `region` but its placement and schedule. With the model's `inputs`, the program tracks
/// symbolic dimensions.
void specialize(Region& region, const Remainder& remainder, const Scope& scope, const ModelAnalysis& analysis,
                const FindPin& find_pin, const SymbolicScope* inputs = nullptr);

/// As "node 'name' (Op)", for messages.
std::string describe(const Node& node);

}  // namespace nnpa::plan
