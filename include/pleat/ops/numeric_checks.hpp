// Checks of operands that the linear and neural-network operators share.
#pragma once

#include "pleat/ops/math/elementwise.hpp"
#include "pleat/ops/operand_checks.hpp"

namespace pleat::onnx {

/// The element type of operands `[first, last)`, as far as known. The call is invalid unless it is one type of floats.
inline DType float_dtype(Inference& in, std::size_t first = 0, std::size_t last = variadic) {
  return operand_dtype(in, is_wide_float, first, last);
}

/// Makes the call invalid if operand `i` is known to have fewer than `rank` axes.
inline void require_rank_from(Inference& in, std::size_t i, std::size_t rank) {
  if (in[i].has_rank() && in[i].rank() < rank) in.invalid("operand ", i, " must have at least ", rank, " axes");
}

/// Makes the call invalid if operand `i` is known not to be a vector of `length` elements.
inline void require_vector(Inference& in, std::size_t i, Dim length) {
  require_rank_of(in, i, 1);
  unify(in, in[i][0], length);
}

/// Makes the call invalid if operand `i` is known not to broadcast to the shape of `target` without enlarging it.
inline void require_broadcast_to(Inference& in, std::size_t i, Type target) {
  if (!target.has_rank()) return;
  bool fits = in[i].rank() <= target.rank();
  for (std::size_t axis = 0; fits && axis < in[i].rank(); ++axis) {
    const Dim dim = in[i][axis];
    fits = !provably_different(dim, 1) || !provably_different(dim, target[target.rank() - in[i].rank() + axis]);
  }
  if (!fits) in.invalid("operand ", i, " does not broadcast to the result");
}

}  // namespace pleat::onnx
