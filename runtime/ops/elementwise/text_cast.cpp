#include "nnpa/runtime/ops/elementwise/text_cast.hpp"

#include <array>
#include <charconv>

#include "nnpa/runtime/ops/support/numeric.hpp"

namespace nnpa::ops {
namespace {

// Floats are spelled as ONNX Runtime spells them, since a later encoder may look the text up.
template <typename T>
std::string spelled(T number) {
  if constexpr (std::is_floating_point_v<T>) {
    if (std::isnan(number)) return "NaN";
    if (std::isinf(number)) return number > 0 ? "INF" : "-INF";
    constexpr int kDigits = 8;
    std::array<char, 32> digits{};
    return {digits.data(),
            std::to_chars(digits.begin(), digits.end(), number, std::chars_format::general, kDigits).ptr};
  } else {
    return std::to_string(number);
  }
}

template <typename T>
T parsed(const std::string& word) {
  const std::size_t start = std::min(word.find_first_not_of(" +"), word.size());
  const char* end = word.data() + std::max(word.find_last_not_of(' ') + 1, start);
  const auto parse = [&](auto& number) {
    const auto [stop, error] = std::from_chars(word.data() + start, end, number);
    return error == std::errc() && stop == end;
  };
  if constexpr (!std::is_same_v<T, bool>) {
    if (T exact{}; parse(exact)) return exact;
  }
  double number = 0;
  require(parse(number), "the string '", word, "' is not a number");
  if constexpr (std::is_same_v<T, bool>) {
    return number != 0;
  } else {
    return convert_number<T>(number);
  }
}

}  // namespace

Prepared prepare_text_cast(const NodeView& node, DType to) {
  const bool spells = to == DType::string;
  const auto kernel = [spells](const KernelArgs& args) {
    const Tensor& input = args.inputs[0];
    Tensor& output = args.outputs[0];
    dispatch(spells ? input.dtype() : output.dtype(), [&]<typename T>(T) {
      if (spells) {
        Strings words(input.size());
        std::ranges::transform(input.values<T>(), words.begin(), spelled<T>);
        output.assign(Tensor::of_strings(input.shape(), words));
      } else {
        std::ranges::transform(input.strings(), output.data<T>(), parsed<T>);
      }
    });
  };
  constexpr std::int64_t kStepsForANumber = 20;
  return {{{to, node.shape(0)}}, kernel, {{HostKernel::scalar, kStepsForANumber * node.type(0).size()}}};
}

}  // namespace nnpa::ops
