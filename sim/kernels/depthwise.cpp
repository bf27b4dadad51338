// Depthwise convolution. A plane is padded and split by stride into phases, after which every tap is a
// constant offset, and the whole plane is one long vector loop however narrow its rows are.
#include "nnpa/sim/kernels/depthwise.hpp"

#include <algorithm>
#include <vector>

#include "nnpa/sim/kernels/microkernel.hpp"
#include "nnpa/sim/kernels/packing.hpp"

namespace nnpa::kernels {
namespace {

/// Positions in one phase of an axis: the outputs, and the halo that the last tap reaches.
Index phase_length(const ConvAxis& axis) {
  return axis.output + (axis.kernel - 1) * axis.dilation / axis.stride;
}

/// The positions of a phase that hold input rather than padding.
Range filled_positions(const ConvAxis& axis, Index phase) {
  const Index begin = divide_up(std::max<Index>(0, axis.pad_before - phase), axis.stride);
  const Index end = divide_up(std::max<Index>(0, axis.input + axis.pad_before - phase), axis.stride);
  return {begin, std::min(end, phase_length(axis)) - begin};
}

void copy_every(Index step, const float* __restrict source, float* __restrict target, Index count) {
  // Constant steps vectorise.
  if (step == 1) {
    std::copy_n(source, count, target);
  } else if (step == 2) {
    for (Index i = 0; i < count; ++i) target[i] = source[2 * i];
  } else {
    for (Index i = 0; i < count; ++i) target[i] = source[step * i];
  }
}

void split_into_phases(const ConvAxis& height, const ConvAxis& width, const float* plane, float* phases) {
  const Index pitch = phase_length(width);
  for (Index phase_y = 0; phase_y < height.stride; ++phase_y) {
    const Range rows = filled_positions(height, phase_y);
    for (Index phase_x = 0; phase_x < width.stride; ++phase_x, phases += phase_length(height) * pitch) {
      const Range columns = filled_positions(width, phase_x);
      const Index x = columns.begin * width.stride + phase_x - width.pad_before;
      for (Index row = rows.begin; row < rows.end() && columns.size > 0; ++row) {
        const Index y = row * height.stride + phase_y - height.pad_before;
        copy_every(width.stride, plane + y * width.input + x, phases + row * pitch + columns.begin,
                   columns.size);
      }
    }
  }
}

void convolve_planes(const Convolution& problem, const float* weights, Index begin, Index end) {
  const ConvAxis& height = problem.height;
  const ConvAxis& width = problem.width;
  const Index pitch = phase_length(width);
  const Index phase_size = phase_length(height) * pitch;
  const Index plane_size = height.output * width.output;
  const Index taps = height.kernel * width.kernel;

  thread_local std::vector<Index> offsets;
  offsets.clear();
  for (Index y = 0; y < height.kernel * height.dilation; y += height.dilation) {
    for (Index x = 0; x < width.kernel * width.dilation; x += width.dilation) {
      const Index phase = y % height.stride * width.stride + x % width.stride;
      offsets.push_back(phase * phase_size + y / height.stride * pitch + x / width.stride);
    }
  }
  // The padding is zeroed once: every plane fills the same positions.
  const Index phases_size = height.stride * width.stride * phase_size + kWeightedSumSlack;
  thread_local std::vector<float> buffer;
  buffer.assign(static_cast<std::size_t>(phases_size + phase_size + kWeightedSumSlack), 0.0F);
  float* phases = buffer.data();
  float* sums = phases + phases_size;

  const Index multiplier = problem.out_channels / problem.groups;
  const Index count = (height.output - 1) * pitch + width.output;
  for (Index plane = begin; plane < end; ++plane) {
    split_into_phases(height, width, problem.input + plane * height.input * width.input, phases);
    for (Index out_plane = plane * multiplier; out_plane < (plane + 1) * multiplier; ++out_plane) {
      const Index channel = out_plane % problem.out_channels;
      weighted_sum(phases, offsets.data(), weights + channel * taps, taps,
                   problem.bias != nullptr ? problem.bias[channel] : 0.0F, sums, count);
      if (problem.residual == nullptr) clamp(sums, problem.clamp, sums, count);
      for (Index y = 0; y < height.output; ++y) {
        const Index at = out_plane * plane_size + y * width.output;
        const float* row = sums + y * pitch;
        if (problem.residual == nullptr) {
          std::copy_n(row, width.output, problem.output + at);
          continue;
        }
        for (Index x = 0; x < width.output; ++x) {
          problem.output[at + x] = clamped(row[x] + problem.residual[at + x], problem.clamp);
        }
      }
    }
  }
}

}  // namespace

bool suits_depthwise(const Convolution& problem) {
  // With many filters to a channel the matrix product is faster; so it is when strides or dilations make
  // the phases much larger than the work.
  const auto compact = [](const ConvAxis& axis) {
    return axis.stride <= 4 && phase_length(axis) <= 4 * (axis.output + axis.kernel);
  };
  const Index taps = problem.height.kernel * problem.width.kernel;
  return problem.channels == problem.groups && problem.out_channels <= 4 * problem.groups &&
         taps <= kBlockDepth && compact(problem.height) && compact(problem.width);
}

void convolve_depthwise(const Convolution& problem, const float* weights) {
  constexpr Index kOutputsPerThread = 1 << 13;
  const Index grain = divide_up(kOutputsPerThread, problem.height.output * problem.width.output);
  parallel_for(problem.batch * problem.channels, grain,
               [&](Index begin, Index end) { convolve_planes(problem, weights, begin, end); });
}

}  // namespace nnpa::kernels
