// Tilings are chosen first, as if all that can run on the device did. What is left is a choice of side for
// each operation with costs on operations and on crossings, which a minimum cut solves exactly. All-host and
// all-device are among its candidates, so by the estimates `auto` is slower than neither.
#include "nnpa/runtime/plan/placement/min_cut_placer.hpp"

#include <cmath>

#include "nnpa/runtime/plan/placement/min_cut.hpp"
#include "nnpa/runtime/plan/placement/protection.hpp"

namespace nnpa::plan {
namespace {

using lowering::Conversion;
using lowering::DeviceForm;
using lowering::need;
using lowering::Tiling;
using passes::kAbsent;
using passes::Op;
using passes::Program;
using passes::ValueId;
using Item = TwoWaySplit::Item;

std::string microseconds(Picoseconds time) {
  return text(std::round(static_cast<double>(time) / 1e4) / 100, " us");
}

class MinCutPlacer {
 public:
  MinCutPlacer(Program& program, const PlacementContext& context)
      : program_(program),
        context_(context),
        tilings_(program.value_count()),
        traffic_(program.value_count()) {}

  std::vector<PlacedOp> place() {
    // The schedule is copied, because lowering emits operations on constants while it is walked.
    for (const Op* op : std::vector(program_.schedule())) add_candidate(*op);
    for (const ValueId result : program_.results())
      traffic_[result].host_readers.push_back(TwoWaySplit::kHost);
    for (std::size_t value = 0; value < traffic_.size(); ++value)
      add_conversions(static_cast<ValueId>(value));

    const std::vector<bool> on_device = split_.solve();
    std::vector<PlacedOp> placed;
    placed.reserve(candidates_.size());
    for (Candidate& candidate : candidates_) {
      if (candidate.placed.form) decide(candidate, on_device[candidate.item]);
      if (const std::string& remark = candidate.placed.op->remark; !remark.empty())
        candidate.placed.reason += "; " + remark;
      placed.push_back(std::move(candidate.placed));
    }
    return placed;
  }

 private:
  struct Candidate {
    PlacedOp placed;
    Item item = TwoWaySplit::kHost;
    Picoseconds on_host = 0, on_device = 0;
  };

  // Which operation makes a value, and which ones read it in which layout. That decides what conversions it
  // needs.
  struct Traffic {
    /// The producer, if it leaves the value tiled when it runs on the device. Otherwise this is kHost.
    Item producer = TwoWaySplit::kHost;
    /// The host's copy is needed if any of these is on the host.
    std::vector<Item> host_readers;
    std::vector<std::pair<Tiling, std::vector<Item>>> tiled_readers;
  };

  DeviceForm lower(const Op& op) {
    const std::optional<bool> pin = op.origin.pin.on_device;
    need(pin.value_or(true), "pinned to the host");
    need(pin.has_value() || context_.placement != Placement::host, "host placement was asked for");
    return lowering::Lowering(program_, op, context_.rules, context_.driver, tilings_).lower();
  }

  // Throws NotLowered if 16 bits would ruin the answer, unless the user has pinned the operation.
  void protect(PlacedOp& placed, const DeviceForm& form) {
    const Op& op = *placed.op;
    const std::string why = why_fp32_is_needed(op, form, context_.driver.extensions().cell_format);
    if (why.empty()) return;
    if (!op.origin.pin.on_device || !form.run) throw lowering::NotLowered("it needs fp32: " + why);
    placed.is_unprotected = true;
    program_.warn(op, "it is pinned to the device, but needs fp32: " + why);
  }

  // Gives the form its quickest strategy, and returns the time of that.
  Picoseconds tune(const Op& op, DeviceForm& form, bool multiplies) {
    if (!form.run) return 0;
    DeviceEstimate best = context_.cost_model.device_time(program_, op, form, {});
    const auto consider = [&](lowering::MatmulStrategy strategy) {
      const DeviceEstimate trial = context_.cost_model.device_time(program_, op, form, strategy);
      if (trial.time >= best.time) return;
      best = trial;
      form.strategy = strategy;
    };
    if (best.could_join_stack) consider({.joins_stack = true});
    const std::uint32_t available = multiplies ? context_.accelerators : 1;
    for (std::uint32_t count = 2; count / 2 < available && available > 1; count *= 2)
      consider({std::min(count, available), form.strategy.joins_stack});
    if (form.strategy.accelerators > 1) {
      form.note +=
          text(form.note.empty() ? "" : "; ", "split over ", form.strategy.accelerators, " accelerators");
    }
    return best.time;
  }

  void add_candidate(const Op& op) {
    Candidate& candidate = candidates_.emplace_back(
        Candidate{{.op = &op, .host_work = lowering::host_work(context_.host_costs, program_, op)}});
    for (const sim::HostWork& work : candidate.placed.host_work)
      candidate.on_host += context_.cost_model.host_time(work);
    try {
      DeviceForm form = lower(op);
      protect(candidate.placed, form);
      candidate.on_device = tune(op, form, lowering::multiply_adds(candidate.placed.host_work) != 0);
      const bool forced = form.run && ((context_.placement == Placement::device && !form.only_if_faster) ||
                                       op.origin.pin.on_device.has_value());
      candidate.item =
          forced ? TwoWaySplit::kDevice : split_.add_item(candidate.on_host, candidate.on_device);
      candidate.placed.form = std::move(form);
    } catch (const lowering::NotLowered& refusal) {
      candidate.placed.reason = refusal.what();
    } catch (const lowering::Rejection& rejection) {
      candidate.placed.reason = text("over a limit of the device: ", rejection.what());
    }
    record_traffic(candidate);
  }

  void record_traffic(const Candidate& candidate) {
    const Op& op = *candidate.placed.op;
    const std::optional<DeviceForm>& form = candidate.placed.form;
    for (std::size_t i = 0; i < op.inputs.size(); ++i) {
      const ValueId input = op.inputs[i];
      if (input == kAbsent || program_.is_constant(input) || program_.is_state(input)) continue;
      Traffic& traffic = traffic_[input];
      const std::optional<Tiling> wanted = form ? form->inputs[i] : std::nullopt;
      // A change from one tiling to another goes through the host's copy, so such a reader counts as one on
      // the host.
      const bool reads_in_place = wanted && tilings_[input] && same_cells(*wanted, *tilings_[input]);
      traffic.host_readers.push_back(reads_in_place ? candidate.item : TwoWaySplit::kHost);
      if (!wanted) continue;
      auto group = std::ranges::find_if(
          traffic.tiled_readers, [&](const auto& readers) { return same_cells(readers.first, *wanted); });
      if (group == traffic.tiled_readers.end()) group = traffic.tiled_readers.insert(group, {*wanted, {}});
      group->second.push_back(candidate.item);
    }
    for (std::size_t i = 0; form && i < op.outputs.size(); ++i) {
      tilings_[op.outputs[i]] = form->outputs[i];
      if (form->outputs[i]) traffic_[op.outputs[i]].producer = candidate.item;
    }
  }

  // A value is untiled once if it is made on the device and any reader needs the host's copy. It is tiled
  // once for each tiling that a reader on the device wants, unless its producer is on the device and leaves
  // it so.
  void add_conversions(ValueId value) {
    const Traffic& traffic = traffic_[value];
    const std::optional<Tiling>& produced = tilings_[value];
    const auto price = [&](Conversion conversion, const Tiling& tiling) {
      return context_.cost_model.host_time(context_.host_costs.conversion(conversion, tiling.view()));
    };
    if (produced)
      split_.add_crossing({traffic.producer}, traffic.host_readers, price(Conversion::untile, *produced));
    for (const auto& [tiling, readers] : traffic.tiled_readers) {
      const bool in_place = produced && same_cells(tiling, *produced);
      split_.add_crossing(readers, {in_place ? traffic.producer : TwoWaySplit::kHost},
                          price(Conversion::tile, tiling));
    }
  }

  void decide(Candidate& candidate, bool on_device) const {
    PlacedOp& placed = candidate.placed;
    const std::string costs = text(microseconds(candidate.on_device), " on the device against ",
                                   microseconds(candidate.on_host), " on the host");
    if (!placed.form->run) {
      placed.reason = on_device ? "" : "its neighbours have the tensor on the host";
    } else if (candidate.item == TwoWaySplit::kDevice) {
      placed.reason = placed.op->origin.pin.on_device ? "pinned to the device" : "it qualifies";
    } else if (on_device) {
      placed.reason =
          text(candidate.on_device < candidate.on_host ? "faster: " : "saves layout conversions: ", costs);
    } else {
      placed.reason = text(candidate.on_device < candidate.on_host ? "layout conversions would eat the gain: "
                                                                   : "it would be slower: ",
                           costs);
    }
    if (!on_device) {
      placed.form.reset();
    } else if (!placed.form->note.empty()) {
      placed.reason += (placed.reason.empty() ? "" : "; ") + placed.form->note;
    }
  }

  Program& program_;
  const PlacementContext& context_;
  std::vector<std::optional<Tiling>> tilings_;
  std::vector<Traffic> traffic_;
  std::vector<Candidate> candidates_;
  TwoWaySplit split_;
};

}  // namespace

std::vector<PlacedOp> place_by_min_cut(Program& program, const PlacementContext& context) {
  return MinCutPlacer(program, context).place();
}

}  // namespace nnpa::plan
