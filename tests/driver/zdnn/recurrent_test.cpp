// Stacked LSTM and GRU layers against their equations, in double precision.
#include <cmath>

#include "fixture.hpp"

namespace nnpa::zdnn {
namespace {

constexpr std::uint32_t kSteps = 3, kBatch = 2, kUnits = 67;

double sigmoid(double x) { return 1 / (1 + std::exp(-x)); }

struct Layer {
  Layer(bool lstm, lstm_gru_direction direction, std::uint32_t features)
      : lstm(lstm),
        direction(direction),
        directions(direction == BIDIR ? 2 : 1),
        features(features),
        h0(pattern(directions * kBatch * kUnits, 1, 0.125F)),
        c0(pattern(h0.size(), 2, 0.125F)) {
    for (int gate = 0; gate < (lstm ? 4 : 3); ++gate) {
      w.push_back(pattern(directions * features * kUnits, 3 + gate, 1.0F / 64));
      r.push_back(pattern(directions * kUnits * kUnits, 7 + gate, 1.0F / 64));
      wb.push_back(pattern(directions * kUnits, 11 + gate, 1.0F / 16));
      rb.push_back(pattern(directions * kUnits, 15 + gate, 1.0F / 16));
    }
  }

  /// From (steps, batch, features) to (steps, directions, batch, units). Leaves the last cell states in `c`.
  Floats expected(const Floats& x, Floats& c) const {
    Floats all(kSteps * h0.size());
    Floats h = h0;
    c = c0;
    for (std::uint32_t i = 0; i < kSteps; ++i) {
      const Floats previous = h;
      for (std::size_t at = 0; at < h.size(); ++at) {
        const std::size_t d = at / (kBatch * kUnits);
        const std::size_t unit = at % kUnits;
        const std::size_t step = direction == BWD || d == 1 ? kSteps - 1 - i : i;
        const float* const input = &x[(step * kBatch + at / kUnits % kBatch) * features];
        const auto dot = [&](const float* row, std::size_t size, const Floats& matrix, const Floats& bias) {
          double sum = bias[d * kUnits + unit];
          for (std::size_t k = 0; k < size; ++k) sum += row[k] * matrix[(d * size + k) * kUnits + unit];
          return sum;
        };
        const auto in = [&](int gate) { return dot(input, features, w[gate], wb[gate]); };
        const auto hidden = [&](int gate) { return dot(&previous[at - unit], kUnits, r[gate], rb[gate]); };
        const auto open = [&](int gate) { return sigmoid(in(gate) + hidden(gate)); };
        if (lstm) c[at] = open(0) * c[at] + open(1) * std::tanh(in(2) + hidden(2));
        h[at] = lstm ? open(3) * std::tanh(c[at])
                     : (1 - open(0)) * std::tanh(in(2) + open(1) * hidden(2)) + open(0) * h[at];
        all[step * h.size() + at] = h[at];
      }
    }
    return all;
  }

  zdnn_status run(Tensor& x, zdnn_concat_info previous_layer, Tensor& hn, Tensor& cf) const {
    const zdnn_concat_info kind = (lstm ? RNN_TYPE_LSTM : RNN_TYPE_GRU) | previous_layer;
    Tensor h(ZDNN_3DS, {directions, kBatch, kUnits}, h0);
    Tensor c(ZDNN_3DS, {directions, kBatch, kUnits}, c0);
    Tensor weights({directions, features, kUnits}, {kind | USAGE_WEIGHTS}, w);
    Tensor biases({directions, kUnits}, {kind | USAGE_BIASES}, wb);
    Tensor hidden_weights({directions, kUnits, kUnits}, {kind | USAGE_HIDDEN_WEIGHTS}, r);
    Tensor hidden_biases({directions, kUnits}, {kind | USAGE_HIDDEN_BIASES}, rb);
    return lstm ? zdnn_lstm(x, h, c, weights, biases, hidden_weights, hidden_biases, direction, nullptr, hn,
                            cf)
                : zdnn_gru(x, h, weights, biases, hidden_weights, hidden_biases, direction, nullptr, hn);
  }

  bool lstm;
  lstm_gru_direction direction;
  std::uint32_t directions, features;
  Floats h0, c0;
  std::vector<Floats> w, r, wb, rb;
};

auto close_to(const Floats& expected) { return testing::Pointwise(testing::FloatNear(0.01F), expected); }

class Recurrent : public ZdnnTest, public testing::WithParamInterface<bool> {
 protected:
  const Floats x = pattern(kSteps * kBatch * 5, 0, 0.25F);
  Floats cells;
};

TEST_P(Recurrent, KeepsOnlyTheLastStepIfAskedTo) {
  for (const lstm_gru_direction direction : {FWD, BWD}) {
    const Layer layer(GetParam(), direction, 5);
    Tensor input(ZDNN_3DS, {kSteps, kBatch, 5}, x);
    Tensor hn(ZDNN_4DS, {1, 1, kBatch, kUnits});
    Tensor cf(ZDNN_4DS, {1, 1, kBatch, kUnits});
    EXPECT_OK(layer.run(input, PREV_LAYER_NONE, hn, cf));
    const Floats all = layer.expected(x, cells);
    const float* const last = &all[direction == FWD ? all.size() - hn.elements : 0];
    EXPECT_THAT(hn.read(), close_to(Floats(last, last + hn.elements)));
  }
}

TEST_P(Recurrent, FeedsABidirectionalOutputStraightToTheNextLayer) {
  const Layer first(GetParam(), BIDIR, 5);
  const Layer second(GetParam(), BIDIR, 2 * kUnits);
  Tensor input(ZDNN_3DS, {kSteps, kBatch, 5}, x);
  Tensor middle(ZDNN_4DS, {kSteps, 2, kBatch, kUnits});
  Tensor output(ZDNN_4DS, {kSteps, 2, kBatch, kUnits});
  Tensor cf(ZDNN_4DS, {1, 2, kBatch, kUnits});
  EXPECT_OK(first.run(input, PREV_LAYER_NONE, middle, cf));
  EXPECT_OK(second.run(middle, PREV_LAYER_BIDIR, output, cf));

  const Floats by_direction = first.expected(x, cells);
  Floats by_batch(by_direction.size());
  for (std::size_t i = 0; i < by_batch.size(); ++i) {
    const std::size_t row = i / kUnits;
    by_batch[i] =
        by_direction[((row / (2 * kBatch) * 2 + row % 2) * kBatch + row / 2 % kBatch) * kUnits + i % kUnits];
  }
  EXPECT_THAT(middle.read(), close_to(by_direction));
  EXPECT_THAT(output.read(), close_to(second.expected(by_batch, cells)));
  if (!GetParam()) return;
  EXPECT_THAT(cf.read(), close_to(cells));
}

TEST_P(Recurrent, RefusesAnOutputThatItWouldOverrun) {
  Tensor input(ZDNN_3DS, {kSteps, kBatch, 5}, x);
  Tensor one_direction(ZDNN_4DS, {1, 1, kBatch, kUnits});
  Tensor two_steps(ZDNN_4DS, {2, 1, kBatch, kUnits});
  EXPECT_EQ(Layer(GetParam(), BIDIR, 5).run(input, 0, one_direction, one_direction), ZDNN_INVALID_SHAPE);
  EXPECT_EQ(Layer(GetParam(), FWD, 5).run(input, 0, two_steps, one_direction), ZDNN_INVALID_SHAPE);
  EXPECT_EQ(Layer(GetParam(), static_cast<lstm_gru_direction>(3), 5).run(input, 0, two_steps, two_steps),
            ZDNN_INVALID_DIRECTION);
}

TEST_F(Recurrent, ToleratesTheShortCellOutputOfZdnnsSampleWithoutOverrunningIt) {
  Tensor input(ZDNN_3DS, {kSteps, kBatch, 5}, x);
  Tensor hn(ZDNN_4DS, {1, 2, kBatch, kUnits});
  Tensor cf(ZDNN_3DS, {2, 2, kBatch});
  cf.host.dim3 = cf.device.dim4 = 1;
  EXPECT_OK(Layer(true, BIDIR, 5).run(input, 0, hn, cf));
  EXPECT_EQ(cf.cell(4096), 0x7FFF);
  set("ZDNN_ENABLE_PRECHECK", "true");
  EXPECT_EQ(Layer(true, BIDIR, 5).run(input, 0, hn, cf), ZDNN_INVALID_SHAPE);
}

INSTANTIATE_TEST_SUITE_P(GruAndLstm, Recurrent, testing::Bool());

}  // namespace
}  // namespace nnpa::zdnn
