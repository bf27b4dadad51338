#include "nnpa/sim/kernels/depthwise.hpp"

#include "nnpa/sim/kernels/phased_plane.hpp"

namespace nnpa::kernels {

bool suits_depthwise(const Convolution& problem) {
  // With many filters to a channel the matrix product is faster.
  return problem.channels == problem.groups && problem.out_channels <= 4 * problem.groups &&
         PhasedPlane::suits(problem.height, problem.width);
}

void convolve_depthwise(const Convolution& problem, const float* weights) {
  const ConvAxis &height = problem.height, &width = problem.width;
  const Index multiplier = problem.out_channels / problem.groups, taps = height.kernel * width.kernel;
  parallel_for(
      problem.batch * problem.channels, PhasedPlane::grain(height, width), [&](Index begin, Index end) {
        PhasedPlane phased(height, width, 0);
        for (Index plane = begin; plane < end; ++plane) {
          phased.load(problem.input + plane * height.input * width.input);
          for (Index out_plane = plane * multiplier; out_plane < (plane + 1) * multiplier; ++out_plane) {
            const Index channel = out_plane % problem.out_channels;
            phased.weighted_sums(weights + channel * taps,
                                 problem.bias != nullptr ? problem.bias[channel] : 0.0F, problem.clamp);
            phased.store(problem.output + out_plane * height.output * width.output);
          }
        }
      });
}

}  // namespace nnpa::kernels
