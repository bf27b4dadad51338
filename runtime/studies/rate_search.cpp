#include "nnpa/runtime/studies/rate_search.hpp"

#include <cmath>

namespace nnpa {
namespace {

// A rate is safe if its p99 is this many standard errors under the goal. A check with another seed has errors
// of its own, and then still finds that it meets the goal.
constexpr double kSafetyErrors = 4, kMissErrors = 2;
// A queue at load u forgets its past in about 1 / (1 - u)^2 requests. A p99 takes many such stretches.
constexpr double kStretches = 100;
constexpr double kHighestLoad = 0.99;
constexpr std::array kLoads = {0.95, 0.9, 0.8, 0.65, 0.5, 0.35, 0.2, 0.1, 0.03, 0.01, 0.001};

/// By nearest rank. It reorders the latencies.
double percentile(std::span<float> latencies, std::size_t percent) {
  const auto place =
      latencies.begin() + static_cast<std::ptrdiff_t>((percent * latencies.size() + 99) / 100 - 1);
  std::ranges::nth_element(latencies, place);
  return *place;
}

// Neighbouring requests wait in the same queue, so the error is judged from long sections of the run.
RateTrial summarize(double rate, std::span<float> latencies) {
  constexpr std::size_t kSections = 10;
  const std::size_t length = latencies.size() / kSections;
  std::array<double, kSections> sections{};
  for (std::size_t i = 0; i < kSections; ++i)
    sections[i] = percentile(latencies.subspan(i * length, length), 99);
  RateTrial trial{.rate = rate,
                  .p50_s = percentile(latencies, 50),
                  .p99_s = percentile(latencies, 99),
                  .requests = latencies.size()};
  double squares = 0;
  for (const double section : sections) squares += std::pow(section - trial.p99_s, 2);
  trial.p99_error_s = std::sqrt(squares / (kSections - 1) / kSections);
  return trial;
}

/// Down, to four digits, so that the rate which is printed is the one that was simulated.
double rounded(double rate) {
  const double exponent = 3 - std::floor(std::log10(rate));
  return exponent >= 0 ? std::floor(rate * std::pow(10, exponent)) / std::pow(10, exponent)
                       : std::floor(rate / std::pow(10, -exponent)) * std::pow(10, -exponent);
}

}  // namespace

RateSearch::RateSearch(const sim::Config& config, sim::BatchServer server, const CapacityOptions& options,
                       std::function<void()> tick)
    : config_(config),
      server_(std::move(server)),
      options_(options),
      tick_(std::move(tick)),
      saturation_rate_(sim::saturation_rate(config, server_)) {}

double RateSearch::fewest_requests() const {
  constexpr double kFewestRequests = 4000, kFewestBatches = 200;
  return std::max(kFewestRequests, kFewestBatches * static_cast<double>(server_.batch()));
}

double RateSearch::most_requests(Effort effort) const {
  constexpr double kRoughRequests = 1e5, kRoughTurns = 2e5, kFiner = 8;
  const auto turns = static_cast<double>(server_.routines.rbegin()->second.size());
  const double affordable =
      std::min(kRoughRequests, kRoughTurns / turns * static_cast<double>(server_.batch()));
  return std::max(affordable, fewest_requests()) * (effort == Effort::fine ? kFiner : 1);
}

RateTrial RateSearch::simulate(CapacityPoint& point, double rate, double requests) {
  tick_();
  std::vector<float> latencies =
      sim::serve_in_batches(config_, server_, rate, std::llround(requests), options_.sizes.seed);
  std::erase_if(point.trials, [&](const RateTrial& earlier) { return earlier.rate == rate; });
  return *point.trials.insert(std::ranges::lower_bound(point.trials, rate, {}, &RateTrial::rate),
                              summarize(rate, latencies));
}

bool RateSearch::is_safe(const RateTrial& trial) const {
  return trial.p99_s + kSafetyErrors * trial.p99_error_s <= options_.p99_s;
}

// A short run from an empty queue errs on the low side, and so does its error. So it can only show that a
// rate is too high.
RateTrial RateSearch::settle(CapacityPoint& point, double rate, Effort effort) {
  constexpr double kGrowth = 5;
  const double most = most_requests(effort);
  for (double requests = fewest_requests();; requests = std::min(requests * kGrowth, most)) {
    const RateTrial trial = simulate(point, rate, requests);
    if (requests >= most || trial.p99_s - kMissErrors * trial.p99_error_s > options_.p99_s) return trial;
  }
}

// The wait to fill a batch shrinks as the rate rises, so a low rate may miss a goal that a higher one meets.
// The search therefore comes down from saturation.
void RateSearch::find_max_rate(CapacityPoint& point, Effort effort) {
  const double highest =
      std::min(kHighestLoad, 1 - std::sqrt(kStretches / most_requests(effort))) * saturation_rate_;
  double missed = highest;
  const auto try_rate = [&](double rate) {
    const RateTrial trial = settle(point, rounded(rate), effort);
    if (is_safe(trial)) point.at_max_rate = trial;
    missed = is_safe(trial) ? missed : rate;
    return is_safe(trial);
  };
  if (try_rate(highest)) return;
  for (const double load : kLoads) {
    const double rate = load * saturation_rate_;
    if (rate <= point.at_max_rate.rate || (rate < highest && try_rate(rate))) break;
  }
  const double precision = effort == Effort::fine ? 1.01 : 1.03;
  while (point.at_max_rate.rate > 0 && missed > precision * point.at_max_rate.rate)
    try_rate(std::sqrt(missed * point.at_max_rate.rate));
}

void RateSearch::check_rate(CapacityPoint& point, double rate) {
  constexpr double kSettled = 0.02;
  if (rate >= saturation_rate_) return;
  for (const double requests :
       {most_requests(Effort::rough), most_requests(Effort::fine), 4 * most_requests(Effort::fine)}) {
    const RateTrial& trial = point.at_rate.emplace(simulate(point, rate, requests));
    const bool misses = trial.p99_s - kSafetyErrors * trial.p99_error_s > options_.p99_s;
    if (misses || (is_safe(trial) && trial.p99_error_s <= kSettled * trial.p99_s)) return;
  }
}

void RateSearch::draw_curve(CapacityPoint& point) {
  const double requests = std::max(fewest_requests(), most_requests(Effort::rough) / 4);
  // The search's shortest runs would make the curve zigzag.
  std::erase_if(point.trials,
                [&](const RateTrial& trial) { return static_cast<double>(trial.requests + 1) < requests; });
  constexpr double kLowestDrawn = 0.03;
  for (const double load : kLoads) {
    const double rate = rounded(load * saturation_rate_);
    if (load >= kLowestDrawn && std::ranges::count(point.trials, rate, &RateTrial::rate) == 0)
      simulate(point, rate, requests);
  }
}

}  // namespace nnpa
