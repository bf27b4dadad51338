// The exception for a trace that cannot be read.
#pragma once

#include <stdexcept>

namespace nnpa::traces {

/// A trace that is missing, truncated, damaged or not ours. The message gives the file, the line and the
/// cause.
class ReadError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

}  // namespace nnpa::traces
