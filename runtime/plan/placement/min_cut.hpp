// Splits items between the host and the device at least total cost, exactly, as a minimum cut.
#pragma once

#include <cstdint>
#include <vector>

namespace nnpa::plan {

class TwoWaySplit {
 public:
  using Item = int;
  using Cost = std::int64_t;

  /// Items that are always on their side.
  static constexpr Item kDevice = 0, kHost = 1;

  Item add_item(Cost on_host, Cost on_device);
  /// Charges `cost` once if any of `on_device` is on the device while any of `on_host` is on the host.
  void add_crossing(const std::vector<Item>& on_device, const std::vector<Item>& on_host, Cost cost);

  /// By item, whether it is on the device. Where it makes no difference, it is not.
  std::vector<bool> solve();

 private:
  struct Edge {
    Item to = 0;
    Cost capacity = 0;
  };

  void add_edge(Item from, Item to, Cost capacity);
  bool find_levels();
  void push_blocking_flow();

  // Edge i ^ 1 is the reverse of edge i.
  std::vector<Edge> edges_;
  std::vector<std::vector<int>> leaving_ = std::vector<std::vector<int>>(2);
  std::vector<int> level_;
};

}  // namespace nnpa::plan
