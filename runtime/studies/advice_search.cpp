#include "nnpa/runtime/studies/advice_search.hpp"

namespace nnpa {

bool is_progress(double before_s, double after_s) {
  constexpr double kLeastSaving = 0.0005;
  return after_s < before_s * (1 - kLeastSaving);
}

bool is_worthwhile(double before_s, double after_s) {
  constexpr double kLeastSaving = 0.005;
  return after_s < before_s * (1 - kLeastSaving);
}

SideRun Trials::simulate(const SessionOptions& options) {
  const Stopwatch stopwatch;
  SideRun run = run_aside(model_, inputs_, options, [this](double /*share*/) {
    const double used = stopwatch_.seconds();
    if (options_.progress) options_.progress(used < options_.time_limit_s ? used / options_.time_limit_s : 1);
  });
  if (run.report) latest_run_s_ = stopwatch.seconds();
  return run;
}

std::optional<Trial> Trials::attempt(SessionOptions options) {
  if (!has_time()) return std::nullopt;
  is_first_attempt_ = false;
  SideRun run = simulate(options);
  if (!run.report) return std::nullopt;
  return Trial{std::move(options), std::move(*run.report)};
}

bool Trials::improve(Trial& best, SessionOptions options) {
  std::optional<Trial> trial = attempt(std::move(options));
  if (!trial || !is_progress(best.seconds(), trial->seconds())) return false;
  best = std::move(*trial);
  return true;
}

void Trials::begin_search(double share) {
  const double used = stopwatch_.seconds();
  deadline_s_ = used + (share * (options_.time_limit_s - used));
  is_first_attempt_ = true;
}

bool Trials::has_time() {
  const bool fits =
      stopwatch_.seconds() + latest_run_s_ < (is_first_attempt_ ? options_.time_limit_s : deadline_s_);
  was_cut_short_ |= !fits;
  return fits;
}

}  // namespace nnpa
