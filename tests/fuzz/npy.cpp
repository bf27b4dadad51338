// Fuzzes the .npy and .npz readers, and checks that an array they accept survives being written and read.
#include "nnpa/runtime/data/npy.hpp"

#include <cstdlib>

#include "nnpa/runtime/graph/memory_limit.hpp"
#include "target.hpp"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using namespace nnpa;
  const MemoryLimit limit(16 << 20);
  const InputFile file("input", std::string(data, data + size));
  std::vector<std::pair<std::string, Tensor>> arrays;
  try {
    arrays = npy::is_archive(file) ? npy::read_archive(file) : decltype(arrays){{"", npy::read_array(file)}};
  } catch (const Error&) {
    return 0;
  }
  for (const auto& [name, array] : arrays) {
    std::string saved;
    try {
      npy::write_array(array, [&](std::string_view bytes) { saved += bytes; });
    } catch (const Error&) {
      // Byte strings need not be UTF-8, and then cannot be written as text.
      if (array.dtype() == DType::string) continue;
      throw;
    }
    const MemoryLimit wider(256 << 20);
    const Tensor again = npy::read_array(InputFile(name, saved));
    if (again.type() != array.type() ||
        !std::equal(array.bytes(), array.bytes() + array.byte_size(), again.bytes()))
      std::abort();
  }
  return 0;
}
