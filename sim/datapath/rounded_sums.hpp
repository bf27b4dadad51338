// Sums of products in 16 bits, for the values of isa::Accumulation other than fp32.
#pragma once

#include "nnpa/firmware/isa/device.hpp"
#include "nnpa/sim/kernels/product.hpp"

namespace nnpa::datapath {

/// Adds a strip's products to its sums as `extensions.accumulation` says. The product's k runs over
/// `channels` again and again, once for each tap of a convolution, and the strip's part of it begins at
/// `first`. A chunk is one stick of those channels, and a strip must not split one.
void add_products(const isa::Extensions& extensions, const kernels::Strip<float, float>& strip,
                  kernels::Index first, kernels::Index channels);

}  // namespace nnpa::datapath
