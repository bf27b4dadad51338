// What a session asked of its machine, for the studies that time it again under load.
#pragma once

#include <memory>

#include "nnpa/runtime/session/session.hpp"

namespace nnpa {

/// The latest run's, which must have been timed and have taken no state from another.
std::shared_ptr<const sim::Recording> recording_of(const Session& session);

}  // namespace nnpa
