// The shapes that reductions give.
#pragma once

#include "pleat/ops/operand_checks.hpp"

namespace pleat::onnx {

/// `dims` with each of `axes`, which are not negative, set to 1 if `keep` and else removed.
inline Dims reduced_dims(Span<Dim> dims, Span<std::int64_t> axes, bool keep) {
  Dims result;
  for (std::size_t axis = 0; axis < dims.size(); ++axis) {
    const bool is_reduced = std::ranges::find(axes, to_signed(axis)) != axes.end();
    if (!is_reduced || keep) result.push_back(is_reduced ? Dim(1) : dims[axis]);
  }
  return result;
}

/// True if `operand` is known to be empty and one of `axes` is negative: onnxruntime then leaves that axis as it is.
inline bool has_disputed_shape(Type operand, Span<std::int64_t> axes) {
  return operand.count() == 0 && std::ranges::any_of(axes, [](std::int64_t axis) { return axis < 0; });
}

}  // namespace pleat::onnx
