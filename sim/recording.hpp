// What a Simulator was asked to do, kept so that it can be timed again: with a warm cache, or on other cores.
#pragma once

#include <memory>
#include <span>
#include <string>
#include <unordered_map>
#include <vector>

#include "nnpa/sim/host/work.hpp"
#include "nnpa/sim/model/job.hpp"

namespace nnpa::sim {

struct Recording {
  /// An instruction without its pointers and scales, which have no bearing on time.
  struct Call {
    isa::Instruction instruction;
    OperandAddresses addresses;

    Job job() const;
    bool operator==(const Call&) const = default;
  };

  struct Entry {
    enum class Kind : std::uint8_t { begin_node, end_node, host, instruction, side_by_side };

    Kind kind{};
    /// A node's name and operator, or the name of host work.
    std::string name, op;
    traces::HostActivity activity{};
    HostWork work;
    std::vector<Access> accesses;
    std::vector<Call> calls;

    bool operator==(const Entry& other) const;
  };

  std::size_t size() const { return order.size(); }
  const Entry& operator[](std::size_t index) const { return distinct[order[index]]; }

  /// A loop does the same few things over and over, so each is kept once.
  std::vector<Entry> distinct;
  std::vector<std::uint32_t> order;
};

/// While the work repeats that of the last recording, it only compares, and allocates nothing.
class Recorder {
 public:
  void start();
  bool is_on() const { return is_on_; }
  /// Returns the last recording again if the work was the same.
  std::shared_ptr<const Recording> stop();

  void begin_node(std::string_view name, std::string_view op);
  void end_node();
  void host(traces::HostActivity activity, std::string_view what, const HostWork& work,
            std::span<const Access> accesses);
  void jobs(std::span<const Job> jobs, bool are_side_by_side);

 private:
  Recording::Entry& blank(Recording::Entry::Kind kind);
  void add();
  void depart_from_last();
  void append(const Recording::Entry& entry);

  bool is_on_ = false;
  Recording::Entry entry_;
  std::shared_ptr<const Recording> last_ = std::make_shared<Recording>();
  std::size_t repeated_ = 0;
  /// Null until the work departs from the last recording's.
  std::shared_ptr<Recording> current_;
  std::unordered_multimap<std::size_t, std::uint32_t> by_hash_;
};

}  // namespace nnpa::sim
