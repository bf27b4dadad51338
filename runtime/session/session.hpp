// Runs a model on a simulated machine. Everything here throws nnpa::Error.
#pragma once

#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "nnpa/runtime/graph/options.hpp"
#include "nnpa/runtime/graph/state_bindings.hpp"
#include "nnpa/runtime/graph/tensor.hpp"
#include "nnpa/runtime/session/model.hpp"
#include "nnpa/runtime/session/report.hpp"
#include "nnpa/traces/events.hpp"

namespace nnpa {

namespace sim {
struct Recording;
}

using Inputs = std::map<std::string, Tensor>;

struct Output {
  std::string name;
  /// In timing mode it has a type and a shape, and reading its elements fails.
  Tensor tensor;
  /// For a ZipMap output: the tensor has a row for each map, and these are the columns' keys.
  std::vector<std::string> map_keys;
  /// Whether the model has those keys as strings, and not as integers.
  bool has_string_keys = false;
};

/// A value that a node has just computed.
struct Observation {
  const std::string& node;
  /// The model's name for it.
  const std::string& name;
  /// Valid during the call. The nodes that follow see what the observer writes here.
  Tensor& value;
};

/// Simulated cores that each serve requests like the one that is run, and contend for the accelerators.
struct Load {
  /// What the command and the Python module simulate unless they are told a number.
  static constexpr std::uint64_t kRequestsForEachCore = 16;

  int cores = 1;
  std::uint64_t requests = 1;
  /// Requests a second, arriving at random. Zero is a closed loop: a core takes a request as soon as it is
  /// free.
  double arrival_rate = 0;
  std::uint64_t seed = 0;
};

struct RunOptions {
  /// Gets the whole trace of the run, from begin to finish.
  traces::Sink* trace = nullptr;
  /// Sees each of the model's values that fusion left in place. Observing costs no simulated time.
  std::function<void(const Observation&)> observer;
  /// Called before each step with the share of the current plan that is done. Throwing cancels the run.
  std::function<void(double)> progress;
  /// Fills in Report::shared_use. The trace then shows the whole load, with a track for each core.
  std::optional<Load> load;
  /// Takes the place of SessionOptions::seed for this run.
  std::optional<std::uint64_t> seed;
  /// For a run that takes state from the one before: the clock goes on, in the trace too, and the report
  /// covers both.
  bool adds_to_report = false;
};

/// One thread at a time may use a session; different sessions may run side by side.
class Session {
 public:
  /// Fails with every unsupported node of the model, by name.
  explicit Session(Model model, SessionOptions options = {});
  Session(Session&&) noexcept;
  Session& operator=(Session&&) noexcept;
  ~Session();

  /// Returns the outputs in the model's order. Shapes may change from call to call; plans are cached.
  std::vector<Output> run(const Inputs& inputs, const RunOptions& options = {});
  /// The latest run's.
  Report report() const;
  /// The report's total, device, layout and host times alone, which is much quicker.
  Report::Simulated elapsed() const;

  /// From now on each bound output stays in the session, is left out of what `run` returns, and is the next
  /// run's input unless that run is given one. A KV cache stays tiled and is appended to. A run that takes
  /// state from the one before is timed with the processor's cache as that one left it. A run that fails
  /// leaves the state that it started from. Calling this again drops the earlier bindings.
  void bind_state(const StateBindings& bindings);
  /// A copy of what the next run would get for a bound input.
  Tensor state(const std::string& input) const;
  /// Gives each state its initial value again.
  void reset_state();

  const Model& model() const;

 private:
  friend std::shared_ptr<const sim::Recording> recording_of(const Session& session);

  struct State;
  std::unique_ptr<State> state_;
};

/// A complete, commented device file for a preset or a file, with settings applied.
std::string device_file(const std::string& device, const std::vector<std::string>& settings = {});

std::string version();

}  // namespace nnpa
