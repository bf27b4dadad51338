#include "nnpa/runtime/studies/quantize/samples.hpp"

#include "nnpa/runtime/graph/graph.hpp"
#include "nnpa/runtime/passes/folding.hpp"
#include "nnpa/runtime/studies/accuracy.hpp"
#include "nnpa/runtime/studies/side_run.hpp"

namespace nnpa::quantizer {
namespace {

/// From this many sets on, they are held out whole.
constexpr std::size_t kEnoughSets = 6;

constexpr bool is_held_out(std::size_t number) { return number % 3 == 2; }

/// The size of the open first dimension that all the inputs share; zero if they share none.
std::size_t batch_size(const Model& model, const Inputs& inputs) {
  std::int64_t rows = 0;
  for (const ValueInfo& input : model.inputs()) {
    const auto given = inputs.find(input.name);
    if (given == inputs.end()) continue;
    const bool is_fixed = input.shape && (input.shape->empty() || input.shape->front().size >= 0);
    if (is_fixed || given->second.rank() == 0 || (rows != 0 && rows != given->second.shape()[0])) return 0;
    rows = given->second.shape()[0];
  }
  return rows;
}

Inputs rows_of(Inputs inputs, const Ints& rows) {
  for (auto& input : inputs) {
    input.second =
        passes::evaluate("Gather", {input.second, Tensor::of<std::int64_t>({std::ssize(rows)}, rows)});
  }
  return inputs;
}

void split_by_row(const InputSets& sets, const std::vector<std::size_t>& sizes, Samples& samples) {
  std::size_t first = 0;
  std::array<std::vector<Inputs>, 2> parts;
  const std::array sides{&samples.calibration, &samples.held_out};
  for (std::size_t set = 0; set < sets.count; first += sizes[set++]) {
    std::array<Ints, 2> rows;
    for (std::size_t row = 0; row < sizes[set]; ++row) rows[is_held_out(first + row) ? 1 : 0].push_back(row);
    const Inputs inputs = sets.load(set);
    for (const std::size_t side : {0, 1}) {
      if (!rows[side].empty()) parts[side].push_back(rows_of(inputs, rows[side]));
      sides[side]->samples += rows[side].size();
    }
  }
  for (const std::size_t side : {0, 1})
    sides[side]->sets = {parts[side].size(), [held = parts[side]](std::size_t set) { return held[set]; }};
}

void split_by_set(const InputSets& sets, const std::vector<std::size_t>& sizes, bool holds_out,
                  Samples& samples) {
  for (Examples* side : {&samples.calibration, &samples.held_out}) {
    std::vector<std::size_t> chosen;
    *side = {};
    for (std::size_t set = 0; set < sets.count; ++set) {
      if ((holds_out && is_held_out(set)) != (side == &samples.held_out)) continue;
      chosen.push_back(set);
      side->samples += std::max<std::size_t>(sizes[set], 1);
    }
    side->sets = {chosen.size(), [chosen, load = sets.load](std::size_t set) { return load(chosen[set]); }};
  }
}

void run_reference(Session& reference, Samples& samples, const Progress& progress) {
  const std::size_t runs = samples.calibration.sets.count + samples.held_out.sets.count;
  std::size_t done = 0;
  for (Examples* side : {&samples.calibration, &samples.held_out}) {
    for (std::size_t set = 0; set < side->sets.count; ++set)
      side->expected.push_back(
          reference.run(side->sets.load(set), {.progress = step_of(progress, done++, runs)}));
  }
}

/// A first dimension may be open, and yet the model may take only some sizes of it.
bool runs_on_parts(const Model& model, const SessionOptions& options, const Samples& samples) {
  return std::ranges::all_of(std::array{&samples.calibration, &samples.held_out}, [&](const Examples* side) {
    for (std::size_t set = 0; set < side->sets.count; ++set) {
      if (!run_aside(model, side->sets.load(set), options, nullptr).report) return false;
    }
    return true;
  });
}

}  // namespace

PathAccuracy Examples::measure(Session& session, const Progress& progress, std::size_t count) const {
  count = std::min(count, sets.count);
  OutputTally tally(std::nullopt);
  for (std::size_t set = 0; set < count; ++set) {
    const std::vector<Output> got = session.run(sets.load(set), {.progress = step_of(progress, set, count)});
    tally.add(got, expected[set], session.report());
  }
  return tally.result("");
}

Samples split_samples(const Model& model, const InputSets& sets, const SessionOptions& reference,
                      const Progress& progress) {
  Samples samples;
  std::vector<std::size_t> sizes;
  std::size_t total = 0;
  for (std::size_t set = 0; set < sets.count; ++set) {
    const Inputs inputs = sets.load(set);
    for (const auto& input : inputs) samples.given.insert(input.first);
    total += std::max<std::size_t>(sizes.emplace_back(batch_size(model, inputs)), 1);
  }

  const bool are_enough = total >= Samples::kEnoughToHoldOut;
  const bool by_row = are_enough && sets.count < kEnoughSets && std::ranges::count(sizes, 0) == 0;
  if (by_row) split_by_row(sets, sizes, samples);
  if (!by_row || !runs_on_parts(model, reference, samples)) split_by_set(sets, sizes, are_enough, samples);
  Session session(model, reference);
  run_reference(session, samples, progress);
  return samples;
}

}  // namespace nnpa::quantizer
