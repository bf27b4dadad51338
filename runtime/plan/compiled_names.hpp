// How onnx-mlir describes an operation: the types of its operands, and the name that it may make up for it.
//
// An operation that a rewrite creates is called after the nodes and initializers that it came from, joined by
// "-", and then "_" and a serial number: "fc/Add-fc/MatMul_7". A node without a name is called after its
// type, as in "onnx.Relu_3". The numbers differ from one compilation to the next, so nothing here relies on
// them.
#pragma once

#include <string>
#include <string_view>

#include "nnpa/runtime/passes/program.hpp"

namespace nnpa::plan {

/// The values' types as CompiledNode holds them. The program must track symbols.
std::vector<TensorType> symbolic_types(const passes::Program& program, const passes::ValueIds& values);

/// Whether the compiler makes up the name of `compiled`, which stands for `origin`.
bool is_renamed(const passes::CompiledNode& compiled, const Node& origin);

/// A regular expression for the names that the compiler may make of `stem`.
std::string made_up_name_pattern(std::string_view stem);

/// What stands before a name's serial number. It is empty if the name has none.
std::string_view stem_of(std::string_view name);

/// Whether `node` is among the names that `stem` joins.
bool stem_mentions(std::string_view stem, std::string_view node);

/// Whether the compiler would make `stem` for a node without a name.
bool is_stem_of_unnamed(std::string_view stem);

/// Whether the node's name has the form of those that our reader gives to unnamed nodes.
bool may_be_unnamed(const Node& node);

}  // namespace nnpa::plan
