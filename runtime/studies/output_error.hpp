// The error of one output of any element type, and how much of it another result has too.
#pragma once

#include "nnpa/runtime/studies/check.hpp"

namespace nnpa {

/// Fills in the measure, the error and the remark.
OutputCheck measure_error(const Tensor& got, const Tensor& want);

/// How far `other` has gone from `want`, at 0, toward `got`, at 1, which must differ from it. Where there is
/// a wrong shape or a wrong NaN or infinity, only that counts.
double share_of_error(const Tensor& other, const Tensor& got, const Tensor& want);

}  // namespace nnpa
