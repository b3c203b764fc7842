// Functions of one floating-point operand: roots, rounding, exponentials and trigonometry.
#pragma once

#include "pleat/kernels/arithmetic.hpp"
#include "pleat/kernels/transcendental.hpp"
#include "pleat/ops/math/elementwise.hpp"

namespace pleat::onnx {

/// The square root.
struct Sqrt : FloatFunction<kernels::SquareRoot> {
  static constexpr Signature signature = unary("Sqrt", 1);
};

/// `1 / x`.
struct Reciprocal : FloatFunction<kernels::Reciprocal> {
  static constexpr Signature signature = unary("Reciprocal", 1);
};

/// Rounds down.
struct Floor : FloatFunction<kernels::Floor> {
  static constexpr Signature signature = unary("Floor", 1);
};

/// Rounds up.
struct Ceil : FloatFunction<kernels::Ceil> {
  static constexpr Signature signature = unary("Ceil", 1);
};

/// Rounds to the nearest whole number, or the even one of two.
struct Round : FloatFunction<kernels::Round> {
  static constexpr Signature signature = unary("Round", 11);
};

/// The exponential function.
struct Exp : FloatFunction<kernels::Exp> {
  static constexpr Signature signature = unary("Exp", 1);
};

/// The natural logarithm.
struct Log : FloatFunction<kernels::Log> {
  static constexpr Signature signature = unary("Log", 1);
};

/// The error function.
struct Erf : FloatFunction<kernels::Erf> {
  static constexpr Signature signature = unary("Erf", 9);
};

/// The sine.
struct Sin : FloatFunction<kernels::Sin> {
  static constexpr Signature signature = unary("Sin", 7);
};

/// The cosine.
struct Cos : FloatFunction<kernels::Cos> {
  static constexpr Signature signature = unary("Cos", 7);
};

/// The hyperbolic tangent.
struct Tanh : FloatFunction<kernels::Tanh> {
  static constexpr Signature signature = unary("Tanh", 1);
};

/// The tangent.
struct Tan : FloatFunction<kernels::Tan> {
  static constexpr Signature signature = unary("Tan", 7);
};

/// The inverse sine.
struct Asin : FloatFunction<kernels::Asin> {
  static constexpr Signature signature = unary("Asin", 7);
};

/// The inverse cosine.
struct Acos : FloatFunction<kernels::Acos> {
  static constexpr Signature signature = unary("Acos", 7);
};

/// The inverse tangent.
struct Atan : FloatFunction<kernels::Atan> {
  static constexpr Signature signature = unary("Atan", 7);
};

/// The hyperbolic sine.
struct Sinh : FloatFunction<kernels::Sinh> {
  static constexpr Signature signature = unary("Sinh", 9);
};

/// The hyperbolic cosine.
struct Cosh : FloatFunction<kernels::Cosh> {
  static constexpr Signature signature = unary("Cosh", 9);
};

/// The inverse hyperbolic sine.
struct Asinh : FloatFunction<kernels::Asinh> {
  static constexpr Signature signature = unary("Asinh", 9);
};

/// The inverse hyperbolic cosine.
struct Acosh : FloatFunction<kernels::Acosh> {
  static constexpr Signature signature = unary("Acosh", 9);
};

/// The inverse hyperbolic tangent.
struct Atanh : FloatFunction<kernels::Atanh> {
  static constexpr Signature signature = unary("Atanh", 9);
};

}  // namespace pleat::onnx
