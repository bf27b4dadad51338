// Checks and converts what enters and leaves a model.
#pragma once

#include "nnpa/runtime/plan/region.hpp"
#include "nnpa/runtime/session/session.hpp"

namespace nnpa::execution {

/// Fails if an input or an output is of a kind that the runtime lacks.
void check_signature(const Model& model);

/// Fails on a missing input, or one of the wrong name, type or shape. Half precision is widened.
plan::Scope admit_inputs(const Model& model, const Inputs& inputs);

/// Gives the results their names and declared types. Unless `computed`, their elements are left unread.
std::vector<Output> release_outputs(const Model& model, std::vector<Tensor> results, bool computed);

}  // namespace nnpa::execution
