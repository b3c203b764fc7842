// Checks of single operands and attributes, for the reduction, indexing and image operators.
#pragma once

#include "pleat/ops/common.hpp"

namespace pleat::onnx {

/// True for 0 and 1. Runtimes disagree on what other values of a yes-or-no attribute mean.
constexpr bool is_flag(std::int64_t value) { return value == 0 || value == 1; }

/// Makes the call invalid if operand `i` is known not to hold integers or floats of at least 8 and 16 bits.
inline void require_real(Inference& in, std::size_t i) {
  const DType dtype = in[i].dtype();
  const bool is_real = is_floating(dtype) ? info(dtype).bits >= 16 : is_integer(dtype) && !is_sub_byte(dtype);
  if (dtype != DType::unknown && !is_real) in.invalid("operand ", i, " cannot hold ", dtype);
}

/// Makes the call invalid if operand `i` is known not to hold `dtype`.
inline void require_element_type(Inference& in, std::size_t i, DType dtype) {
  if (in[i].dtype() != DType::unknown && in[i].dtype() != dtype) in.invalid("operand ", i, " must hold ", dtype);
}

/// Makes the call invalid if operand `i` is known not to have `rank` axes.
inline void require_rank_of(Inference& in, std::size_t i, std::size_t rank) {
  if (in[i].has_rank() && in[i].rank() != rank) in.invalid("operand ", i, " must have rank ", rank);
}

/// Makes the call invalid if operand `i` is known not to have `count` elements.
inline void require_count(Inference& in, std::size_t i, std::int64_t count) {
  if (provably_different(in[i].count(), count)) in.invalid("operand ", i, " must have ", count, " element(s)");
}

/// The position that `axis` names among `rank` axes. If there is none, the call is invalid.
inline std::optional<std::size_t> axis_among(Inference& in, std::int64_t axis, std::size_t rank) {
  const auto position = wrap_index(axis, rank);
  if (!position) in.invalid("axis ", axis, " is out of range");
  return position;
}

}  // namespace pleat::onnx
