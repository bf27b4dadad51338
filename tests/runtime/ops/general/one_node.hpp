// Runs a model of one node on the host.
#pragma once

#include <gmock/gmock.h>

#include "nnpa/runtime/graph/graph.hpp"
#include "nnpa/runtime/session/session.hpp"

namespace nnpa::one_node {

using I64 = std::int64_t;

/// `op` may name a domain. An absent tensor is an absent input.
std::vector<Tensor> run_all(std::string_view op, const std::vector<Tensor>& inputs, Attributes attributes,
                            std::size_t outputs, int opset = kLatestOpset);
Tensor run(std::string_view op, const std::vector<Tensor>& inputs, Attributes attributes = {},
           int opset = kLatestOpset);
/// "invalid: " or "unsupported: ", and the message; empty if it runs.
std::string refusal(std::string_view op, const std::vector<Tensor>& inputs, Attributes attributes = {},
                    std::size_t outputs = 1);
testing::Matcher<std::string> is_invalid(const std::string& cause);
testing::Matcher<std::string> is_unsupported(const std::string& cause);

/// 0, 1, 2... in fp32.
Tensor counting(Shape shape);

template <typename T>
Tensor list(std::initializer_list<T> values) {
  return Tensor::of<T>({std::ssize(values)}, values);
}
inline Tensor ints(std::initializer_list<I64> values) { return list(values); }
inline Tensor floats(std::initializer_list<float> values) { return list(values); }

}  // namespace nnpa::one_node
