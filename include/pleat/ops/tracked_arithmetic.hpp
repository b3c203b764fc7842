// Following tracked elements through elementwise operators, without ever ignoring a wraparound.
#pragma once

#include "pleat/ops/common.hpp"

namespace pleat::onnx {

/// The values that an integer or boolean type holds, as far as they fit `int64_t`.
constexpr Bounds range_of(DType dtype) {
  if (dtype == DType::boolean) return {0, 1};
  const bool is_signed = info(dtype).kind == DTypeKind::signed_integer;
  const std::int64_t high = INT64_MAX >> std::max(0, 63 - info(dtype).bits + (is_signed ? 1 : 0));
  return {is_signed ? -high - 1 : 0, high};
}

/// `value` if an element of type `dtype` holds it without wrapping around; else unknown. Sizes have no upper bound,
/// so for 64 bits this asks only that it would fit with small coefficients and with every factor at 2^16.
inline Dim unless_wrapped(Dim value, DType dtype) {
  const Bounds range = range_of(dtype);
  if (value.bounds().low < range.low || value.bounds().high > range.high) return {};
  if (value.polynomial() == nullptr) return value;
  constexpr std::int64_t large = std::int64_t{1} << 31;
  if (value.offset() > large || value.offset() < -large) return {};
  for (const Term& term : value.polynomial()->terms) {
    std::int64_t estimate = std::abs(term.coefficient);
    if (estimate > large) return {};
    for (std::size_t i = 0; i < term.factors.size(); ++i) estimate = saturating_multiply(estimate, 1 << 16);
    if (estimate > large * large) return {};
  }
  return value;
}

/// The type of an elementwise call whose first `count` operands broadcast together, with elements of type `dtype`.
/// Where the result is small enough to track, `element(Span<Dim> operands)` gives each element from the operand
/// elements at its place, any of which may be unknown. Booleans are 0 and 1.
template <class Element>
Type broadcast_type(Inference& in, std::size_t count, DType dtype, Element element) {
  Dims dims;
  for (std::size_t i = 0; i < count; ++i) {
    if (!in[i].has_rank()) return in.types().tensor(dtype);
    dims = broadcast_shapes(in, dims, in[i].dims());
  }
  const auto shape = literals(dims);
  if (!shape || !is_trackable(dtype, product(dims)) || !in.problem().empty()) return in.types().tensor(dtype, dims);
  Dims elements;
  Dims operands(count);
  for (std::int64_t place = 0; place < product(dims).offset(); ++place) {
    for (std::size_t i = 0; i < count; ++i) {
      if (in[i].elements() == nullptr) continue;
      std::int64_t index = 0;
      std::int64_t stride = 1;
      std::int64_t rest = place;
      for (std::size_t back = 1; back <= in[i].rank(); ++back) {
        const std::int64_t size = in[i][in[i].rank() - back].offset();
        index += rest % size * stride;
        stride *= size;
        rest /= (*shape)[shape->size() - back];
      }
      operands[i] = (*in[i].elements())[to_index(index)];
    }
    elements.push_back(unless_wrapped(element(Span<Dim>(operands)), dtype));
  }
  return in.types().tensor(dtype, dims, elements);
}

/// The type of an elementwise call whose first `count` operands broadcast together, with no elements tracked.
inline Type broadcast_type(Inference& in, std::size_t count, DType dtype) {
  return broadcast_type(in, count, dtype, [](Span<Dim>) { return Dim(); });
}

}  // namespace pleat::onnx
