// The families of lowering rules, from which a Stack makes its table.
#pragma once

#include "nnpa/runtime/lowering/lowering.hpp"

namespace nnpa::lowering {

void add_view_rules(Rules& rules);
void add_elementwise_rules(Rules& rules);
void add_matmul_rules(Rules& rules);
void add_convolution_rules(Rules& rules);
void add_pooling_rules(Rules& rules);
/// Softmax, and layer normalisation.
void add_row_rules(Rules& rules);
void add_softmax_rules(Rules& rules);
void add_masked_softmax_rules(Rules& rules);
void add_recurrent_rules(Rules& rules);
void add_int8_rules(Rules& rules);
void add_cache_rules(Rules& rules);
/// In place of add_recurrent_rules: weights that are no constants are taken too, and tiled on every call.
void add_recurrent_rules_for_any_weights(Rules& rules);

/// The form of any operation that only changes a shape.
DeviceForm lower_view(Lowering& node);

}  // namespace nnpa::lowering
