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
    const std::string bytes(array.data<char>(), array.byte_size());
    const Tensor again = npy::read_array(InputFile(name, npy::header(array.type()) + bytes));
    if (again.type() != array.type() || !std::equal(bytes.begin(), bytes.end(), again.data<char>()))
      std::abort();
  }
  return 0;
}
