// The compiled half of the Python package. Arrays cross as plain bytes, so that it works with every numpy,
// and names cross as bytes, because a model's need not be UTF-8.
#include "bindings.hpp"
#include "nnpa/runtime/data/data_folders.hpp"
#include "nnpa/runtime/data/kv_cache.hpp"
#include "nnpa/runtime/graph/option_text.hpp"
#include "nnpa/runtime/graph/shape_information.hpp"
#include "nnpa/runtime/provider/provider_options.hpp"
#include "nnpa/runtime/session/config_file.hpp"
#include "nnpa/runtime/studies/compile_options.hpp"
#include "nnpa/traces/formats/trace_file.hpp"

namespace nnpa {
namespace {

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

py::tuple describe_metadata(const Model& model) {
  const ModelMetadata& metadata = model.metadata();
  py::dict properties;
  for (const auto& [key, value] : metadata.properties) properties[py::bytes(key)] = py::bytes(value);
  return py::make_tuple(as_bytes({metadata.producer_name, metadata.graph_name, metadata.domain,
                                  metadata.description, metadata.graph_description}),
                        metadata.version, properties);
}

void warn_of(const std::vector<std::string>& warnings) {
  for (const std::string& warning : warnings)
    py::module_::import("warnings").attr("warn")(warning, py::arg("stacklevel") = 3);
}

SessionOptions with_provider_options(const SessionOptions& options,
                                     const std::map<std::string, std::string>& entries) {
  const provider::ProviderOptions parsed = provider::parse_provider_options(entries, options);
  warn_of(parsed.warnings);
  return parsed.session;
}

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
  warn_of(apply_quantization_flags(options, quantization_flags));
  return options;
}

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
  py::register_local_exception_translator(translate_exception);

  module.def("version", version);
  module.def("device_file", device_file);
  module.def("input_sets_in", [](const std::string& folder) { return as_bytes(input_sets_in(folder)); });
  module.attr("PROVIDER") = provider::kName;
  module.attr("REQUESTS_FOR_EACH_CORE") = Load::kRequestsForEachCore;
  py::class_<SessionOptions>(module, "Options")
      .def(py::init(&make_options))
      .def("seeded",
           [](SessionOptions options, std::uint64_t seed) {
             options.seed = seed;
             return options;
           })
      .def("with_provider_options", with_provider_options)
      .def("has_values", [](const SessionOptions& options) { return options.mode != Mode::timing; })
      .def("shape_information",
           [](const SessionOptions& options) { return with_compile_options(options).shape_information; });
  py::class_<GenerateOptions>(module, "Generation")
      .def(py::init<std::uint64_t, std::map<std::string, std::int64_t>, std::map<std::string, Shape>,
                    std::string, std::optional<std::int64_t>>());
  py::class_<Model>(module, "Model")
      .def_static("load", Model::load, Release())
      .def_static("from_bytes", model_from_bytes, Release())
      .def("metadata", describe_metadata)
      .def("inputs", [](const Model& model) { return describe(model.inputs()); })
      .def("outputs", [](const Model& model) { return describe(model.outputs()); });
  py::class_<Tensor>(module, "Tensor")
      .def_static("of_numbers", tensor_of_numbers)
      .def_static("of_strings", Tensor::of_strings);
  py::class_<Feed>(module, "Feed")
      .def(py::init<Model>())
      .def("add", &Feed::add)
      .def("add_columns", &Feed::add_columns)
      .def("add_path", &Feed::add_path)
      .def("generate", &Feed::generate)
      .def("generated", &Feed::generated);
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
  bind_studies(module);
}
