#include "nnpa/runtime/lowering/rules/large_rnn.hpp"

#include "nnpa/firmware/isa/functions.hpp"
#include "nnpa/runtime/lowering/parts.hpp"

namespace nnpa::lowering {
namespace {

using isa::TensorView;

// A device without limits, on which the driver's sequence runs unchanged. It splits each instruction for the
// real one, and throws what DeviceCall does.
class SplittingDevice final : public isa::Device {
 public:
  explicit SplittingDevice(DeviceContext& context) : call_(context, {}, {}, {}, {}) {}

  isa::Completion execute(isa::Function function, isa::ParameterBlock& block) override {
    if (function == isa::Function::query) return call_.context().backend().execute(function, block);
    const isa::Instruction instruction = isa::decode(function, block);
    const TensorView& output = instruction.outputs[0];
    if (isa::is_matmul(function)) {
      call_.matmul({instruction.inputs[0], instruction.inputs[1], instruction.inputs[2], output});
    } else {
      // The gates of one unit have nothing to do with those of another.
      call_.submit_boxes(instruction, output.dims, {1, 1, output.dims.e2, call_.device().limits().e1});
    }
    return {};
  }

  isa::Extensions extensions() const override { return call_.context().backend().extensions(); }

 private:
  DeviceCall call_;
};

// The driver wants the two directions side by side in E1, which is the same bytes as one after the other in
// E4.
TensorView side_by_side(TensorView view, std::uint32_t directions) {
  if (directions == 2)
    view.dims = {view.dims.e4 / 2, 1, view.dims.e2,
                 static_cast<std::uint32_t>(2 * isa::round_up(view.dims.e1, isa::kStickCells))};
  return view;
}

bool is_within_limits(const isa::QueryBlock& device, const driver::RnnCall& layer) {
  const isa::Dims input = layer.input.dims;
  const TensorView gates{.dims = {input.e4, 1, input.e2, layer.weights.dims.e1}};
  return std::ranges::all_of(std::array{layer.input, gates, layer.weights, layer.hidden_weights},
                             [&](const TensorView& view) {
                               return entry_fits(device, view) && view.dims.e4 <= most_entries(device, view);
                             });
}

void run_batch(const DeviceCall& call, driver::RnnCall layer, std::byte* work_area) {
  layer.hn = side_by_side(layer.hn, layer.h0.dims.e4);
  layer.cf = side_by_side(layer.cf, layer.h0.dims.e4);
  layer.work_area = work_area;
  if (is_within_limits(call.device(), layer)) return DeviceCall::check(call.context().driver().rnn(layer));
  SplittingDevice device(call.context());
  DeviceCall::check(driver::Driver(device).rnn(layer));
}

}  // namespace

void run_rnn(const DeviceCall& call, const driver::RnnCall& layer) {
  // Sequences are independent, so a batch that is over a limit is cut once, and not at every step.
  const std::uint32_t batch = layer.input.dims.e2;
  const std::uint32_t step =
      even_step(batch, most_rows(call.device(), layer.weights.dims.e1), isa::kSticksPerPage);
  driver::RnnCall part = layer;
  part.h0.dims.e2 = step;
  std::byte* const work_area = call.context().scratch(driver::rnn_work_bytes(part));
  if (step == batch) return run_batch(call, layer, work_area);

  const bool lstm = layer.cell == driver::RnnCell::lstm;
  for_each_box({1, 1, batch, 1}, {1, 1, step, 1}, [&](const Box& box) {
    const auto sequences = [&](const TensorView& view) {
      return Box{.e2 = box.e2, .size = {view.dims.e4, 1, box.size.e2, view.dims.e1}};
    };
    const Part input(call, layer.input, sequences(layer.input));
    const Part h0(call, layer.h0, sequences(layer.h0));
    const Part hn(call, layer.hn, sequences(layer.hn));
    std::optional<Part> c0, cf;
    part.input = input.load();
    part.h0 = h0.load();
    part.hn = hn.view();
    if (lstm) {
      part.c0 = c0.emplace(call, layer.c0, sequences(layer.c0)).load();
      part.cf = cf.emplace(call, layer.cf, sequences(layer.cf)).view();
    }
    run_batch(call, part, work_area);
    hn.store();
    if (cf) cf->store();
  });
}

}  // namespace nnpa::lowering
