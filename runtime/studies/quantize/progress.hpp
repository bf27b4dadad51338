// Gives each stage of a long job its own stretch of one progress callback.
#pragma once

#include <functional>

namespace nnpa::quantizer {

/// Takes the share that is done. It is never empty.
using Progress = std::function<void(double)>;

inline Progress stretch_of(const Progress& whole, double from, double to) {
  return [=](double share) { whole(from + share * (to - from)); };
}

/// For step `step` of `steps` equal ones. Any further step stays at the end.
inline Progress step_of(const Progress& whole, std::size_t step, std::size_t steps) {
  const auto share = [&](std::size_t done) {
    return done < steps ? static_cast<double>(done) / static_cast<double>(steps) : 1;
  };
  return stretch_of(whole, share(step), share(step + 1));
}

}  // namespace nnpa::quantizer
