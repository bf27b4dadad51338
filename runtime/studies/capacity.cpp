#include "nnpa/runtime/studies/capacity.hpp"

#include <cmath>
#include <nlohmann/json.hpp>
#include <set>

#include "nnpa/runtime/data/input_shapes.hpp"
#include "nnpa/runtime/session/recorded_run.hpp"
#include "nnpa/runtime/studies/compile_options.hpp"
#include "nnpa/runtime/studies/rate_search.hpp"

namespace nnpa {
namespace {

constexpr std::int64_t kLargestBatch = 1 << 14;
// A larger batch, or more cores, must raise the requests a second by this factor to be worth trying.
constexpr double kLeastGain = 1.02;

template <typename T>
std::set<T> or_doubling(const std::vector<T>& chosen, T last) {
  std::set<T> values(chosen.begin(), chosen.end());
  for (T value = 1; chosen.empty() && value <= last; value *= 2) values.insert(value);
  return values;
}

const CapacityPoint* highest_rate(const std::vector<CapacityPoint>& points) {
  const auto best =
      std::ranges::max_element(points, {}, [](const CapacityPoint& point) { return point.at_max_rate.rate; });
  return best != points.end() && best->at_max_rate.rate > 0 ? &*best : nullptr;
}

/// The points of one placement.
class CapacityStudy {
 public:
  CapacityStudy(const Model& model, const SessionOptions& session, const CapacityOptions& options,
                double timeout_s)
      : options_(options),
        session_(model, session),
        config_(sim::Config::load(with_compile_options(session).device, session.settings)),
        timeout_(std::llround(timeout_s * 1e12)),
        batches_(or_doubling<std::int64_t>(options.batches, 256)) {
    if (options.sizes.batch) batches_ = {*options.sizes.batch};
    chooses_batches_ = options.batches.empty() && !options.sizes.batch;
    Inputs inputs = inputs_for(std::nullopt);
    const std::optional<std::int64_t> batch = batch_size_of(model, inputs);
    is_resizable_ = batch && is_resizable();
    if (is_resizable_) return;
    require(chooses_batches_ || batches_ == std::set{batch.value_or(1)}, "the batch size cannot vary: ",
            batch ? "the inputs or the sizes that are given fix it"
                  : "the model's inputs have no open batch dimension");
    // A batch that the user has sized is filled by single requests. Any other input is one request.
    batches_ = {options.inputs.empty() ? batch.value_or(1) : 1};
  }

  std::vector<CapacityPoint> run(const std::function<void(double)>& progress) {
    double best_pace = 0, done = 0;
    const auto tick = [&] { progress(done / static_cast<double>(batches_.size() + 1)); };
    int useless_batches = 0;
    for (const std::int64_t batch : batches_) {
      add_points(batch, tick);
      ++done;
      // The next size may move work to the accelerator, so one that disappoints does not end the search.
      const double batch_s = inference(batch).seconds, pace = static_cast<double>(batch) / batch_s;
      useless_batches = pace > kLeastGain * best_pace ? 0 : useless_batches + 1;
      best_pace = std::max(best_pace, pace);
      if (chooses_batches_ && (useless_batches == 2 || batch_s > 2 * options_.p99_s)) break;
    }
    if (const CapacityPoint* best = highest_rate(points_)) {
      const std::size_t i = best - points_.data();
      searches_[i].find_max_rate(points_[i], RateSearch::Effort::fine);
    }
    for (std::size_t i = 0; i < points_.size(); ++i) {
      if (options_.rate) searches_[i].check_rate(points_[i], *options_.rate);
      if (options_.draws_curves) searches_[i].draw_curve(points_[i]);
    }
    searches_.clear();
    return std::move(points_);
  }

  Report report_for(std::int64_t batch) {
    run_batch(batch);
    return session_.report();
  }

 private:
  struct Inference {
    std::shared_ptr<const sim::Recording> recording;
    double seconds = 0;
    std::vector<sim::EntryTime> on_one_core;
    /// By the number of cores.
    std::map<int, sim::Routine> routines;
  };

  Inputs inputs_for(std::optional<std::int64_t> batch) const {
    Inputs inputs = options_.inputs;
    GenerateOptions sizes = options_.sizes;
    sizes.batch = batch;
    generate_inputs(inputs, session_.model(), sizes);
    return inputs;
  }

  void run_batch(std::int64_t batch) {
    session_.run(inputs_for(is_resizable_ ? std::optional(batch) : std::nullopt));
  }

  bool is_resizable() const {
    const auto takes = [&](std::int64_t batch) {
      try {
        return batch_size_of(session_.model(), inputs_for(batch)) == batch;
      } catch (const Error&) {
        return false;
      }
    };
    return takes(1) && takes(2);
  }

  Inference& inference(std::int64_t batch) {
    if (const auto known = inferences_.find(batch); known != inferences_.end()) return known->second;
    run_batch(batch);
    const auto recording = recording_of(session_);
    return inferences_[batch] = {recording, session_.elapsed().total_s,
                                 sim::time_entries(config_, *recording, 1)};
  }

  sim::BatchServer server_for(std::int64_t batch, int cores) {
    sim::BatchServer server{.cores = cores, .timeout = timeout_};
    for (std::int64_t size = is_resizable_ ? 1 : batch;; size = std::min(2 * size, batch)) {
      Inference& timed = inference(size);
      if (!timed.routines.contains(cores))
        timed.routines[cores] = sim::measure_routine(config_, *timed.recording, timed.on_one_core, cores);
      server.routines[size] = timed.routines[cores];
      if (size == batch) return server;
    }
  }

  void add_points(std::int64_t batch, const std::function<void()>& tick) {
    const double batch_s = inference(batch).seconds;
    require(batch_s > 0, "the model takes no simulated time, so any rate would do");
    double saturation = 0;
    for (const int cores : or_doubling(options_.cores, 8)) {
      RateSearch search(config_, server_for(batch, cores), options_, tick);
      if (options_.cores.empty() && search.saturation_rate() <= kLeastGain * saturation) break;
      saturation = search.saturation_rate();
      CapacityPoint& point = points_.emplace_back(CapacityPoint{batch, cores, batch_s, saturation});
      if (batch_s <= options_.p99_s) search.find_max_rate(point, RateSearch::Effort::rough);
      searches_.push_back(std::move(search));
      if (options_.cores.empty() && batch_s > options_.p99_s) break;
    }
  }

  const CapacityOptions& options_;
  Session session_;
  sim::Config config_;
  sim::Picoseconds timeout_;
  std::set<std::int64_t> batches_;
  bool chooses_batches_ = false, is_resizable_ = false;
  std::map<std::int64_t, Inference> inferences_;
  /// One of each for every batch size and number of cores.
  std::vector<CapacityPoint> points_;
  std::vector<RateSearch> searches_;
};

void check_options(const CapacityOptions& options) {
  constexpr double kLongest = 1e4;
  require(options.p99_s > 0 && options.p99_s <= kLongest, "the p99 goal must be above 0 and at most ",
          kLongest, " seconds");
  require(!options.timeout_s || (*options.timeout_s >= 0 && *options.timeout_s <= kLongest),
          "the time-out must be from 0 to ", kLongest, " seconds");
  require(!options.rate || (*options.rate > 0 && std::isfinite(*options.rate)), "the rate must be above 0");
  require(options.batches.empty() || !options.sizes.batch, "give either one batch size or a list of them");
  for (const std::int64_t batch : options.sizes.batch ? std::vector{*options.sizes.batch} : options.batches)
    require(batch >= 1 && batch <= kLargestBatch, "a batch size must be from 1 to ", kLargestBatch, ", not ",
            batch);
}

using CapacityJson = nlohmann::ordered_json;

CapacityJson trial_json(const RateTrial& trial) {
  return {{"rate", trial.rate},
          {"p50_s", trial.p50_s},
          {"p99_s", trial.p99_s},
          {"p99_error_s", trial.p99_error_s},
          {"requests", trial.requests}};
}

CapacityJson points_json(const Capacity& capacity, const std::vector<CapacityPoint>& points) {
  CapacityJson all = CapacityJson::array();
  for (const CapacityPoint& point : points) {
    const RateTrial& at_max = point.at_max_rate;
    CapacityJson json = {
        {"batch", point.batch},     {"cores", point.cores},
        {"batch_s", point.batch_s}, {"saturation_rate", point.saturation_rate},
        {"max_rate", at_max.rate},  {"p99_s", at_max.rate > 0 ? CapacityJson(at_max.p99_s) : nullptr}};
    if (capacity.rate) {
      json["carries_rate"] = capacity.carries_rate(point);
      json["at_rate"] = point.at_rate ? trial_json(*point.at_rate) : nullptr;
    }
    json["trials"] = CapacityJson::array();
    for (const RateTrial& trial : point.trials) json["trials"].push_back(trial_json(trial));
    all.push_back(std::move(json));
  }
  return all;
}

}  // namespace

const CapacityPoint* Capacity::best() const { return highest_rate(points); }
const CapacityPoint* Capacity::best_on_host() const { return highest_rate(host_points); }

const CapacityPoint* Capacity::cheapest() const {
  const CapacityPoint* found = nullptr;
  for (const CapacityPoint& point : points) {
    if (!carries_rate(point)) continue;
    if (found == nullptr ||
        std::pair(point.cores, point.at_rate->p99_s) < std::pair(found->cores, found->at_rate->p99_s))
      found = &point;
  }
  return found;
}

std::string Capacity::section_json() const {
  const auto with_choice = [](CapacityJson json, const CapacityPoint* point) {
    json["batch"] = point != nullptr ? CapacityJson(point->batch) : nullptr;
    json["cores"] = point != nullptr ? CapacityJson(point->cores) : nullptr;
    return json;
  };
  CapacityJson json = with_choice(
      {{"goal_s", p99_s}, {"timeout_s", timeout_s}, {"passed", passed()}, {"max_rate", max_rate()}}, best());
  if (rate) {
    json["at_rate"] = with_choice(
        cheapest() != nullptr ? trial_json(*cheapest()->at_rate) : CapacityJson{{"rate", *rate}}, cheapest());
  }
  json["points"] = points_json(*this, points);
  if (!host_points.empty()) {
    json["host"] = with_choice({{"max_rate", host_max_rate()}}, best_on_host());
    json["host"]["points"] = points_json(*this, host_points);
  }
  return json.dump();
}

Capacity find_capacity(const Model& model, const SessionOptions& session, const CapacityOptions& options) {
  check_options(options);
  SessionOptions timed = session;
  timed.mode = Mode::timing;
  Capacity capacity{.p99_s = options.p99_s,
                    .timeout_s = options.timeout_s.value_or(options.p99_s / 4),
                    .rate = options.rate};
  // The host's points have one turn each, and so take little of the time.
  constexpr double kShareBeforeHost = 0.8;
  const auto progress = [&](double start, double end) {
    return [&options, start, end](double share) {
      if (options.progress) options.progress(start + share * (end - start));
    };
  };
  try {
    CapacityStudy study(model, timed, options, capacity.timeout_s);
    capacity.points = study.run(progress(0, kShareBeforeHost));
    capacity.report =
        study.report_for((capacity.best() != nullptr ? capacity.best() : capacity.points.data())->batch);
    if (session.placement != Placement::host)
      capacity.host_points = CapacityStudy(model, on_host_alone(timed), options, capacity.timeout_s)
                                 .run(progress(kShareBeforeHost, 1));
  } catch (const sim::ConfigError& error) {
    fail(error.what());
  }
  return capacity;
}

}  // namespace nnpa
