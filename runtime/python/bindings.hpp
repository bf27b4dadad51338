// What the parts of the compiled module share.
#pragma once

#include <pybind11/pybind11.h>
#include <pybind11/stl.h>

#include <chrono>
#include <filesystem>
#include <set>

#include "nnpa/runtime/data/tables.hpp"

namespace nnpa {

namespace py = pybind11;
using Release = py::call_guard<py::gil_scoped_release>;

inline py::list as_bytes(const std::vector<std::string>& words) {
  py::list all;
  for (const std::string& word : words) all.append(py::bytes(word));
  return all;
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

  /// A tensor file, a table, or a folder of tensor files.
  py::list add_path(const std::string& path) {
    Notes notes;
    (std::filesystem::is_directory(path) ? add_input_folder : add_input_file)(inputs_, model_, path, notes);
    return as_bytes(notes);
  }

  void generate(const GenerateOptions& options, const std::set<std::string>& bound) {
    defaulted_ = defaulted_dimensions(inputs_, model_, options);
    for (const std::string& name : generate_inputs(inputs_, model_, options)) {
      if (bound.contains(name)) {
        inputs_.erase(name);
      } else {
        generated_.push_back(name);
      }
    }
  }

  const Inputs& inputs() const { return inputs_; }
  const std::vector<std::string>& defaulted() const { return defaulted_; }
  py::list generated() const { return as_bytes(generated_); }

 private:
  Model model_;
  Inputs inputs_;
  std::vector<std::string> defaulted_, generated_;
};

/// A progress callback that lets Ctrl-C through while the GIL is released.
inline std::function<void(double)> signal_checker() {
  using Clock = std::chrono::steady_clock;
  return [checked = Clock::now()](double /*share*/) mutable {
    constexpr std::chrono::milliseconds kSignalInterval{100};
    if (Clock::now() - checked < kSignalInterval) return;
    const py::gil_scoped_acquire acquired;
    if (PyErr_CheckSignals() != 0) throw py::error_already_set();
    checked = Clock::now();
  };
}

void bind_studies(py::module_& module);

}  // namespace nnpa
