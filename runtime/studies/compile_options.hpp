// Looks ahead at what a session will take from its configuration file.
#pragma once

#include "nnpa/runtime/graph/graph.hpp"
#include "nnpa/runtime/graph/options.hpp"

namespace nnpa {

/// The options with the machine, the shapes and the quantization that their file adds. A bad file, or one
/// that can be read only once, is left for the session.
SessionOptions with_compile_options(const SessionOptions& options);

/// For the same work without the accelerator. The file's machine and shapes still count, but not its pins and
/// its quantization.
SessionOptions on_host_alone(const SessionOptions& options);

/// Turns quantization off. A configuration file could turn it on again, so with one it pins every node too.
SessionOptions without_quantization(SessionOptions options, const Graph& graph);

}  // namespace nnpa
