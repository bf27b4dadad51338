// What an s390x program did, as text for people and as JSON.
#pragma once

#include <string>

#include "nnpa/runtime/graph/options.hpp"
#include "nnpa/sim/s390x/exec.hpp"

namespace nnpa::cli {

std::string view_exec(const std::string& program, Mode mode, const s390x::Outcome& outcome);

/// The keys that it shares with a run's report mean the same.
std::string exec_json(const std::vector<std::string>& command, Mode mode, const s390x::Outcome& outcome);

}  // namespace nnpa::cli
