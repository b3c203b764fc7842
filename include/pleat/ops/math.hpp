// The elementwise operators.
#pragma once

#include "pleat/support/warnings.hpp"

PLEAT_BEGIN_HEADER

#include "pleat/ops/math/activation.hpp"
#include "pleat/ops/math/arithmetic.hpp"
#include "pleat/ops/math/comparison.hpp"
#include "pleat/ops/math/functions.hpp"
#include "pleat/ops/math/logic.hpp"
#include "pleat/ops/math/variadic.hpp"

namespace pleat::onnx {

/// Arithmetic, mathematical functions, comparisons, logic and activations.
inline constexpr OperatorSet<Add, Sub, Mul, Div, Mod, Pow, Neg, Abs, Sign, Sqrt, Reciprocal, Floor, Ceil, Round, Exp,
                             Log, Erf, Sin, Cos, Tan, Asin, Acos, Atan, Sinh, Cosh, Tanh, Asinh, Acosh, Atanh, Min, Max,
                             Sum, Mean, Clip, Equal, Less, LessOrEqual, Greater, GreaterOrEqual, IsNaN, IsInf, Where,
                             And, Or, Xor, Not, BitwiseAnd, BitwiseOr, BitwiseXor, BitwiseNot, BitShift, Relu, PRelu,
                             LeakyRelu, ThresholdedRelu, Elu, Selu, Celu, Sigmoid, HardSigmoid, HardSwish, Swish,
                             Softplus, Softsign, Mish, Shrink, Gelu>
    math_operators{};

}  // namespace pleat::onnx

PLEAT_END_HEADER
