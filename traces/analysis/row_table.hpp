// Finds the row for a name, in memory that is bounded whatever the trace holds.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "nnpa/traces/analysis/analyzer.hpp"

namespace nnpa::traces {

class RowTable {
 public:
  /// Past `max_rows`, all further names share one row, which is called `shared_name`.
  RowTable(std::size_t max_rows, std::string_view shared_name)
      : max_rows_(max_rows), shared_name_(shared_name) {}

  /// The row's place in `rows`, to which it is added if it is new.
  std::int32_t find(std::vector<CostRow>& rows, std::string_view name, std::string_view op) {
    key_.assign(std::to_string(op.size())).append(1, ' ').append(op).append(name);
    if (const auto found = places_.find(key_); found != places_.end()) return found->second;
    if (shared_ >= 0) return shared_;
    const auto place = static_cast<std::int32_t>(rows.size());
    if (places_.size() >= max_rows_ || name_bytes_ >= kMaxNameBytes) {
      rows.push_back({shared_name_, "(various)"});
      return shared_ = place;
    }
    rows.push_back({std::string(name), std::string(op)});
    name_bytes_ += key_.size();
    places_.emplace(key_, place);
    return place;
  }

  bool is_shared(std::int32_t place) const { return place == shared_; }

 private:
  static constexpr std::size_t kMaxNameBytes = std::size_t{8} << 20;

  std::size_t max_rows_, name_bytes_ = 0;
  std::string shared_name_, key_;
  std::unordered_map<std::string, std::int32_t> places_;
  std::int32_t shared_ = -1;
};

}  // namespace nnpa::traces
