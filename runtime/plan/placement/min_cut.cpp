// Dinic's maximum flow, from kDevice to kHost.
#include "nnpa/runtime/plan/placement/min_cut.hpp"

#include <algorithm>
#include <limits>

namespace nnpa::plan {
namespace {

constexpr TwoWaySplit::Cost kUncuttable = std::numeric_limits<TwoWaySplit::Cost>::max() / 2;

}  // namespace

void TwoWaySplit::add_edge(Item from, Item to, Cost capacity) {
  leaving_[from].push_back(static_cast<int>(edges_.size()));
  edges_.push_back({to, capacity});
  leaving_[to].push_back(static_cast<int>(edges_.size()));
  edges_.push_back({from, 0});
}

TwoWaySplit::Item TwoWaySplit::add_item(Cost on_host, Cost on_device) {
  const auto item = static_cast<Item>(leaving_.size());
  leaving_.emplace_back();
  if (on_host > on_device) add_edge(kDevice, item, on_host - on_device);
  if (on_device > on_host) add_edge(item, kHost, on_device - on_host);
  return item;
}

void TwoWaySplit::add_crossing(const std::vector<Item>& on_device, const std::vector<Item>& on_host,
                               Cost cost) {
  if (on_device.empty() || on_host.empty()) return;
  const Item any_on_device = add_item(0, 0);
  const Item any_on_host = add_item(0, 0);
  for (const Item item : on_device) add_edge(item, any_on_device, kUncuttable);
  for (const Item item : on_host) add_edge(any_on_host, item, kUncuttable);
  add_edge(any_on_device, any_on_host, cost);
}

bool TwoWaySplit::find_levels() {
  level_.assign(leaving_.size(), -1);
  level_[kDevice] = 0;
  std::vector<Item> queue{kDevice};
  for (std::size_t head = 0; head < queue.size(); ++head) {
    for (const int index : leaving_[queue[head]]) {
      const Edge& edge = edges_[index];
      if (edge.capacity == 0 || level_[edge.to] >= 0) continue;
      level_[edge.to] = level_[queue[head]] + 1;
      if (edge.to != kHost) queue.push_back(edge.to);
    }
  }
  return level_[kHost] >= 0;
}

// Any edge into kHost ends a path, whatever its length, so a long chain needs few rounds.
void TwoWaySplit::push_blocking_flow() {
  std::vector<std::size_t> tried(leaving_.size(), 0);
  std::vector<int> path;
  while (true) {
    const Item at = path.empty() ? kDevice : edges_[path.back()].to;
    if (at == kHost) {
      const auto narrowest =
          std::ranges::min_element(path, {}, [&](int index) { return edges_[index].capacity; });
      const Cost flow = edges_[*narrowest].capacity;
      for (const int index : path) {
        edges_[index].capacity -= flow;
        edges_[index ^ 1].capacity += flow;
      }
      path.erase(narrowest, path.end());
    } else if (tried[at] < leaving_[at].size()) {
      const int index = leaving_[at][tried[at]];
      const Edge& edge = edges_[index];
      if (edge.capacity > 0 && (edge.to == kHost || level_[edge.to] == level_[at] + 1)) {
        path.push_back(index);
      } else {
        ++tried[at];
      }
    } else if (path.empty()) {
      return;
    } else {
      ++tried[edges_[path.back() ^ 1].to];
      path.pop_back();
    }
  }
}

std::vector<bool> TwoWaySplit::solve() {
  while (find_levels()) push_blocking_flow();
  std::vector<bool> on_device(level_.size());
  for (std::size_t item = 0; item < level_.size(); ++item) on_device[item] = level_[item] >= 0;
  return on_device;
}

}  // namespace nnpa::plan
