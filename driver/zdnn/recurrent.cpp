// zdnn_lstm and zdnn_gru. The driver slices their operands, so every shape is checked here first.
#include <fmt/core.h>

#include <algorithm>
#include <cstring>
#include <optional>

#include "descriptors.hpp"
#include "library.hpp"
#include "temporary.hpp"
#include "ztensor.hpp"

namespace nnpa::zdnn {
namespace {

using driver::RnnCell;

struct RnnArguments {
  const zdnn_ztensor *input, *h0, *c0, *weights, *biases, *hidden_weights, *hidden_biases;
  lstm_gru_direction direction;
  void* work_area;
  zdnn_ztensor *hn, *cf;
};

/// zDNN's bidirectional sample, and programs copied from it, declare cf as ZDNN_3DS. That is too small, and
/// without its precheck zDNN writes past the end.
bool has_three_dimensional_cf(Library& library, const RnnArguments& given) {
  return given.direction == BIDIR && !library.environment().precheck && given.cf != nullptr &&
         given.cf->pre_transformed_desc != nullptr && given.cf->pre_transformed_desc->layout == ZDNN_3DS;
}

driver::RnnCall checked_call(Library& library, RnnCell cell, const RnnArguments& given) {
  if (given.direction < FWD || given.direction > BIDIR) {
    fail(ZDNN_INVALID_DIRECTION, fmt::format("{} is not a direction", +given.direction));
  }
  const isa::Dims input = operand_view(library, given.input, "input").dims;
  const std::uint32_t units = operand_view(library, given.h0, "h0").dims.e1;
  if (input.elements() == 0 || units == 0) fail(ZDNN_INVALID_SHAPE, "input or h0 has a dimension of zero");
  const std::uint32_t batch = input.e2;
  const std::uint32_t directions = given.direction == BIDIR ? 2 : 1;
  const auto gate_width = static_cast<std::uint32_t>((cell == RnnCell::lstm ? 4 : 3) * padded_width(units));
  const auto output_width = static_cast<std::uint32_t>(directions == 2 ? 2 * padded_width(units) : units);
  const std::uint32_t output_steps = operand_view(library, given.hn, "hn").dims.e4 == 1 ? 1 : input.e4;

  const auto operand = [&](const zdnn_ztensor* tensor, const char* name, isa::Dims expected) {
    const isa::TensorView view = operand_view(library, tensor, name);
    if (view.dims != expected) {
      fail_fatally(ZDNN_INVALID_SHAPE,
                   fmt::format("{} is {}, and must be {}", name, to_string(view.dims), to_string(expected)));
    }
    if (view.type != isa::DataType::float16)
      fail_fatally(ZDNN_INVALID_TYPE, fmt::format("{} must be ZDNN_DLFLOAT16", name));
    if (view.layout != isa::Layout::feature)
      fail_fatally(ZDNN_INVALID_FORMAT, fmt::format("{} must be ZDNN_FORMAT_4DFEATURE", name));
    return view;
  };
  driver::RnnCall call{
      .cell = cell,
      .direction = static_cast<driver::RnnDirection>(given.direction),
      .input = operand(given.input, "input", {input.e4, 1, batch, input.e1}),
      .h0 = operand(given.h0, "h0", {directions, 1, batch, units}),
      .weights = operand(given.weights, "weights", {directions, 1, input.e1, gate_width}),
      .biases = operand(given.biases, "biases", {directions, 1, 1, gate_width}),
      .hidden_weights = operand(given.hidden_weights, "hidden_weights", {directions, 1, units, gate_width}),
      .hidden_biases = operand(given.hidden_biases, "hidden_biases", {directions, 1, 1, gate_width}),
      .hn = operand(given.hn, "hn", {output_steps, 1, batch, output_width}),
      .work_area = static_cast<std::byte*>(given.work_area)};
  if (cell == RnnCell::lstm) {
    call.c0 = operand(given.c0, "c0", call.h0.dims);
    call.cf.dims = {1, 1, batch, output_width};
    if (!has_three_dimensional_cf(library, given)) call.cf = operand(given.cf, "cf", call.cf.dims);
  }
  return call;
}

zdnn_status run_layer(const char* function, RnnCell cell, const RnnArguments& given) {
  return run_operation(function, given.hn, [&](Library& library) {
    driver::RnnCall call = checked_call(library, cell, given);
    std::optional<Temporary> own_work_area;
    if (call.work_area == nullptr) {
      isa::Dims dims = call.h0.dims;
      dims.e3 = rnn_work_bytes(call) / call.h0.bytes();
      call.work_area = own_work_area.emplace(library.simulation(), dims).view().data;
    }
    std::optional<Temporary> own_cf;
    isa::TensorView short_cf;
    if (has_three_dimensional_cf(library, given)) {
      short_cf = host_view(library, given.cf, "cf");
      call.cf = own_cf.emplace(library.simulation(), call.cf.dims).view();
      library.log(LogLevel::fatal, function,
                  "zdnn_lstm: cf must be ZDNN_4DS; it gets what fits, and zDNN would overrun its buffer");
    }
    const zdnn_status status = status_of(library.simulation().driver().rnn(call));
    // A range violation cuts the layer short, so its outputs are not whole.
    if (status != ZDNN_OK) return status;
    if (own_cf) std::memcpy(short_cf.data, call.cf.data, std::min(short_cf.bytes(), call.cf.bytes()));
    complete(library, *given.hn);
    if (cell == RnnCell::lstm) complete(library, *given.cf);
    return ZDNN_OK;
  });
}

}  // namespace
}  // namespace nnpa::zdnn

using namespace nnpa::zdnn;

zdnn_status zdnn_lstm(const zdnn_ztensor* input, const zdnn_ztensor* h0, const zdnn_ztensor* c0,
                      const zdnn_ztensor* weights, const zdnn_ztensor* biases,
                      const zdnn_ztensor* hidden_weights, const zdnn_ztensor* hidden_biases,
                      lstm_gru_direction direction, void* work_area, zdnn_ztensor* hn, zdnn_ztensor* cf) {
  return run_layer(
      __func__, RnnCell::lstm,
      {input, h0, c0, weights, biases, hidden_weights, hidden_biases, direction, work_area, hn, cf});
}

zdnn_status zdnn_gru(const zdnn_ztensor* input, const zdnn_ztensor* h0, const zdnn_ztensor* weights,
                     const zdnn_ztensor* biases, const zdnn_ztensor* hidden_weights,
                     const zdnn_ztensor* hidden_biases, lstm_gru_direction direction, void* work_area,
                     zdnn_ztensor* hn) {
  return run_layer(__func__, RnnCell::gru,
                   {input, h0, nullptr, weights, biases, hidden_weights, hidden_biases, direction, work_area,
                    hn, nullptr});
}
