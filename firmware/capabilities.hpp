// What each generation of the device offers.
#pragma once

#include "nnpa/firmware/isa/device.hpp"
#include "nnpa/firmware/isa/functions.hpp"

namespace nnpa::firmware {

struct Capabilities {
  /// The answer to Function::query.
  isa::QueryBlock query;
  isa::Extensions extensions;
};

Capabilities capabilities(isa::Generation generation, const isa::Extensions& extensions = {});

}  // namespace nnpa::firmware
