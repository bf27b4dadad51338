// Checks and converts what enters and leaves a model.
#pragma once

#include "nnpa/runtime/plan/region.hpp"

namespace nnpa::execution {

/// Fails if an input or an output is of a kind that the runtime lacks.
void check_signature(const Graph& graph);

/// Fails on a wrong type or shape. Half precision is widened.
Tensor convert_input(const ValueInfo& input, const Tensor& given);
/// Also fails on a wrong name, and on a missing input that is not among `states`.
plan::Scope convert_inputs(const Graph& graph, const plan::Scope& inputs,
                           std::span<const plan::BoundState> states = {});

/// `value` in its declared type, with elements of its own.
Tensor as_declared(const ValueInfo& declared, Tensor value);

/// Gives the results their declared types, and elements of their own. Unless `computed`, the elements are
/// left unread. A result that is no tensor stays so.
void convert_outputs(const Graph& graph, std::vector<Tensor>& results, bool computed);

struct MapKeys {
  Strings names;
  bool are_strings = false;
};

/// The keys of the ZipMap that gives the output `name`. There are none if something else gives it.
MapKeys map_keys(const Graph& graph, std::string name);

}  // namespace nnpa::execution
