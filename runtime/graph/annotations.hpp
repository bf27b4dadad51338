// What a file says about the values between its nodes. A compiler believes it; our own plans never need it.
#pragma once

#include <string_view>

namespace nnpa {

/// The reader gives this attribute to a node whose first output has a shape in the graph's `value_info`. It
/// lists the sizes, with -1 for an open one.
inline constexpr std::string_view kAnnotatedShape = "nnpa:annotated_shape";

}  // namespace nnpa
