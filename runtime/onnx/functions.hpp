// A model's local functions.
#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <string>

#include "nnpa_onnx_schema.pb.h"

namespace nnpa::onnx {

template <typename T>
using List = google::protobuf::RepeatedPtrField<T>;

/// Empty for ONNX's own, in either spelling.
std::string canonical_domain(const std::string& domain);

class Functions {
 public:
  /// Fails on recursion, and if inlining would pass the limit on nesting or on nodes.
  explicit Functions(const wire::Model& model);

  /// Null if the node calls none.
  const wire::Function* called_by(const wire::Node& node) const;

 private:
  std::int64_t count_inlined(const List<wire::Node>& nodes, int depth);
  std::int64_t count_inlined(const wire::Function& function, int depth);

  /// By domain, name and overload.
  std::map<std::array<std::string, 3>, const wire::Function*> functions_;
  std::map<const wire::Function*, std::int64_t> sizes_;
};

void check_nesting(int depth);
void check_node_count(std::int64_t count);

}  // namespace nnpa::onnx
