// One row times a block of DLFloat16 sticks, decoded in registers. Such a product uses each weight once, so
// its time is that of reading them.
#pragma once

#include "nnpa/sim/datapath/codec.hpp"

namespace nnpa::datapath {

/// Adds the products of a strip of one row, whose right operand is `weights`: consecutive sticks, one for
/// each k. Returns false, with the sums untouched, if they hold a NINF or there is no vector code.
bool try_row_product(const kernels::Strip<float, float>& strip, const std::byte* weights);

}  // namespace nnpa::datapath
