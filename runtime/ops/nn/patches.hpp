// Moves between an image and its patches, which turns a convolution into a matrix product.
#pragma once

#include <algorithm>
#include <optional>

#include "nnpa/runtime/ops/nn/operands.hpp"
#include "nnpa/runtime/ops/nn/window.hpp"

namespace nnpa::ops {

/// The patches of a plane are a matrix with a row for each tap of the kernel and a column for each position
/// of the window.
class Patches {
 public:
  /// `plane` has the spatial axes alone.
  Patches(Window window, Shape plane);

  const Window& window() const { return window_; }
  Index plane_size() const { return plane_size_; }
  Index taps() const { return taps_; }
  Index positions() const { return positions_; }
  /// Whether the patches are the plane itself.
  bool is_identity() const;

  /// Writes the patches of `planes` planes, one after another.
  template <typename T>
  void unfold(const T* image, Index planes, T padding, T* patches) const {
    const Index step = window_.strides.back();
    kernels::parallel_for(planes, grain_for(taps_ * positions_), [&](Index begin, Index end) {
      for (Index plane = begin; plane < end; ++plane) {
        const T* from = image + plane * plane_size_;
        T* to = patches + plane * taps_ * positions_;
        std::fill_n(to, taps_ * positions_, padding);
        for_each_run([&](Index patch_offset, Index plane_offset, Index count) {
          const T* source = from + plane_offset;
          T* target = to + patch_offset;
          if (step == 1) {
            std::copy_n(source, count, target);
          } else {
            for (Index i = 0; i < count; ++i) target[i] = source[i * step];
          }
        });
      }
    });
  }

  /// Adds each element of the patches to the element of the image that unfold would read it from.
  template <typename T>
  void fold(const T* patches, Index planes, T* image) const {
    const Index step = window_.strides.back();
    kernels::parallel_for(planes, grain_for(taps_ * positions_), [&](Index begin, Index end) {
      for (Index plane = begin; plane < end; ++plane) {
        const T* from = patches + plane * taps_ * positions_;
        T* to = image + plane * plane_size_;
        for_each_run([&](Index patch_offset, Index plane_offset, Index count) {
          for (Index i = 0; i < count; ++i) to[plane_offset + i * step] += from[patch_offset + i];
        });
      }
    });
  }

  /// The transpose of unfold, for one image of bytes with its channels innermost: row p, `pitch` bytes after
  /// the one before, gets the channels under each tap in turn.
  void unfold_rows(const std::int8_t* image, Index channels, std::int8_t padding, std::int8_t* rows,
                   Index pitch) const;

 private:
  using RunVisitor = kernels::FunctionRef<void(Index patch_offset, Index plane_offset, Index count)>;

  /// Visits the stretches along the last axis that lie inside the plane.
  void for_each_run(RunVisitor visit) const { visit_axis(0, 0, 0, 0, visit); }
  void visit_axis(std::size_t axis, Index tap, Index position, Index offset, RunVisitor visit) const;
  /// The line of the plane that a line of positions reads under a line of taps, unless that is padding. A
  /// line runs along the last axis.
  std::optional<Index> line_under(Index line, Index tap) const;

  Window window_;
  Shape plane_;
  Index plane_size_, taps_, positions_;
};

/// The sizes of a convolution of N x C x ... input with M x C/groups x ... weights.
struct ConvShape {
  /// Fails if the shapes and attributes do not agree.
  ConvShape(const Attributes& attributes, const Shape& x, const Shape& weights);

  Patches patches;
  Index batch, channels, out_channels, groups;
  /// The weights of one output channel.
  Index filter_size;
  Shape output;

  Index multiply_adds() const;
  /// The elements in the patches of one group of one image.
  Index patch_elements() const;
};

/// The spatial axes of the weights. Fails if the attribute kernel_shape says otherwise.
Ints kernel_of(const Attributes& attributes, const Shape& weights);

}  // namespace nnpa::ops
