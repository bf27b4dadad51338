#include "nnpa/runtime/studies/stand_in.hpp"

#include "nnpa/runtime/data/inputs.hpp"

namespace nnpa {
namespace {

bool has_value(const std::vector<ValueInfo>& values, const std::string& name) {
  return std::ranges::count(values, name, &ValueInfo::name) != 0;
}

void require_inputs_of(const Model& model, const Model& other) {
  for (const ValueInfo& input : model.inputs()) {
    require(input.has_default || has_value(other.inputs(), input.name), "'", model.name(),
            "' has the input '", input.name, "', and '", other.name(), "' does not");
  }
}

}  // namespace

StandIn::StandIn(const Model& runner, const Model& model, SessionOptions options)
    : session_(runner, std::move(options)), is_same_model_(&runner.graph() == &model.graph()) {
  require_inputs_of(model, runner);
  require_inputs_of(runner, model);
  const std::vector<ValueInfo>& offered = runner.outputs();
  const bool by_name = std::ranges::all_of(
      model.outputs(), [&](const ValueInfo& output) { return has_value(offered, output.name); });
  for (const ValueInfo& output : model.outputs()) {
    require(offered.size() == model.outputs().size() || has_value(offered, output.name), "'", model.name(),
            "' has the output '", output.name, "', and '", runner.name(), "' does not");
    const std::size_t named = std::ranges::find(offered, output.name, &ValueInfo::name) - offered.begin();
    outputs_.emplace_back(output.name, by_name ? named : outputs_.size());
  }
}

Inputs StandIn::adapt(Inputs inputs) const {
  if (is_same_model_) return inputs;
  for (auto& [name, tensor] : inputs) {
    const DType wanted = find_input(session_.model(), name).dtype;
    if (wanted != DType::undefined && wanted != tensor.dtype()) tensor = convert_tensor(tensor, wanted);
  }
  return inputs;
}

std::vector<Output> StandIn::pick(const std::vector<Output>& outputs) const {
  std::vector<Output> picked;
  picked.reserve(outputs_.size());
  for (const auto& [name, place] : outputs_) picked.emplace_back(outputs[place]).name = name;
  return picked;
}

std::vector<Output> StandIn::run(const Inputs& inputs, const RunOptions& options) {
  return pick(session_.run(adapt(inputs), options));
}

Report StandIn::report() const {
  Report report = session_.report();
  const auto offered = std::exchange(report.outputs, {});
  for (const auto& [name, place] : outputs_) report.outputs.emplace_back(name, offered.at(place).second);
  return report;
}

}  // namespace nnpa
