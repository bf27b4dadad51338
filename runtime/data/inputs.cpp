#include "nnpa/runtime/data/inputs.hpp"

#include <cmath>
#include <limits>

#include "nnpa/runtime/data/data_folders.hpp"
#include "nnpa/runtime/data/tables.hpp"
#include "nnpa/runtime/data/tensor_files.hpp"
#include "nnpa/runtime/data/unicode.hpp"
#include "nnpa/runtime/graph/half.hpp"
#include "nnpa/runtime/graph/messages.hpp"
#include "nnpa/runtime/graph/signature.hpp"

namespace nnpa {
namespace {

/// Holds every 64-bit integer and every double exactly.
using Exact = long double;
static_assert(std::numeric_limits<Exact>::digits >= 64);

Exact load_element(const Tensor& tensor, std::int64_t i) {
  if (is_half(tensor.dtype())) return widen_half(tensor.dtype(), tensor.data<std::uint16_t>()[i]);
  return dispatch(tensor.dtype(), [&]<typename T>(T) { return static_cast<Exact>(tensor.data<T>()[i]); });
}

/// An integer that is out of range stores zero.
void store_element(Tensor& tensor, std::int64_t i, Exact value) {
  if (is_half(tensor.dtype())) {
    tensor.data<std::uint16_t>()[i] = narrow_to_half(tensor.dtype(), static_cast<float>(value));
    return;
  }
  dispatch(tensor.dtype(), [&]<typename T>(T) {
    const bool fits = std::is_floating_point_v<T> ||
                      (value >= std::numeric_limits<T>::lowest() && value <= std::numeric_limits<T>::max());
    tensor.data<T>()[i] = fits ? static_cast<T>(value) : T{};
    if constexpr (sizeof(T) == 1) {
      if (const int bits = sub_byte_bits(tensor.dtype()); bits != 0)
        tensor.data<T>()[i] = low_bits(tensor.data<std::uint8_t>()[i], bits, std::is_signed_v<T>);
    }
  });
}

std::vector<std::string> required_inputs(const Model& model) {
  std::vector<std::string> names;
  for (const ValueInfo& input : model.inputs()) {
    if (!input.has_default) names.push_back(input.name);
  }
  return names;
}

bool has_input(const Model& model, const std::string& name) {
  return std::ranges::find(model.inputs(), name, &ValueInfo::name) != model.inputs().end();
}

std::string input_at(const Model& model, std::size_t position) {
  const std::vector<std::string> names = required_inputs(model);
  require(position < names.size(), "the model has no input number ", position, "; it takes ", names.size());
  return names[position];
}

/// numpy.savez calls its positional arguments arr_0, arr_1 and so on.
bool is_positional(const Model& model, const std::string& name) {
  return name.empty() || (name.starts_with("arr_") && !has_input(model, name));
}

const Tensor& choose_tensor(const std::vector<NamedTensor>& tensors, const std::string& name) {
  if (tensors.size() == 1) return tensors[0].tensor;
  std::vector<std::string> names;
  for (const NamedTensor& candidate : tensors) {
    if (candidate.name == name) return candidate.tensor;
    names.push_back(candidate.name);
  }
  fail("the archive has no array '", name, "'", suggestion(name, names));
}

}  // namespace

Tensor convert_tensor(const Tensor& tensor, DType dtype) {
  if (tensor.dtype() == dtype) return tensor;
  require(tensor.dtype() != DType::string && dtype != DType::string, "the data is ",
          dtype_name(tensor.dtype()), ", and strings and numbers are not converted to each other");
  Tensor result({dtype, tensor.shape()});
  const bool may_round = is_float(tensor.dtype()) && is_float(dtype);
  for (std::int64_t i = 0; i < tensor.size(); ++i) {
    const Exact value = load_element(tensor, i);
    store_element(result, i, value);
    const Exact stored = load_element(result, i);
    if (may_round ? std::isfinite(value) != std::isfinite(stored) : stored != value) {
      fail("element ", i, " of the ", dtype_name(tensor.dtype()), " data, ", static_cast<double>(value),
           ", would change as ", dtype_name(dtype));
    }
  }
  return result;
}

const ValueInfo& find_input(const Model& model, const std::string& name) {
  return find_input(model.inputs(), name);
}

void add_input(Inputs& inputs, const Model& model, const std::string& name, const Tensor& tensor,
               Notes& notes) {
  const ValueInfo& input = find_input(model, name);
  require(!inputs.contains(name), "the input '", name, "' is given twice");
  check_input_is_supported(input);
  const Tensor shaped = shaped_for_input(input, tensor);
  const DType wanted = input.dtype == DType::undefined ? tensor.dtype() : input.dtype;
  inputs[name] = at_place(text("the input '", name, "' takes ", input.describe()),
                          [&] { return convert_tensor(shaped, wanted); });
  if (held_as(wanted) != held_as(tensor.dtype()))
    notes.push_back(text("the input '", name, "' was converted from ", dtype_name(tensor.dtype()), " to ",
                         dtype_name(wanted)));
}

bool InputArgument::is_table() const {
  const std::string folded = unicode::is_utf8(path) ? unicode::fold_case(path) : path;
  return folded.ends_with(".csv") || folded.ends_with(".tsv") || folded.ends_with(".txt");
}

InputArgument parse_input_argument(const Model& model, const std::string& argument) {
  // Names and paths may hold '=' themselves: prefer a split that gives an input's name, then an existing
  // file.
  std::size_t split = argument.find('=');
  while (split != std::string::npos && !has_input(model, argument.substr(0, split)))
    split = argument.find('=', split + 1);
  if (split == std::string::npos && !path_exists(argument)) split = argument.find('=');
  if (split == std::string::npos) return {"", argument};
  const std::string name = argument.substr(0, split);
  check_input_is_supported(find_input(model, name));
  return {name, argument.substr(split + 1)};
}

void add_input_file(Inputs& inputs, const Model& model, const std::string& argument, Notes& notes) {
  const InputArgument given = parse_input_argument(model, argument);
  if (given.is_table()) return add_csv_file(inputs, model, given.path, {.input = given.name}, notes);
  if (!given.name.empty()) {
    const std::vector<NamedTensor> tensors = read_tensors(given.path);
    at_place(given.path,
             [&] { add_input(inputs, model, given.name, choose_tensor(tensors, given.name), notes); });
    return;
  }
  const std::vector<NamedTensor> tensors = read_tensors(argument);
  at_place(argument, [&] {
    require(!tensors.empty(), "the archive is empty");
    for (const auto& [name, tensor] : tensors)
      add_input(inputs, model, is_positional(model, name) ? input_at(model, inputs.size()) : name, tensor,
                notes);
  });
}

void add_input_folder(Inputs& inputs, const Model& model, const std::string& folder, Notes& notes) {
  for (const ValueInfo& input : model.inputs()) check_input_is_supported(input);
  const std::size_t count_before = inputs.size();
  for (const DataFile& file : tensor_files_in(folder)) {
    const bool by_file_name = file.path.ends_with(".npy") && has_input(model, file.stem);
    const std::optional<std::size_t> position = file.number_after("input_");
    if (!by_file_name && !position) continue;
    const std::vector<NamedTensor> tensors = read_tensors(file.path);
    at_place(file.path, [&] {
      require(tensors.size() == 1, "the file must hold one tensor");
      std::string name = by_file_name ? file.stem : tensors[0].name;
      if (name.empty()) name = input_at(model, *position);
      add_input(inputs, model, name, tensors[0].tensor, notes);
    });
  }
  require(inputs.size() > count_before || required_inputs(model).empty(), "'", folder,
          "' has no input_K.pb, input_K.npy or NAME.npy files");
}

}  // namespace nnpa
