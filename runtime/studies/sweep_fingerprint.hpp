// Tells whether a row of a CSV file belongs to a sweep, and whether it is still what the sweep would give.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "nnpa/runtime/studies/sweep.hpp"

namespace nnpa {

enum class RowOrigin : std::uint8_t {
  current,       ///< This sweep, with the device's present values and this version.
  outdated,      ///< This sweep, with other values in the device or with another version.
  unverifiable,  ///< Either `outdated` or `foreign`: the row's fingerprint cannot tell which.
  foreign,       ///< Another model, device or set of options.
};

/// The `study` column. It has three parts of eight letters, which a spreadsheet leaves alone:
///   1. the work: the model, the inputs' shapes and the options;
///   2. the device as it was asked for: its name and the overrides;
///   3. the device as it was simulated: every setting's value, and the simulator's version.
/// The first release wrote one hash of all this, in ten letters.
class SweepFingerprint {
 public:
  explicit SweepFingerprint(const Sweep& sweep);

  std::string text() const { return work_ + request_ + device_; }
  RowOrigin origin_of(std::string_view fingerprint) const;

 private:
  RowOrigin origin_of_single_hash(std::string_view fingerprint) const;

  const Sweep& sweep_;
  std::string work_, request_, device_;
};

}  // namespace nnpa
