// The driver's recurrent sequences, for a layer of any size.
#pragma once

#include "nnpa/runtime/lowering/device_call.hpp"

namespace nnpa::lowering {

/// As Driver::rnn, but the outputs have their directions one after the other in E4, as the initial states do,
/// and the work area is supplied here.
void run_rnn(const DeviceCall& call, const driver::RnnCall& layer);

}  // namespace nnpa::lowering
