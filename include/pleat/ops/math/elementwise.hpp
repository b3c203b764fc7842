// What the elementwise operators share: signatures, checks of element types, and bases that infer and evaluate.
#pragma once

#include "pleat/kernels/apply.hpp"
#include "pleat/ops/operand_checks.hpp"
#include "pleat/ops/tracked_arithmetic.hpp"

namespace pleat::onnx {

/// The signature of an elementwise operator of one operand that exists from opset `first` on.
constexpr Signature unary(std::string_view name, int first) {
  return {.name = name, .versions = since(first), .elementwise = true};
}

/// The signature of an elementwise operator of two operands.
constexpr Signature binary(std::string_view name, int first) {
  return {.name = name, .versions = since(first), .inputs = {2}, .elementwise = true};
}

/// The signature of an elementwise operator of two operands that may be swapped.
constexpr Signature commutative(std::string_view name, int first) {
  return {.name = name, .versions = since(first), .inputs = {2}, .commutative = true, .elementwise = true};
}

/// Gives one tracked element from those of the operands. As a pointer, it spares each operator a copy of the loop.
using Tracker = Dim (*)(Span<Dim>);

/// The base of an operator that applies `Function` to one floating-point operand.
template <class Function>
struct FloatFunction {
  Type infer(Inference& in) const { return in.types().like(in[0], operand_dtype(in, is_wide_float)); }
  Evaluated evaluate(const Evaluation& in) const { return kernels::apply<1>(Function{}, in.operands(), in.dtype()); }
};

/// The base of an `Op` that applies `Function` to operands of one `Accepted` type. `Op` may bring its own `track`.
template <class Op, class Function, bool (*Accepted)(DType) = is_number>
struct Arithmetic {
  /// The `Tracker`.
  static Dim track(Span<Dim> /*operands*/) { return {}; }

  Type infer(Inference& in) const { return broadcast_type(in, in.size(), operand_dtype(in, Accepted), &Op::track); }
  Evaluated evaluate(const Evaluation& in) const {
    return kernels::apply<Op::signature.inputs.least>(Function{}, in.operands(), in.dtype());
  }
};

}  // namespace pleat::onnx
