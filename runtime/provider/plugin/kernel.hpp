// One partition, as the kernel that ONNX Runtime calls in place of its nodes.
#pragma once

#include <mutex>

#include "graph_walker.hpp"
#include "nnpa/runtime/provider/provider_session.hpp"

namespace nnpa::provider {

class Kernel : public OrtNodeComputeInfo {
 public:
  /// Adds the partition to `session`, and copies its weights. `mutex` guards the session during a run.
  Kernel(const Ort::ConstGraph& partition, const Ort::ConstNode& fused, SharedAmongWalks& shared,
         ProviderSession& session, std::mutex& mutex);

 private:
  struct Operand {
    std::string name;
    /// The initializer that it has unless the user gives another value.
    Tensor initial;
    bool is_constant = false;
  };

  void compute(const Ort::KernelContext& context);

  ProviderSession& session_;
  std::mutex& mutex_;
  /// In the fused node's order.
  std::vector<Operand> inputs_;
  Strings outputs_;
  std::size_t partition_ = 0;
};

}  // namespace nnpa::provider
