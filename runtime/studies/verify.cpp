#include "nnpa/runtime/studies/verify.hpp"

#include <cmath>
#include <cstring>

#include "nnpa/runtime/data/data_folders.hpp"
#include "nnpa/runtime/data/inputs.hpp"
#include "nnpa/runtime/data/tensor_files.hpp"
#include "nnpa/runtime/graph/messages.hpp"
#include "nnpa/runtime/onnx/reader.hpp"
#include "nnpa/runtime/studies/difference.hpp"
#include "nnpa/runtime/studies/output_error.hpp"

namespace nnpa {
namespace {

std::string judge_elements(const std::vector<double>& got, const std::vector<double>& want, double rtol,
                           double atol) {
  std::size_t wrong = 0, first = 0;
  for (std::size_t i = 0; i < got.size(); ++i) {
    const bool close =
        got[i] == want[i] || (std::isnan(got[i]) && std::isnan(want[i])) ||
        (std::isfinite(want[i]) && std::abs(got[i] - want[i]) <= atol + (rtol * std::abs(want[i])));
    if (!close && wrong++ == 0) first = i;
  }
  if (wrong == 0) return "";
  return text(wrong, " of ", got.size(), " elements differ; element ", first, " is ", got[first], ", not ",
              want[first]);
}

void judge_floats(const Tensor& got, const Tensor& want, const Tolerance& tolerance, OutputVerdict& verdict) {
  const std::vector<double> a = got.to_doubles(), b = want.to_doubles();
  Difference difference;
  difference.add(a, b);
  verdict.error = difference.relative_l2();
  if (tolerance.max_error && *verdict.error > *tolerance.max_error) {
    verdict.problem =
        std::isinf(*verdict.error)
            ? "the relative L2 error is infinite: " + difference.why_infinite()
            : text("the relative L2 error is ", *verdict.error, ", over ", *tolerance.max_error);
  } else if (tolerance.rtol || tolerance.atol) {
    verdict.problem = judge_elements(a, b, tolerance.rtol.value_or(Tolerance::kRtol),
                                     tolerance.atol.value_or(Tolerance::kAtol));
  }
}

std::string judge_integers(const Tensor& got, const Tensor& want, const Tolerance& tolerance) {
  const bool are_codes = got.dtype() == DType::int8 || got.dtype() == DType::uint8;
  const bool are_labels = element_size(got.dtype()) > 1 && (got.rank() == 0 || got.size() == got.shape()[0]);
  const std::vector<std::int64_t> a = discrete_values(got), b = discrete_values(want);
  std::size_t wrong = 0, first = 0;
  for (std::size_t i = 0; i < a.size(); ++i) {
    const bool close = a[i] == b[i] || (are_codes && std::abs(a[i] - b[i]) <= tolerance.code_slack);
    if (!close && wrong++ == 0) first = i;
  }
  if (static_cast<double>(wrong) <=
      (are_labels ? tolerance.label_mismatch * static_cast<double>(a.size()) : 0))
    return "";
  if (got.dtype() == DType::string) {
    return text(wrong, " of ", a.size(), " strings differ; element ", first, " is '", got.strings()[first],
                "', not '", want.strings()[first], "'");
  }
  return text(wrong, " of ", a.size(), " integers differ; element ", first, " is ", a[first], ", not ",
              b[first]);
}

OutputVerdict judge_output(const Output& got, const Output& want, const Tolerance& tolerance) {
  OutputVerdict verdict{.name = got.name};
  // An .npy file stores bfloat16 as float32, and a narrow integer in a byte.
  const bool widened = want.tensor.dtype() ==
                       (got.tensor.dtype() == DType::bfloat16 ? DType::float32 : held_as(got.tensor.dtype()));
  if (got.tensor.shape() != want.tensor.shape() || (got.tensor.dtype() != want.tensor.dtype() && !widened)) {
    verdict.problem = text("it is ", got.tensor.type().describe(), ", not ", want.tensor.type().describe());
  } else if (got.map_keys != want.map_keys) {
    verdict.problem = text("its keys are ", joined(got.map_keys), ", not ", joined(want.map_keys));
  } else if (is_float(got.tensor.dtype())) {
    judge_floats(got.tensor, want.tensor, tolerance, verdict);
  } else {
    verdict.problem = judge_integers(got.tensor, want.tensor, tolerance);
  }
  return verdict;
}

Output read_expected(const std::string& path, const Output& at_same_position) {
  if (!at_same_position.map_keys.empty()) {
    const auto [keys, rows] = onnx::read_maps(std::make_shared<InputFile>(path));
    return {at_same_position.name, rows, keys};
  }
  const std::vector<NamedTensor> tensors = read_tensors(path);
  require(tensors.size() == 1, path, ": the file must hold one tensor");
  return {tensors[0].name.empty() ? at_same_position.name : tensors[0].name, tensors[0].tensor};
}

Tolerance with_default_limit(Tolerance tolerance, const Report& report) {
  if (tolerance.max_error || tolerance.rtol || tolerance.atol) return tolerance;
  const bool reduced =
      std::ranges::any_of(
          report.nodes,
          [](const NodeReport& node) { return node.unit == "nnpa" || node.precision == "s8"; }) ||
      std::ranges::any_of(report.outputs, [](const auto& output) { return is_half(output.second.dtype); });
  tolerance.max_error = reduced ? Tolerance::kReducedPrecisionError : Tolerance::kFullPrecisionError;
  return tolerance;
}

// No other generator draws the numbers that the stored outputs were made with.
void refuse_random_output(Session& session, const Inputs& inputs, const Output& output,
                          std::uint64_t other_seed) {
  const std::vector<Output> again = session.run(inputs, {.seed = other_seed});
  if (measure_error(std::ranges::find(again, output.name, &Output::name)->tensor, output.tensor).error == 0)
    return;
  unsupported("the output '", output.name,
              "' depends on random numbers, so comparing it with a stored one is not supported");
}

void verify_set(Session& session, std::uint64_t seed, const std::string& set, const Tolerance& asked,
                CaseVerdict& verdict) {
  Inputs inputs;
  Notes notes;
  add_input_folder(inputs, session.model(), set, notes);
  const std::vector<Output> outputs = session.run(inputs);
  verdict.report = session.report();
  const Tolerance tolerance = with_default_limit(asked, verdict.report);

  const std::size_t judged_before = verdict.outputs.size();
  for (const DataFile& file : tensor_files_in(set)) {
    const std::optional<std::size_t> position = file.number_after("output_");
    if (!position) continue;
    require(*position < outputs.size(), file.path, ": the model has only ", outputs.size(), " outputs");
    const Output want = read_expected(file.path, outputs[*position]);
    const auto got = std::ranges::find(outputs, want.name, &Output::name);
    require(got != outputs.end(), file.path, ": the model has no output '", want.name, "'");
    verdict.outputs.push_back(judge_output(*got, want, tolerance));
    if (!verdict.outputs.back().problem.empty()) refuse_random_output(session, inputs, *got, seed + 1);
    verdict.outputs.back().set = set.substr(set.rfind('/') + 1);
  }
  require(verdict.outputs.size() > judged_before, "'", set, "' has no output_K.pb to compare with");
}

}  // namespace

CaseVerdict verify_case(const std::string& folder, const SessionOptions& options,
                        const Tolerance& tolerance) {
  require(options.mode != Mode::timing, "timing mode computes no values to verify");
  Session session(Model::load(folder + "/model.onnx"), options);
  CaseVerdict verdict;
  for (const std::string& set : input_sets_in(folder)) {
    if (!set.ends_with(".npz")) verify_set(session, options.seed, set, tolerance, verdict);
  }
  require(!verdict.outputs.empty(), "'", folder, "' has no test_data_set_N folder with data");
  return verdict;
}

}  // namespace nnpa
