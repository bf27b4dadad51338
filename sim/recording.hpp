// What a Simulator was asked to do, kept so that other cores can do it again.
#pragma once

#include <string>
#include <variant>
#include <vector>

#include "nnpa/sim/model/job.hpp"

namespace nnpa::sim {

struct Recording {
  struct BeginNode {
    std::string name, op;
  };
  struct EndNode {};
  struct Host {
    /// Its `what` is kept apart, as the event does not own it.
    traces::HostEvent event;
    std::string what;
  };
  /// Side by side, and not yet started.
  using Jobs = std::vector<Job>;

  std::vector<std::variant<BeginNode, EndNode, Host, Jobs>> entries;
};

}  // namespace nnpa::sim
