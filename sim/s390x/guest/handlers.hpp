// What each patched instruction does.
#pragma once

#include "trampoline.hpp"

namespace nnpa::s390x::guest {

Handler handler_for(Kind kind);

}  // namespace nnpa::s390x::guest
