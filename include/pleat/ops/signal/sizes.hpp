// Sizes that the signal operators take as operands.
#pragma once

#include "pleat/ops/operand_checks.hpp"

namespace pleat::onnx {

/// The one integer in operand `i`. The call is invalid unless it is positive.
inline Dim positive_scalar(Inference& in, std::size_t i) {
  require_indices(in, i);
  require_count(in, i, 1);
  const Dim value = in.scalar(i);
  if (!value.is_known() || value.bounds().high > 0) return value;
  in.invalid("operand ", i, " must be positive");
  return {};
}

/// The bins of the spectrum of `length` real samples that do not mirror others.
inline Dim onesided_bins(Dim length) { return floor_div(length, 2) + 1; }

}  // namespace pleat::onnx
