// Finds the nodes that are better off on the CPU. The compiler sends all that qualify to the device, even
// where converting their operands costs more than the device saves.
#include "nnpa/runtime/studies/advice_search.hpp"
#include "nnpa/runtime/studies/node_groups.hpp"

namespace nnpa {
namespace {

/// A greedy search that moves all the repeats of a layer at once. Estimates only choose what to simulate
/// next.
class PinSearch {
 public:
  PinSearch(Trials& trials, const Trial& now)
      : trials_(trials),
        now_(now),
        groups_(trials.model(), now.report),
        on_device_(groups_.where([](const NodeReport& node) { return node.unit == "nnpa"; })) {}

  std::optional<Proposal> run() {
    if (on_device_.empty()) return std::nullopt;
    std::optional<Choice> all = attempt(on_device_);
    if (!all) return std::nullopt;
    cpu_seconds_ = groups_.seconds_in(all->trial.report);
    std::optional<Choice> cut = attempt(left_out_by_min_cut());

    Choice best{{}, now_};
    add_pins(best);
    for (std::optional<Choice>* other : {&cut, &all}) {
      if (*other && is_progress(best.trial.seconds(), (*other)->trial.seconds())) best = std::move(**other);
    }
    remove_pins(best);
    if (!is_worthwhile(now_.seconds(), best.trial.seconds())) return std::nullopt;
    const std::string summary = text("pin ", groups_.describe(best.pinned), " to the CPU");
    return Proposal{std::move(best.trial), {ChangeKind::pins, summary, groups_.names(best.pinned)}};
  }

 private:
  struct Choice {
    GroupSet pinned;
    Trial trial;
  };

  std::optional<Choice> attempt(GroupSet pinned) {
    if (pinned.empty() || !tried_.insert(pinned).second) return std::nullopt;
    std::optional<Trial> trial = trials_.attempt(groups_.pinned(now_.options, pinned, {.on_device = false}));
    if (!trial) return std::nullopt;
    return Choice{std::move(pinned), std::move(*trial)};
  }

  /// Our own stack places nodes by a minimum cut. Its costs are not the compiler's, but its cut finds sets
  /// that pay only as a whole.
  GroupSet left_out_by_min_cut() {
    SessionOptions options = now_.options;
    options.stack = StackKind::nnpa_sim;
    options.placement = Placement::automatic;
    const std::optional<Trial> own = trials_.attempt(options);
    if (!own) return {};
    std::set<std::string> on_host;
    for (const NodeReport& node : own->report.nodes) {
      if (node.unit == "host") on_host.insert(node.name);
    }
    return groups_.where(
        [&](const NodeReport& node) { return node.unit == "nnpa" && on_host.contains(node.name); });
  }

  /// What the set costs now, with all the conversions that its readers make, and what it would on the CPU.
  std::pair<double, double> costs_of(const GroupSet& set) const {
    double now = 0, on_cpu = 0;
    GroupSet readers;
    for (const std::size_t index : set) {
      now += groups_[index].carrier.seconds;
      on_cpu += cpu_seconds_[index];
      readers.insert(groups_[index].consumers.begin(), groups_[index].consumers.end());
    }
    for (const std::size_t reader : readers)
      now += set.contains(reader) ? 0 : groups_[reader].carrier.layout_seconds;
    return {now, on_cpu};
  }

  /// The sets that are worth a simulation, the most hopeful first.
  std::vector<GroupSet> list_moves() const {
    // Generous, since a CPU operator may convert as it reads, which is then no layout time.
    constexpr double kMostSlowdown = 2;
    GroupSet light;
    for (const std::size_t index : on_device_) {
      const auto [now, on_cpu] = costs_of({index});
      if (on_cpu <= kMostSlowdown * now) light.insert(index);
    }
    std::multimap<double, GroupSet> by_loss;
    for (const auto& sets :
         {groups_.by_island(light), groups_.by_kind(light), groups_.by_island(on_device_)}) {
      for (const GroupSet& set : sets) {
        const auto [now, on_cpu] = costs_of(set);
        if (on_cpu <= kMostSlowdown * now) by_loss.emplace(on_cpu - now, set);
      }
    }
    std::vector<GroupSet> moves;
    moves.reserve(by_loss.size());
    for (const auto& entry : by_loss) moves.push_back(entry.second);
    return moves;
  }

  void add_pins(Choice& best) {
    const std::vector<GroupSet> moves = list_moves();
    // A move may start to pay once its neighbours have moved.
    for (bool has_improved = true; std::exchange(has_improved, false);) {
      for (GroupSet pinned : moves) {
        if (!trials_.has_time()) return;
        pinned.insert(best.pinned.begin(), best.pinned.end());
        std::optional<Choice> choice = attempt(std::move(pinned));
        if (!choice || !is_progress(best.trial.seconds(), choice->trial.seconds())) continue;
        best = std::move(*choice);
        has_improved = true;
      }
    }
  }

  /// A large set may hold pins that do no good.
  void remove_pins(Choice& best) {
    for (const GroupSet& kind : groups_.by_kind(best.pinned)) {
      if (!trials_.has_time()) return;
      GroupSet fewer = best.pinned;
      std::erase_if(fewer, [&](std::size_t index) { return kind.contains(index); });
      std::optional<Choice> choice = attempt(std::move(fewer));
      if (choice && choice->trial.seconds() <= best.trial.seconds()) best = std::move(*choice);
    }
  }

  Trials& trials_;
  const Trial& now_;
  NodeGroups groups_;
  GroupSet on_device_;
  std::vector<double> cpu_seconds_;
  std::set<GroupSet> tried_;
};

}  // namespace

std::optional<Proposal> propose_pins(Trials& trials, const Trial& now) {
  return PinSearch(trials, now).run();
}

}  // namespace nnpa
