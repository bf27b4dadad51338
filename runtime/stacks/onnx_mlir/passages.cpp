#include "nnpa/runtime/stacks/onnx_mlir/passages.hpp"

#include "nnpa/runtime/passes/patterns.hpp"
#include "nnpa/runtime/passes/symbols/rules.hpp"
#include "nnpa/runtime/stacks/onnx_mlir/forms.hpp"
#include "nnpa/runtime/stacks/onnx_mlir/rewrites.hpp"

namespace nnpa::stacks::onnx_mlir {
namespace {

using lowering::Tiling;
using plan::PlacedOp;
using Use = Neighbours::Use;

class PassageFinder {
 public:
  PassageFinder(const Program& program, std::span<const PlacedOp> placed, const Version& version)
      : program_(program),
        placed_(placed),
        version_(version),
        neighbours_(program, placed),
        passages_(program.value_count()) {}

  std::vector<Passage> find() {
    find_moved_values();
    for (const PlacedOp& placed : placed_) {
      for (const ValueId value : placed.op->outputs) {
        if (is_moved(value)) {
          passages_[value].in_place = cells_in_place(placed, value);
        } else if (stays_in_registers(placed, value)) {
          passages_[value].kind = Passage::Kind::registers;
        }
      }
    }
    return std::move(passages_);
  }

 private:
  bool is_moved(ValueId value) const { return passages_[value].kind == Passage::Kind::tiled; }
  bool is_static(ValueId value) const { return program_.symbols()->is_static(value); }

  // The inputs that a mover moves, as against those that say how.
  static std::span<const ValueId> data_of(const Op& op) {
    return std::span(op.inputs).first(op.is("Concat") ? op.inputs.size() : 1);
  }

  // In 2023 a Reshape stands in the way, unless it is static and either splits attention's heads beside a
  // Transpose or leaves every cell where it is.
  bool is_transparent_view(const Op& op) const {
    const ValueId source = op.input(0), result = op.outputs[0];
    if (!is_static(source) || !is_static(result)) return false;
    if (program_.producer(source, "Transpose") != nullptr) return true;
    const Tiling* made = neighbours_.made_as(source);
    return std::ranges::all_of(neighbours_.readers(result), [&](const Use& use) {
      const Tiling* wanted = Neighbours::read_as(use);
      return use.placed->op->is("Transpose") ||
             (made != nullptr && wanted != nullptr && same_cells(*made, *wanted));
    });
  }

  bool is_mover(const PlacedOp& placed) const {
    const Op& op = *placed.op;
    if (placed.form) return false;
    if (op.is_view()) return version_.generates_conversions || is_transparent_view(op);
    if (!op.is("Transpose")) return op.is("Concat") || op.is("Split") || op.is("Slice");
    // A MatMul of a higher rank has a Reshape on each side.
    return version_.generates_conversions || program_.shape(op.input(0)).size() <= 3 ||
           is_static(op.input(0));
  }

  // Today's code leaves tiled images alone, but for joining whole sticks of channels.
  bool moves_images(const Op& op) const {
    if (op.is_view() || op.is("Transpose")) return false;
    const auto has_whole_sticks = [&](ValueId value) {
      return program_.shape(value).size() == 4 && program_.shape(value)[1] % isa::kStickCells == 0;
    };
    return !version_.generates_conversions || (op.is("Concat") && op.attributes().integer("axis", 0) == 1 &&
                                               std::ranges::all_of(op.inputs, has_whole_sticks));
  }

  // Whether it comes from the device and goes to the device, as far as its neighbours are still believed to.
  bool can_stay_tiled(ValueId value) const {
    const PlacedOp& producer = *neighbours_.producer(value);
    const Tiling* made = neighbours_.made_as(value);
    const auto moved = [&](ValueId other) { return is_moved(other); };
    const auto passes_on = [&](const PlacedOp& placed) {
      const Op& op = *placed.op;
      return is_mover(placed) && std::ranges::all_of(data_of(op), moved) &&
             std::ranges::all_of(op.outputs, moved);
    };
    if (neighbours_.is_result(value) || (made == nullptr && !passes_on(producer))) return false;
    return std::ranges::all_of(neighbours_.readers(value), [&](const Use& use) {
      const Tiling* wanted = Neighbours::read_as(use);
      if (wanted == nullptr)
        return passes_on(*use.placed) &&
               (made == nullptr || !is_image(*made) || moves_images(*use.placed->op));
      if (made == nullptr) return !is_image(*wanted) || moves_images(*producer.op);
      return same_cells(*made, *wanted) || !(is_image(*made) || is_image(*wanted));
    });
  }

  // All are taken to be moved, and those that cannot be are struck off until the rest agree.
  void find_moved_values() {
    std::vector<ValueId> doubted;
    for (const PlacedOp& placed : placed_)
      doubted.insert(doubted.end(), placed.op->outputs.begin(), placed.op->outputs.end());
    for (const ValueId value : doubted) passages_[value].kind = Passage::Kind::tiled;
    const auto doubt_operands = [&](const Op& op) {
      std::ranges::copy(data_of(op), std::back_inserter(doubted));
      std::ranges::copy(op.outputs, std::back_inserter(doubted));
    };
    while (!doubted.empty()) {
      const ValueId value = doubted.back();
      doubted.pop_back();
      if (value == kAbsent || !is_moved(value) || can_stay_tiled(value)) continue;
      passages_[value].kind = Passage::Kind::array;
      doubt_operands(*neighbours_.producer(value)->op);
      for (const Use& use : neighbours_.readers(value)) doubt_operands(*use.placed->op);
    }
  }

  std::optional<Tiling> cells_in_place(const PlacedOp& producer, ValueId value) const {
    if (const Tiling* made = neighbours_.made_as(value)) return *made;
    const Op& op = *producer.op;
    const std::optional<Tiling>& source = passages_[op.input(0)].in_place;
    // Dropping the axis of directions after an LSTM or a GRU is known to move nothing, whatever the batch.
    if (!source || !(is_static(value) || op.is("Squeeze"))) return std::nullopt;
    if (op.is_view()) return source;
    if (!op.is("Transpose") || !version_.generates_conversions) return std::nullopt;
    const Ints permutation = passes::permutation_of(program_, op);
    const Shape dense = dense_strides(program_.shape(value));
    Shape strides(permutation.size());
    for (std::size_t axis = 0; axis < permutation.size(); ++axis) strides[permutation[axis]] = dense[axis];
    return restride(*source, program_.shape(op.input(0)), strides);
  }

  static bool is_scalar_loop(const PlacedOp& placed) {
    return !placed.form && !placed.host_work.empty() &&
           placed.host_work[0].kernel == sim::HostKernel::scalar_loop;
  }

  // Whether a CPU operation can read or write this operand in that tiling.
  bool converts_in_loop(const PlacedOp& placed, ValueId value, const Tiling* tiling) const {
    const Op& op = *placed.op;
    const Shape& shape = program_.shape(value);
    if (!version_.generates_conversions || placed.form || op.is_view() || tiling == nullptr ||
        is_image(*tiling) || shape.size() < 2 || shape != program_.shape(op.outputs[0])) {
      return false;
    }
    if (op.node.op.ends_with("LayerNormalization"))
      return shape.back() % isa::kStickCells == 0 && program_.symbols()->shape(value).back().is_static();
    const auto is_fp32 = [&](ValueId operand) {
      return operand == kAbsent || program_.dtype(operand) == DType::float32;
    };
    return passes::is_elementwise(op.node.op) && std::ranges::all_of(op.inputs, is_fp32) &&
           is_fp32(op.outputs[0]);
  }

  bool stays_in_registers(const PlacedOp& producer, ValueId value) const {
    if (neighbours_.is_result(value) || neighbours_.readers(value).size() != 1) return false;
    const Use& use = neighbours_.readers(value)[0];
    return (is_scalar_loop(producer) && is_scalar_loop(*use.placed)) ||
           converts_in_loop(*use.placed, value, neighbours_.made_as(value)) ||
           converts_in_loop(producer, value, Neighbours::read_as(use));
  }

  const Program& program_;
  std::span<const PlacedOp> placed_;
  const Version& version_;
  Neighbours neighbours_;
  std::vector<Passage> passages_;
};

}  // namespace

std::vector<Passage> find_passages(const Program& program, std::span<const PlacedOp> placed,
                                   const Version& version) {
  return PassageFinder(program, placed, version).find();
}

}  // namespace nnpa::stacks::onnx_mlir
