// The compiled half of the Python package. Arrays cross as plain bytes, so that it works with every numpy,
// and names cross as bytes, because a model's need not be UTF-8.
#include <pybind11/pybind11.h>
#include <pybind11/stl.h>

#include <chrono>
#include <set>

#include "nnpa/runtime/data/kv_cache.hpp"
#include "nnpa/runtime/data/tables.hpp"
#include "nnpa/runtime/graph/option_text.hpp"
#include "nnpa/runtime/graph/shape_information.hpp"
#include "nnpa/runtime/session/config_file.hpp"
#include "nnpa/runtime/session/session.hpp"
#include "nnpa/runtime/studies/advice.hpp"
#include "nnpa/runtime/studies/check.hpp"
#include "nnpa/runtime/studies/compile_options.hpp"
#include "nnpa/runtime/studies/estimate.hpp"
#include "nnpa/runtime/studies/sweep.hpp"
#include "nnpa/traces/formats/trace_file.hpp"

namespace nnpa {
namespace {

namespace py = pybind11;

void raise_error(ErrorKind kind, const char* message) {
  const char* name = "InvalidError";
  if (kind == ErrorKind::unsupported) name = "UnsupportedError";
  if (kind == ErrorKind::output) name = "WriteError";
  const py::object text = py::bytes(message).attr("decode")("utf-8", "replace");
  PyErr_SetObject(py::module_::import("nnpa_sim.errors").attr(name).ptr(), text.ptr());
}

void translate_exception(std::exception_ptr exception) {
  try {
    std::rethrow_exception(std::move(exception));
  } catch (const Error& error) {
    raise_error(error.kind(), error.what());
  } catch (const traces::WriteError& error) {
    raise_error(ErrorKind::output, error.what());
  } catch (const std::invalid_argument& error) {
    raise_error(ErrorKind::invalid, error.what());
  }
}

py::list describe(const std::vector<ValueInfo>& values) {
  py::list all;
  for (const ValueInfo& value : values) {
    py::list shape;
    for (const Dimension& dimension : value.shape.value_or(std::vector<Dimension>{})) {
      shape.append(py::make_tuple(dimension.size, py::bytes(dimension.symbol)));
    }
    all.append(py::make_tuple(py::bytes(value.name), dtype_name(value.dtype), shape, value.container,
                              value.has_default));
  }
  return all;
}

py::list as_bytes(const std::vector<std::string>& words) {
  py::list all;
  for (const std::string& word : words) all.append(py::bytes(word));
  return all;
}

Model model_from_bytes(std::string_view bytes) { return Model::from_memory(std::as_bytes(std::span(bytes))); }

DType parse_dtype(const std::string& name) {
  for (int code = 0; code <= static_cast<int>(DType::bfloat16); ++code) {
    const auto dtype = static_cast<DType>(code);
    if (element_size(dtype) != 0 && dtype != DType::string && dtype_name(dtype) == name) return dtype;
  }
  fail("an array of ", name, " cannot be an input");
}

// It copies, since the caller's arrays may change while the GIL is released.
Tensor tensor_of_numbers(const std::string& dtype, const Shape& shape, const py::buffer& bytes) {
  Tensor tensor({parse_dtype(dtype), shape});
  const py::buffer_info source = bytes.request();
  require(source.ndim == 1 && source.strides[0] <= 1 &&
              static_cast<std::size_t>(source.size) == tensor.byte_size(),
          "the bytes do not fill ", tensor.type().describe());
  std::copy_n(static_cast<const std::byte*>(source.ptr), tensor.byte_size(), tensor.bytes());
  return tensor;
}

/// The inputs of one run.
class Feed {
 public:
  explicit Feed(Model model) : model_(std::move(model)) {}

  py::list add(const std::string& name, const Tensor& tensor) {
    Notes notes;
    add_input(inputs_, model_, name, tensor, notes);
    return as_bytes(notes);
  }

  py::list add_columns(const std::vector<std::pair<std::string, Tensor>>& columns) {
    std::vector<Column> table;
    table.reserve(columns.size());
    for (const auto& [name, values] : columns) table.push_back({name, values});
    Notes notes;
    add_table(inputs_, model_, table, notes);
    return as_bytes(notes);
  }

  void generate(const GenerateOptions& options, const std::set<std::string>& bound) {
    defaulted_ = defaulted_dimensions(inputs_, model_, options);
    for (const std::string& name : generate_inputs(inputs_, model_, options)) {
      if (bound.contains(name)) inputs_.erase(name);
    }
  }

  const Inputs& inputs() const { return inputs_; }
  const std::vector<std::string>& defaulted() const { return defaulted_; }

 private:
  Model model_;
  Inputs inputs_;
  std::vector<std::string> defaulted_;
};

SessionOptions make_options(const std::optional<std::string>& device,
                            const std::vector<std::string>& settings, const std::string& mode,
                            const std::string& placement, const std::vector<std::string>& quantization_flags,
                            const std::string& config_file, int threads, std::uint64_t max_memory,
                            const std::string& stack, const std::string& shape_information) {
  SessionOptions options{.settings = settings,
                         .mode = parse_mode(mode),
                         .placement = parse_placement(placement),
                         .config_file = config_file,
                         .threads = threads,
                         .max_memory = max_memory,
                         .stack = parse_stack(stack),
                         .shape_information = shape_information,
                         .device_is_chosen = device.has_value()};
  if (device) options.device = *device;
  check_shape_information(shape_information);
  for (const std::string& warning : apply_quantization_flags(options, quantization_flags))
    py::module_::import("warnings").attr("warn")(warning, py::arg("stacklevel") = 3);
  return options;
}

/// A progress callback that lets Ctrl-C through while the GIL is released.
std::function<void(double)> signal_checker() {
  using Clock = std::chrono::steady_clock;
  return [checked = Clock::now()](double /*share*/) mutable {
    constexpr std::chrono::milliseconds kSignalInterval{100};
    if (Clock::now() - checked < kSignalInterval) return;
    const py::gil_scoped_acquire acquired;
    if (PyErr_CheckSignals() != 0) throw py::error_already_set();
    checked = Clock::now();
  };
}

std::string estimate_json(const Model& model, const Feed& feed, const SessionOptions& options,
                          double time_limit) {
  return estimate_onnx_mlir(model, feed.inputs(), {options, time_limit, signal_checker()}).to_json();
}

std::string advice_json(const Model& model, const Feed& feed, const SessionOptions& options,
                        const std::string& kinds, double time_limit, const std::string& config_path) {
  return advise(model, feed.inputs(),
                {options, parse_change_kinds(kinds), time_limit, config_path, signal_checker()})
      .to_json();
}

std::string check_json(const Model& model, const Feed& feed, const std::vector<Output>& outputs,
                       const SessionOptions& options, double max_error, bool finds_culprit) {
  return check_outputs(model, feed.inputs(), outputs, {options, max_error, finds_culprit, signal_checker()})
      .to_json();
}

/// One point of a sweep: its figures by name, or none and the reason.
py::tuple time_point(const Model& model, const SessionOptions& options, const GenerateOptions& generate,
                     const std::vector<std::pair<std::string, std::string>>& point) {
  SweepSpec spec{.session = options, .generate = generate};
  spec.session.seed = generate.seed;
  for (const auto& [key, value] : point) spec.axes.push_back({key, {value}});
  const Sweep sweep(model, std::move(spec));
  SweepRow row;
  {
    const py::gil_scoped_release released;
    row = sweep.run(0);
  }
  py::dict figures;
  for (std::size_t i = 0; i < row.figures.size(); ++i) figures[py::str(sweep.figures()[i])] = row.figures[i];
  return py::make_tuple(figures, py::bytes(row.reason), py::bytes(row.warning));
}

std::string capacity_json(const Model& model, const Feed& feed, const SessionOptions& session,
                          const GenerateOptions& sizes, double p99_s, std::optional<double> rate,
                          std::vector<std::int64_t> batches, std::vector<int> cores,
                          std::optional<double> timeout_s) {
  return find_capacity(model, session,
                       {.p99_s = p99_s,
                        .rate = rate,
                        .batches = std::move(batches),
                        .cores = std::move(cores),
                        .timeout_s = timeout_s,
                        .sizes = sizes,
                        .inputs = feed.inputs(),
                        .progress = signal_checker()})
      .to_json();
}

/// A Generator with the trace of its prompt.
class TracedGenerator {
 public:
  TracedGenerator(Model model, SessionOptions options) : generator_(std::move(model), std::move(options)) {}

  void start(std::vector<std::int64_t> prompt_ids, std::int64_t prompt_tokens, std::int64_t new_tokens,
             std::vector<std::int64_t> stop_ids, const GenerateOptions& sizes, const Feed& feed,
             const std::vector<std::string>& trace_paths, const std::string& detail) {
    auto trace = traces::open_traces(trace_paths, {.detail = traces::parse_detail(detail)});
    generator_.start({std::move(prompt_ids), prompt_tokens, new_tokens, std::move(stop_ids), sizes,
                      feed.inputs(), trace.get(), signal_checker()});
    trace_ = std::move(trace);
  }

  bool is_done() const { return generator_.is_done(); }
  std::optional<std::int64_t> next() { return generator_.next(); }
  Output logits() const {
    return {"logits", Tensor::of({std::ssize(generator_.logits())}, generator_.logits())};
  }
  std::string report() const { return generator_.result().to_json(); }

 private:
  std::unique_ptr<traces::Sink> trace_;
  Generator generator_;
};

/// Without any pairs it binds the model's KV cache. Returns the pairs.
py::list bind_state(Session& session,
                    const std::optional<std::vector<std::pair<std::string, std::string>>>& pairs,
                    const Feed& initial, const std::optional<std::string>& mask,
                    const GenerateOptions& sizes) {
  StateBindings bindings;
  if (pairs) {
    for (const auto& [input, output] : *pairs) bindings.states.push_back({input, output});
  } else {
    bindings = find_kv_cache(session.model(), sizes);
  }
  for (const auto& [name, value] : initial.inputs()) {
    const auto bound = std::ranges::find(bindings.states, name, &StateBinding::input);
    require(bound != bindings.states.end(), "the input '", name, "' has an initial value, but is not bound");
    bound->initial = value;
  }
  if (mask) bindings.mask = *mask;
  session.bind_state(bindings);
  py::list kept;
  for (const StateBinding& binding : bindings.states)
    kept.append(py::make_tuple(py::bytes(binding.input), py::bytes(binding.output)));
  return kept;
}

std::vector<Output> run_interruptibly(Session& session, const Feed& feed,
                                      const std::vector<std::string>& trace_paths, const std::string& detail,
                                      const std::optional<Load>& load, std::uint64_t seed) {
  const py::gil_scoped_release released;
  const auto trace = traces::open_traces(trace_paths, {.detail = traces::parse_detail(detail)});
  try {
    return session.run(feed.inputs(),
                       {.trace = trace.get(), .progress = signal_checker(), .load = load, .seed = seed});
  } catch (const Error& error) {
    throw naming_defaults(error, feed.defaulted());
  }
}

py::tuple to_python(const Output& output) {
  // numpy has no bfloat16.
  const Tensor tensor = output.tensor.dtype() == DType::bfloat16
                            ? convert_tensor(output.tensor, DType::float32)
                            : output.tensor;
  py::list keys = as_bytes(output.map_keys);
  if (tensor.dtype() == DType::string)
    return py::make_tuple("object", tensor.shape(), as_bytes(tensor.strings()), keys, false);
  const py::bytearray bytes(tensor.size() == 0 ? "" : tensor.data<char>(), tensor.byte_size());
  return py::make_tuple(dtype_name(held_as(tensor.dtype())), tensor.shape(), bytes, keys,
                        output.has_string_keys);
}

}  // namespace
}  // namespace nnpa

PYBIND11_MODULE(_native, module) {
  using namespace nnpa;
  using Release = py::call_guard<py::gil_scoped_release>;
  py::register_local_exception_translator(translate_exception);

  module.def("version", version);
  module.def("device_file", device_file);
  module.def("time_point", time_point);
  module.def("estimate", estimate_json, Release());
  module.def("check", check_json, Release());
  module.def("capacity", capacity_json, Release());
  module.attr("REQUESTS_FOR_EACH_CORE") = Load::kRequestsForEachCore;
  module.def("advise", advice_json, Release());
  py::class_<SessionOptions>(module, "Options")
      .def(py::init(&make_options))
      .def("seeded",
           [](SessionOptions options, std::uint64_t seed) {
             options.seed = seed;
             return options;
           })
      .def("shape_information",
           [](const SessionOptions& options) { return with_compile_options(options).shape_information; });
  py::class_<GenerateOptions>(module, "Generation")
      .def(py::init<std::uint64_t, std::map<std::string, std::int64_t>, std::map<std::string, Shape>,
                    std::string, std::optional<std::int64_t>>());
  py::class_<Model>(module, "Model")
      .def_static("load", Model::load, Release())
      .def_static("from_bytes", model_from_bytes, Release())
      .def("inputs", [](const Model& model) { return describe(model.inputs()); })
      .def("outputs", [](const Model& model) { return describe(model.outputs()); });
  py::class_<Tensor>(module, "Tensor")
      .def_static("of_numbers", tensor_of_numbers)
      .def_static("of_strings", Tensor::of_strings);
  py::class_<Feed>(module, "Feed")
      .def(py::init<Model>())
      .def("add", &Feed::add)
      .def("add_columns", &Feed::add_columns)
      .def("generate", &Feed::generate);
  py::class_<Load>(module, "Load").def(py::init<int, std::uint64_t, double, std::uint64_t>());
  py::class_<Output>(module, "Output").def("read", to_python);
  py::class_<Session>(module, "Session")
      .def(py::init<Model, SessionOptions>(), Release())
      .def("run", run_interruptibly)
      .def("report", [](const Session& session) { return session.report().to_json(); })
      .def("load_warnings",
           [](const Session& session) { return session.report().shared_use.value().warnings(); })
      .def("bind_state", bind_state)
      .def("state", [](const Session& session,
                       const std::string& input) { return Output{input, session.state(input)}; })
      .def("reset_state", &Session::reset_state);
  py::class_<TracedGenerator>(module, "Generator")
      .def(py::init<Model, SessionOptions>(), Release())
      .def("start", &TracedGenerator::start, Release())
      .def("is_done", &TracedGenerator::is_done)
      .def("next", &TracedGenerator::next, Release())
      .def("logits", &TracedGenerator::logits)
      .def("report", &TracedGenerator::report);
}
