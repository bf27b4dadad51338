// The searches behind the advice, and the simulations that they share.
#pragma once

#include "nnpa/runtime/graph/stopwatch.hpp"
#include "nnpa/runtime/studies/advice.hpp"
#include "nnpa/runtime/studies/side_run.hpp"

namespace nnpa {

struct Trial {
  SessionOptions options;
  Report report;

  double seconds() const { return report.simulated.total_s; }
};

/// Whether a search should take the step from one latency to the other.
bool is_progress(double before_s, double after_s);
/// Whether a whole change saves enough to be worth a user's trouble.
bool is_worthwhile(double before_s, double after_s);

/// Simulates one model and its inputs under many options, within a limit on real time.
class Trials {
 public:
  Trials(const Model& model, const Inputs& inputs, const AdviceOptions& options)
      : model_(model), inputs_(inputs), options_(options) {}

  const Model& model() const { return model_; }
  const Inputs& inputs() const { return inputs_; }

  /// Runs whatever the time.
  SideRun simulate(const SessionOptions& options);
  /// Nothing if the options are refused, or the run would not end within the present search's time.
  std::optional<Trial> attempt(SessionOptions options);
  /// Replaces `best` if the options are progress.
  bool improve(Trial& best, SessionOptions options);

  /// The search may use this share of the time that is left. Its first attempt may use all of that.
  void begin_search(double share);
  bool has_time();
  bool was_cut_short() const { return was_cut_short_; }

 private:
  const Model& model_;
  const Inputs& inputs_;
  const AdviceOptions& options_;
  Stopwatch stopwatch_;
  double deadline_s_ = 0, latest_run_s_ = 0;
  bool is_first_attempt_ = true, was_cut_short_ = false;
};

/// A faster trial, and the change that leads to it, still without its times.
struct Proposal {
  Trial trial;
  Change change;
};

std::optional<Proposal> propose_shapes(Trials& trials, const Trial& now);
std::optional<Proposal> propose_pins(Trials& trials, const Trial& now);
std::optional<Proposal> propose_quantization(Trials& trials, const Trial& now);

}  // namespace nnpa
