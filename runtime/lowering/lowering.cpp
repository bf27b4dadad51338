#include "nnpa/runtime/lowering/lowering.hpp"

#include "nnpa/runtime/lowering/rules/rules.hpp"

namespace nnpa::lowering {

void need(bool holds, const char* reason) {
  if (!holds) throw NotLowered(reason);
}

void need_descriptor(const Tiling& tiling) {
  const isa::Dims dims = tiling.dims();
  need(std::max({dims.e4, dims.e3, dims.e2, dims.e1}) < UINT32_MAX,
       "a dimension does not fit the 32 bits of a tensor descriptor");
}

DeviceForm Lowering::lower() {
  const auto rule = rules_->find(op_->node.op);
  if (!op_->is_view() && rule == rules_->end())
    throw NotLowered(text("the device has no function for ", op_->node.op));
  const bool takes_codes = rule != rules_->end() && rule->second.takes_codes;
  const DType dtype = program_->dtype(op_->input(0));
  if (!takes_codes && dtype != DType::float32)
    throw NotLowered(text("the device does not compute in ", dtype_name(dtype)));
  for (const ValueId value : {op_->input(0), op_->input(1), op_->outputs[0]}) {
    need(value == kAbsent || program_->type(value).size() > 0 || program_->dtype(value) == DType::int64 ||
             program_->is_state(value),
         "a tensor is empty");
  }

  DeviceForm form = op_->is_view() ? lower_view(*this) : rule->second.lower(*this);
  form.inputs.resize(op_->inputs.size());
  form.outputs.resize(op_->outputs.size());
  for (const auto* operands : {&form.inputs, &form.outputs}) {
    for (const std::optional<Tiling>& tiling : *operands) {
      if (tiling) need_descriptor(*tiling);
    }
  }
  form.constant_inputs.resize(op_->inputs.size());
  for (std::size_t i = 0; i < form.inputs.size(); ++i) {
    if (form.inputs[i] && is_constant(i)) form.constant_inputs[i] = weights(op_->input(i), *form.inputs[i]);
  }
  form.weights = std::move(weights_);
  return form;
}

DeviceForm Lowering::lower_instead(const Op& op) {
  DeviceForm form = Lowering(*program_, op, *rules_, *driver_, *tilings_).lower();
  weights_.insert(weights_.end(), form.weights.begin(), form.weights.end());
  return form;
}

bool Lowering::uses_output(std::size_t output) const {
  return output < op_->outputs.size() && (*program_)[op_->outputs[output]].uses > 0;
}

void Lowering::need_function(isa::Function function, const char* name) const {
  if (!driver().capabilities().functions.contains(function))
    throw NotLowered(text("this generation has no ", name, " function"));
}

const std::optional<Tiling>& Lowering::producer_tiling(std::size_t input) const {
  // A value that a rule has made has no producer on the device.
  static const std::optional<Tiling> none;
  return op_->input(input) < std::ssize(*tilings_) ? tilings_->at(op_->input(input)) : none;
}

RowLimit Lowering::max_rows(std::int64_t length) const {
  const std::int64_t most = most_rows(driver().capabilities(), length);
  if (length <= limits().e1) return {most};
  // A softmax passes over such long rows more than once, so an entry should stay in the cache meanwhile. It
  // still needs enough rows to repay a matmul's reading of its weights.
  constexpr std::int64_t kCachedCells = std::int64_t{32} << 20, kRowsWorthTheWeights = 512;
  return {most, std::min(most, std::max(kCachedCells / length, kRowsWorthTheWeights))};
}

Tiling Lowering::fresh_rows(const Shape& shape) const {
  return tile_rows(shape, max_rows(shape.empty() ? 1 : shape.back()));
}

Tiling Lowering::rows(std::size_t input, std::int64_t length) const {
  const std::optional<Tiling>& tiling = producer_tiling(input);
  const bool grows = !shape(input).empty() && length > shape(input).back();
  const std::int64_t most = grows ? max_rows(length).most : limits().e2;
  Tiling fresh = grows ? tile_rows(shape(input), max_rows(length)) : fresh_rows(shape(input));
  if (!tiling || !holds_rows(*tiling, shape(input)) || tiling->e2.extent > most) return fresh;
  return tiling->e2.extent >= std::min(fresh.e2.extent, kRowsWorthAPage) ? *tiling : fresh;
}

WeightsHandle Lowering::weights(ValueId constant, const Tiling& tiling, isa::Layout layout) {
  need_descriptor(tiling);
  const Tensor& source = program_->elements(constant);
  const isa::TensorView spec{
      layout, source.dtype() == DType::int8 ? isa::DataType::int8 : isa::DataType::float16, tiling.dims()};
  Hash key;
  key.add("tiled").add(source.identity()).add(static_cast<std::uint64_t>(layout)).add(tiling.identity());
  return weights_.emplace_back(program_->weights().share<TiledWeights>(key.value(), source, tiling, spec));
}

WeightsHandle Lowering::row(ValueId constant) {
  return weights(constant, tile_matrices({program_->type(constant).size()}));
}

WeightsHandle Lowering::filled(float value, isa::Dims dims) {
  return weights(program_->scalar(value), {{{dims.e4, 0}}, {dims.e3, 0}, {dims.e2, 0}, {dims.e1, 0}});
}

std::uint16_t Lowering::ceiling(float high) const {
  if (high > isa::largest_finite(driver().extensions().cell_format)) return 0;
  need(high > 0 && driver().cell(high) != 0, "the device's clip needs a ceiling above zero");
  return driver().cell(high);
}

}  // namespace nnpa::lowering
