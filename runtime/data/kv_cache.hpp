// Finds a decoder's KV cache among its inputs and outputs.
#pragma once

#include "nnpa/runtime/data/inputs.hpp"

namespace nnpa {

/// For Session::bind_state. Each cache starts empty, with its other open dimensions sized as for generated
/// inputs. Fails, and says why, if the model has no cache that grows.
StateBindings find_kv_cache(const Model& model, const GenerateOptions& sizes = {});

}  // namespace nnpa
