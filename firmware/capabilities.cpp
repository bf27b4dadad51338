// The query block of each generation.
#include "nnpa/firmware/capabilities.hpp"

namespace nnpa::firmware {

Capabilities capabilities(isa::Generation generation, const isa::Extensions& extensions) {
  constexpr int kBinary16Conversion = 1;
  constexpr int kBinary32Conversion = 2;

  isa::QueryBlock query;
  for (const isa::FunctionInfo& info : isa::kFunctions) {
    if (info.generation <= generation) query.functions.insert(info.function);
  }
  query.formats.insert(0);
  query.data_types.insert(isa::DataType::float16);
  query.layouts.insert(isa::Layout::feature);
  query.layouts.insert(isa::Layout::kernel);
  query.conversions.insert(kBinary16Conversion);
  query.conversions.insert(kBinary32Conversion);
  query.max_dimension = 1U << 15;
  query.max_tensor_bytes = std::uint64_t{1} << 32;

  if (generation == isa::Generation::z17) {
    query.formats.insert(1);
    query.data_types.insert(isa::DataType::float32);
    query.data_types.insert(isa::DataType::int8);
    query.data_types.insert(isa::DataType::int32);
    query.layouts.insert(isa::Layout::weights);
    query.layouts.insert(isa::Layout::generic);
    query.max_dims = {1U << 15, 1U << 15, 1U << 20, 1U << 21};
  }
  return {query, extensions};
}

}  // namespace nnpa::firmware
