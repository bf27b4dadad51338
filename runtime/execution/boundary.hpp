// Checks and converts what enters and leaves a model.
#pragma once

#include "nnpa/runtime/plan/region.hpp"

namespace nnpa::execution {

/// Fails if an input or an output is of a kind that the runtime lacks.
void check_signature(const Graph& graph);

/// Fails on a missing input, or one of the wrong name, type or shape. Half precision is widened.
plan::Scope convert_inputs(const Graph& graph, const plan::Scope& inputs);

/// Gives the results their declared types, and elements of their own. Unless `computed`, the elements are
/// left unread.
void convert_outputs(const Graph& graph, std::vector<Tensor>& results, bool computed);

struct MapKeys {
  Strings names;
  bool are_strings = false;
};

/// The keys of the ZipMap that gives the output `name`. There are none if something else gives it.
MapKeys map_keys(const Graph& graph, std::string name);

}  // namespace nnpa::execution
