// A ztensor, lined up with the host array that it comes from or goes to.
#pragma once

#include <zdnn.h>

#include "library.hpp"
#include "nnpa/driver/tiling.hpp"

namespace nnpa::zdnn {

struct Transfer {
  Simulation& simulation;
  const zdnn_tensor_desc& host;
  /// The directions of a recurrent output lie where the entries of a stack would, and are given as such.
  isa::TensorView view;
  /// What zDNN converts at a time: the whole view, or one gate or half of one.
  isa::Dims piece;

  /// Of the host array.
  driver::Strides strides() const;
  /// Whether zDNN would use TRANSFORM, and not the host.
  bool suits_device(bool saturating) const;
  zdnn_status on_device(const void* array, const isa::Parameters& parameters) const;
  /// Spends the time of a conversion on the host.
  void charge(sim::HostKernel kernel) const;
};

const zdnn_tensor_desc& host_descriptor(const zdnn_ztensor& tensor);

/// Refuses descriptors that would make a conversion run past the end of the host array.
Transfer checked_transfer(Library& library, const zdnn_ztensor& tensor, const char* name = "the tensor");

}  // namespace nnpa::zdnn
