// Keeps each distinct piece of work once, and notices a run that repeats the last.
#include "nnpa/sim/recording.hpp"

#include <tuple>

namespace nnpa::sim {
namespace {

using EntryKind = Recording::Entry::Kind;

Recording::Call timed_part(const Job& job) {
  Recording::Call call{job.instruction, job.footprint.addresses};
  for (isa::TensorView& tensor : call.instruction.inputs) tensor.data = nullptr;
  for (isa::TensorView& tensor : call.instruction.outputs) tensor.data = nullptr;
  call.instruction.save_area = nullptr;
  isa::Parameters& parameters = call.instruction.parameters;
  parameters.rec_scale_a = parameters.offset_a = parameters.rec_scale_b = parameters.rec_scale_y = 0;
  return call;
}

std::size_t hash_of(const Recording::Entry& entry) {
  std::size_t hash = std::hash<std::string>{}(entry.name);
  const auto add = [&](std::uint64_t number) { hash = hash * 0x100000001B3 + number; };
  add(entry.work.items);
  for (const Access& access : entry.accesses) {
    for (const std::uint64_t number : {access.address.space, access.address.offset, access.bytes})
      add(number);
  }
  for (const Recording::Call& call : entry.calls) {
    for (const Address& address : call.addresses) add(address.space + address.offset);
    add(call.instruction.inputs[0].dims.elements());
    add(call.instruction.outputs[0].dims.elements());
  }
  return hash;
}

}  // namespace

Job Recording::Call::job() const {
  Job job{.instruction = instruction};
  job.footprint.addresses = addresses;
  return job;
}

bool Recording::Entry::operator==(const Entry& other) const {
  const auto fields = [](const Entry& entry) {
    return std::tie(entry.kind, entry.name, entry.op, entry.activity, entry.work.kernel, entry.work.items,
                    entry.work.bytes, entry.accesses, entry.calls);
  };
  return fields(*this) == fields(other);
}

void Recorder::start() {
  is_on_ = true;
  repeated_ = 0;
  current_.reset();
  by_hash_.clear();
}

std::shared_ptr<const Recording> Recorder::stop() {
  if (!is_on_) return std::make_shared<Recording>();
  is_on_ = false;
  if (repeated_ != last_->size()) depart_from_last();
  if (current_) last_ = std::move(current_);
  by_hash_.clear();
  return last_;
}

void Recorder::begin_node(std::string_view name, std::string_view op) {
  Recording::Entry& entry = blank(EntryKind::begin_node);
  entry.name = name;
  entry.op = op;
  add();
}

void Recorder::end_node() {
  blank(EntryKind::end_node);
  add();
}

void Recorder::host(traces::HostActivity activity, std::string_view what, const HostWork& work,
                    std::span<const Access> accesses) {
  Recording::Entry& entry = blank(EntryKind::host);
  entry.name = what;
  entry.activity = activity;
  entry.work = work;
  entry.accesses.assign(accesses.begin(), accesses.end());
  add();
}

void Recorder::jobs(std::span<const Job> jobs, bool are_side_by_side) {
  Recording::Entry& entry = blank(are_side_by_side ? EntryKind::side_by_side : EntryKind::instruction);
  for (const Job& job : jobs) entry.calls.push_back(timed_part(job));
  add();
}

/// One entry is filled again and again, so that its strings and lists keep their memory.
Recording::Entry& Recorder::blank(EntryKind kind) {
  entry_.kind = kind;
  entry_.name.clear();
  entry_.op.clear();
  entry_.activity = {};
  entry_.work = {};
  entry_.accesses.clear();
  entry_.calls.clear();
  return entry_;
}

void Recorder::add() {
  if (!current_ && repeated_ < last_->size() && (*last_)[repeated_] == entry_) {
    ++repeated_;
    return;
  }
  depart_from_last();
  append(entry_);
}

void Recorder::depart_from_last() {
  if (current_) return;
  current_ = std::make_shared<Recording>();
  for (std::size_t i = 0; i < repeated_; ++i) append((*last_)[i]);
}

void Recorder::append(const Recording::Entry& entry) {
  const std::size_t hash = hash_of(entry);
  for (auto [known, end] = by_hash_.equal_range(hash); known != end; ++known) {
    if (current_->distinct[known->second] == entry) return current_->order.push_back(known->second);
  }
  const auto index = static_cast<std::uint32_t>(current_->distinct.size());
  current_->distinct.push_back(entry);
  current_->order.push_back(index);
  by_hash_.emplace(hash, index);
}

}  // namespace nnpa::sim
