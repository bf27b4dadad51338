// Exporters spell attention's use of its cache in many ways: they repeat its heads, transpose it, scale it
// and cast it. Rather than match each spelling, this follows the elements from the cache to the product.
#include <map>

#include "nnpa/runtime/ops/nn/kv_cache.hpp"
#include "nnpa/runtime/passes/caches/caches.hpp"
#include "nnpa/runtime/passes/caches/strided_view.hpp"
#include "nnpa/runtime/passes/patterns.hpp"

namespace nnpa::passes {
namespace {

// A model in half precision casts its cache back and forth. The session keeps it in fp32.
bool casts_floats(const Program& program, const Op& op) {
  const auto is_held_in_fp32 = [&](ValueId value) {
    return program.dtype(value) == DType::float32 || is_half(program.dtype(value));
  };
  return op.is("Cast") && is_held_in_fp32(op.input(0)) && is_held_in_fp32(op.outputs[0]);
}

ValueId before_casts(const Program& program, ValueId value) {
  for (const Op* op = program.producer(value, "Cast"); op != nullptr && casts_floats(program, *op);
       op = program.producer(value, "Cast"))
    value = op->input(0);
  return value;
}

bool works_along_rows(const Program& program, const Op& op) {
  const auto rank = std::ssize(program.shape(op.outputs[0]));
  return normalize_axis(op.attributes().integer("axis", 0), rank) == rank - 2;
}

/// A product whose right operand is the cache, with each of its matrices used `group` times in a row.
struct CacheProduct {
  bool of_keys = false;
  std::int64_t group = 1;
  /// Constants by which the model scales the cache first.
  ValueIds factors;
};

struct Cache {
  const CarriedState* carried = nullptr;
  /// The operation that gives the longer cache, and the one that has the new rows and their positions.
  const Op* growth = nullptr;
  bool has_positions = false;
  std::int64_t matrices = 0, rows = 0, width = 0;
  /// Cleared when something other than a product reads it.
  bool is_kept = true;
  ValueId grown = kAbsent;
};

// A cache grows by a Concat, or as in GroupQueryAttention by a scatter of rows into room that was added.
std::optional<Cache> find_growth(const Program& program, const CarriedState& carried) {
  const ValueId grown = before_casts(program, program.results()[carried.result]);
  const Shape& shape = program.shape(grown);
  if (program.dtype(carried.input) != DType::float32 || shape.size() < 3) return std::nullopt;
  const Op* scatter = program.producer(grown, "ScatterElements");
  const Op* concat = program.producer(scatter != nullptr ? scatter->input(0) : grown, "Concat");
  if (concat == nullptr || concat->inputs.size() != 2 || !works_along_rows(program, *concat) ||
      before_casts(program, concat->input(0)) != carried.input || program.type(concat->input(1)).size() == 0)
    return std::nullopt;
  if (scatter != nullptr) {
    const Op* spread = program[scatter->input(1)].producer;
    if (!works_along_rows(program, *scatter) || scatter->attributes().string("reduction", "none") != "none" ||
        program.shape(scatter->input(2)) != program.shape(concat->input(1)) || spread == nullptr ||
        !spread->is("Expand") || program.dtype(spread->input(0)) != DType::int64)
      return std::nullopt;
    const Shape& positions = program.shape(spread->input(0));
    if (positions.size() < 2 || positions.back() != 1 ||
        positions.end()[-2] != program.shape(scatter->input(2)).end()[-2])
      return std::nullopt;
  }
  return Cache{.carried = &carried,
               .growth = scatter != nullptr ? scatter : concat,
               .has_positions = scatter != nullptr,
               .matrices = element_count(std::span(shape).first(shape.size() - 2)),
               .rows = shape.end()[-2],
               .width = shape.back()};
}

class CacheFinder {
 public:
  CacheFinder(Program& program, std::span<const CarriedState> states) : program_(program) {
    for (const CarriedState& carried : states) {
      std::optional<Cache> found = find_growth(program, carried);
      if (!found || growths_.contains(found->growth)) continue;
      Cache& cache = growths_[found->growth] = *found;
      const ValueId grown = cache.growth->outputs[0];
      derived_.emplace(grown, Derived{&cache, StridedView({{program.type(grown).size(), 1}})});
    }
    for (const Op* op : program.schedule()) follow(*op);
    for (std::size_t i = 0; i < program.results().size(); ++i) {
      const auto result = derived_.find(program.results()[i]);
      if (result == derived_.end()) continue;
      Cache& cache = *result->second.cache;
      cache.is_kept &= cache.carried->result == i;
      last_casts_[program[result->first].producer] = &cache;
    }
  }

  ValueIds rewrite(const Op& op) {
    if (const auto growth = growths_.find(&op); growth != growths_.end())
      return growth->second.is_kept ? ValueIds{append(growth->second)} : ValueIds{};
    if (const auto cast = last_casts_.find(&op); cast != last_casts_.end() && cast->second->is_kept)
      return {cast->second->grown};
    const auto product = products_.find(&op);
    if (product == products_.end() || !product->second.first->is_kept) return {};
    return {multiply(op, *product->second.first, product->second.second)};
  }

 private:
  /// A value that holds a cache's elements.
  struct Derived {
    Cache* cache;
    StridedView view;
    ValueIds factors;
  };

  void follow(const Op& op) {
    for (std::size_t i = 0; i < op.inputs.size(); ++i) {
      const auto source = derived_.find(op.inputs[i]);
      if (source == derived_.end()) continue;
      const Derived& from = source->second;
      if (std::optional<Derived> moved = after(op, i, from)) {
        derived_.emplace(op.outputs[0], std::move(*moved));
      } else if (std::optional<CacheProduct> product = i == 1 ? as_product(op, from) : std::nullopt) {
        products_[&op] = {from.cache, std::move(*product)};
      } else {
        from.cache->is_kept = false;
      }
    }
  }

  std::optional<Derived> after(const Op& op, std::size_t input, Derived from) const {
    const Shape& shape = program_.shape(op.inputs[input]);
    if (op.is("Mul") && scalar_value(program_, op.input(1 - input))) {
      from.factors.push_back(op.input(1 - input));
      return from;
    }
    if (input != 0) return std::nullopt;
    if (op.is_view() || casts_floats(program_, op)) return from;
    std::optional<StridedView> view;
    if (op.is("Transpose")) view = from.view.transposed(shape, permutation_of(program_, op));
    if (op.traits().flow == ops::Flow::repeats && program_.type(op.outputs[0]).size() > 0)
      view = from.view.broadcast(shape, program_.shape(op.outputs[0]));
    if (!view) return std::nullopt;
    return Derived{from.cache, *view, from.factors};
  }

  std::optional<CacheProduct> as_product(const Op& op, const Derived& from) const {
    const Shape &a = program_.shape(op.input(0)), &b = program_.shape(op.input(1)),
                &y = program_.shape(op.outputs[0]);
    if (!op.is("FusedMatMul") || op.input(2) != kAbsent || op.attributes().flag("transpose_a") ||
        a.size() < 2 || b.size() < 2 || a.size() != y.size() ||
        !std::equal(a.begin(), a.end() - 1, y.begin()) || element_count(y) == 0)
      return std::nullopt;
    Shape stack = y;
    std::copy(b.end() - 2, b.end(), stack.end() - 2);
    const std::optional<StridedView> view = from.view.broadcast(b, stack);
    const Cache& cache = *from.cache;
    const std::int64_t group = element_count(stack) / (cache.matrices * cache.rows * cache.width);
    const StridedView::Walk matrices{cache.matrices, cache.rows * cache.width}, repeats{group, 0},
        rows{cache.rows, cache.width}, columns{cache.width, 1};
    const bool transposes = op.attributes().flag("transpose_b");
    if (b.back() == cache.width && b.end()[-2] == cache.rows &&
        view == StridedView({matrices, repeats, rows, columns}))
      return CacheProduct{transposes, group, from.factors};
    if (b.back() == cache.rows && b.end()[-2] == cache.width &&
        view == StridedView({matrices, repeats, columns, rows}))
      return CacheProduct{!transposes, group, from.factors};
    return std::nullopt;
  }

  ValueId append(Cache& cache) {
    const Op& growth = *cache.growth;
    const ValueId past = program_.input(program_.type(cache.carried->input), DType::undefined);
    program_[past].operand.state = cache.carried->state;
    cache.grown = program_.op(
        ops::kAppendToCache,
        cache.has_positions ? ValueIds{past, growth.input(2), program_[growth.input(1)].producer->input(0)}
                            : ValueIds{past, growth.input(1)});
    program_[cache.grown].operand.state = cache.carried->state;
    return cache.grown;
  }

  // The queries of a group become the rows of one matrix, and take the cache's scale.
  ValueId multiply(const Op& op, const Cache& cache, const CacheProduct& product) {
    ValueId a = op.input(0);
    const Shape shape = program_.shape(a), result = program_.shape(op.outputs[0]);
    for (const ValueId factor : product.factors) a = program_.op("Mul", {a, program_.reshape(factor, {})});
    a = program_.reshape(a, {cache.matrices, product.group * shape.end()[-2], shape.back()});
    return program_.reshape(
        program_.op(ops::kCacheMatMul, {a, cache.grown}, {{"transpose_b", std::int64_t{product.of_keys}}}),
        result);
  }

  Program& program_;
  std::map<ValueId, Derived> derived_;
  std::map<const Op*, Cache> growths_;
  /// The operations that give the caches as results.
  std::map<const Op*, Cache*> last_casts_;
  std::map<const Op*, std::pair<Cache*, CacheProduct>> products_;
};

}  // namespace

void append_to_caches(Program& program, const PassOptions& options) {
  if (options.states.empty()) return;
  CacheFinder finder(program, options.states);
  program.rewrite([&](Program&, const Op& op) { return finder.rewrite(op); });
}

}  // namespace nnpa::passes
