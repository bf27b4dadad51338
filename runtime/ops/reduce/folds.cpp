#include "nnpa/runtime/ops/reduce/folds.hpp"

#include "nnpa/runtime/ops/elementwise/broadcast.hpp"
#include "nnpa/runtime/ops/support/numeric.hpp"
#include "nnpa/sim/kernels/quantize.hpp"
#include "nnpa/sim/kernels/vector_math.hpp"

namespace nnpa::ops {
namespace {

// Each folder has a State, its `start`, a `step` that takes in one element, and the state's `total`.
template <typename T, Fold kFold>
struct Folder {
  using Integer = std::conditional_t<std::is_signed_v<T>, std::int64_t, std::uint64_t>;
  using State = std::conditional_t<std::is_integral_v<T>, Integer, double>;

  static State start() { return kFold == Fold::product ? 1 : 0; }
  static State step(State state, State x) {
    if constexpr (kFold == Fold::product) return Times{}(state, x);
    if constexpr (kFold == Fold::squares) return Plus{}(state, Times{}(x, x));
    return Plus{}(state, kFold == Fold::magnitudes ? magnitude(x) : x);
  }
  static State total(State state) { return state; }
};

template <typename T, Fold kFold>
  requires(kFold == Fold::max || kFold == Fold::min)
struct Folder<T, kFold> {
  using State = T;
  using Limits = std::numeric_limits<T>;

  static T start() {
    if constexpr (Limits::has_infinity) return kFold == Fold::max ? -Limits::infinity() : Limits::infinity();
    return kFold == Fold::max ? Limits::lowest() : Limits::max();
  }
  static T step(T state, T x) { return kFold == Fold::max ? Larger{}(state, x) : Smaller{}(state, x); }
  static T total(T state) { return state; }
};

// Keeps the sum relative to the largest element so far, so that no exponential overflows.
template <typename T>
struct Folder<T, Fold::log_sum_exp> {
  struct State {
    double peak, sum;
  };

  static State start() { return {-std::numeric_limits<double>::infinity(), 0}; }
  static State step(State state, double x) {
    if (x > state.peak) return {x, state.sum * std::exp(state.peak - x) + 1};
    return {state.peak, state.sum + (x == state.peak ? 1 : std::exp(x - state.peak))};
  }
  static double total(State state) { return state.peak + std::log(state.sum); }
};

template <typename T, typename Total>
T finish_total(Total total, Finish finish, Index length) {
  switch (finish) {
    case Finish::mean:
      if (std::is_integral_v<Total> && length == 0) return 0;
      return convert_number<T>(total / static_cast<Total>(length));
    case Finish::sqrt: return convert_number<T>(std::sqrt(static_cast<double>(total)));
    case Finish::log: return convert_number<T>(std::log(static_cast<double>(total)));
    default: return convert_number<T>(total);
  }
}

// Takes `length` rows of `width` elements, `stride` apart, into one state a column.
template <typename T, Fold kFold>
void fold_columns(const T* x, Index length, Index stride, Index width,
                  typename Folder<T, kFold>::State* states) {
  using F = Folder<T, kFold>;
  std::fill_n(states, width, F::start());
  for (Index row = 0; row < length; ++row) {
    const T* cells = x + row * stride;
    for_each_element<std::is_same_v<T, float> && kFold != Fold::log_sum_exp>(
        width, [=](Index i) { states[i] = F::step(states[i], cells[i]); });
  }
}

template <typename T, Fold kFold>
auto fold_row(const T* x, Index length) {
  using F = Folder<T, kFold>;
  constexpr Index kLanes = 32;
  typename F::State state = F::start();
  Index done = 0;
  if constexpr (std::is_same_v<T, float> && (kFold == Fold::sum || kFold == Fold::squares)) {
    if (length >= kLanes) {
      const kernels::Sums sums = kernels::sums(x, length);
      return kFold == Fold::sum ? sums.values : sums.squares;
    }
  } else if constexpr (std::is_same_v<T, float> && (kFold == Fold::max || kFold == Fold::min)) {
    if (length >= 2 * kLanes) {
      // The range leaves out NaN, and does not tell which zero came first.
      const kernels::ValueRange range = kernels::value_range(x, length);
      const float extreme = kFold == Fold::max ? range.max : range.min;
      if (extreme != 0 && !range.has_nan) return extreme;
      float lanes[kLanes];
      fold_columns<T, kFold>(x, length / kLanes, kLanes, kLanes, lanes);
      for (const float lane : lanes) state = F::step(state, lane);
      done = length / kLanes * kLanes;
    }
  }
  for (; done < length; ++done) state = F::step(state, x[done]);
  return F::total(state);
}

template <typename T, Fold kFold>
void fold_range(const void* input, const AroundAxis& shape, Finish finish, void* output, Index begin,
                Index end) {
  using F = Folder<T, kFold>;
  const T* x = static_cast<const T*>(input);
  T* y = static_cast<T*>(output);
  const Index length = shape.length, inner = shape.inner;
  if (inner == 1) {
    for (Index i = begin; i < end; ++i)
      y[i] = finish_total<T>(fold_row<T, kFold>(x + i * length, length), finish, length);
    return;
  }
  constexpr Index kColumns = 1024;
  typename F::State states[kColumns];
  while (begin < end) {
    const Index column = begin % inner, width = std::min({kColumns, inner - column, end - begin});
    fold_columns<T, kFold>(length == 0 ? x : x + (begin - column) * length + column, length, inner, width,
                           states);
    for (Index i = 0; i < width; ++i) y[begin++] = finish_total<T>(F::total(states[i]), finish, length);
  }
}

// An empty maximum of bool is false, and an empty minimum true.
template <Fold kFold>
void fold_flags(const void* input, const AroundAxis& shape, Finish finish, void* output, Index begin,
                Index end) {
  fold_range<std::uint8_t, kFold>(input, shape, finish, output, begin, end);
  auto* flags = static_cast<std::uint8_t*>(output);
  for (Index i = begin; i < end; ++i) flags[i] = flags[i] != 0 ? 1 : 0;
}

template <Fold kFold>
FoldLoop typed_fold_loop(DType dtype) {
  const auto loop = []<typename T>(T) -> FoldLoop { return fold_range<T, kFold>; };
  if constexpr (kFold == Fold::max || kFold == Fold::min) {
    return dtype == DType::boolean ? fold_flags<kFold> : dispatch_number(dtype, loop);
  } else {
    return dispatch_among<float, double, std::int32_t, std::int64_t, std::uint32_t, std::uint64_t>(dtype,
                                                                                                   loop);
  }
}

}  // namespace

FoldLoop fold_loop(Fold fold, DType dtype) {
  switch (fold) {
    case Fold::sum: return typed_fold_loop<Fold::sum>(dtype);
    case Fold::magnitudes: return typed_fold_loop<Fold::magnitudes>(dtype);
    case Fold::squares: return typed_fold_loop<Fold::squares>(dtype);
    case Fold::product: return typed_fold_loop<Fold::product>(dtype);
    case Fold::max: return typed_fold_loop<Fold::max>(dtype);
    case Fold::min: return typed_fold_loop<Fold::min>(dtype);
    default: return typed_fold_loop<Fold::log_sum_exp>(dtype);
  }
}

}  // namespace nnpa::ops
