// Operators on truth values and on the bits of integers.
#pragma once

#include "pleat/kernels/arithmetic.hpp"
#include "pleat/ops/math/elementwise.hpp"

namespace pleat::onnx {

/// True where both are.
struct And : Arithmetic<And, kernels::Bitwise<std::bit_and<>>, is_boolean> {
  static constexpr Signature signature = commutative("And", 1);
  static Dim track(Span<Dim> x) { return x[0] == 0 || x[1] == 0 ? Dim(0) : minimum(x[0], x[1]); }
};

/// True where either is.
struct Or : Arithmetic<Or, kernels::Bitwise<std::bit_or<>>, is_boolean> {
  static constexpr Signature signature = commutative("Or", 1);
  static Dim track(Span<Dim> x) { return x[0] == 1 || x[1] == 1 ? Dim(1) : maximum(x[0], x[1]); }
};

/// True where just one is.
struct Xor : Arithmetic<Xor, kernels::Bitwise<std::bit_xor<>>, is_boolean> {
  static constexpr Signature signature = commutative("Xor", 1);
  static Dim track(Span<Dim> x) { return floor_mod(x[0] + x[1], 2); }
};

/// True where the operand is false.
struct Not : Arithmetic<Not, kernels::Bitwise<std::logical_not<>>, is_boolean> {
  // It has never changed, so it also serves the opsets before the oldest.
  static constexpr Signature signature{.name = "Not", .versions = {1, newest_opset}, .elementwise = true};
  static Dim track(Span<Dim> x) { return 1 - x[0]; }
};

/// `a & b`.
struct BitwiseAnd : Arithmetic<BitwiseAnd, kernels::Bitwise<std::bit_and<>>, is_wide_integer> {
  static constexpr Signature signature = commutative("BitwiseAnd", 18);
};

/// `a | b`.
struct BitwiseOr : Arithmetic<BitwiseOr, kernels::Bitwise<std::bit_or<>>, is_wide_integer> {
  static constexpr Signature signature = commutative("BitwiseOr", 18);
};

/// `a ^ b`.
struct BitwiseXor : Arithmetic<BitwiseXor, kernels::Bitwise<std::bit_xor<>>, is_wide_integer> {
  static constexpr Signature signature = commutative("BitwiseXor", 18);
};

/// `~x`.
struct BitwiseNot : Arithmetic<BitwiseNot, kernels::Bitwise<std::bit_not<>>, is_wide_integer> {
  static constexpr Signature signature = unary("BitwiseNot", 18);
};

/// Moves the bits of unsigned integers to the `LEFT` or `RIGHT`.
struct BitShift {
  static constexpr Signature signature = binary("BitShift", 11);
  std::string direction{};
  static constexpr auto fields(auto list) { return list(field("direction", &BitShift::direction)); }

  Type infer(Inference& in) const {
    if (direction != "LEFT" && direction != "RIGHT") return in.invalid("direction is neither LEFT nor RIGHT");
    const auto is_unsigned = [](DType dtype) { return is_wide_integer(dtype) && range_of(dtype).low == 0; };
    return broadcast_type(in, 2, operand_dtype(in, is_unsigned));
  }

  template <class = void>
  Evaluated evaluate(const Evaluation& in) const {
    const auto is_too_far = [bits = info(in.dtype()).bits](std::integral auto places) {
      return std::cmp_greater_equal(places, bits);
    };
    if (kernels::holds_anywhere<1>(is_too_far, {in[1]})) return decline("a shift by the whole width is undefined");
    return kernels::apply<2>(kernels::Shift{direction == "LEFT"}, in.operands(), in.dtype());
  }
};

}  // namespace pleat::onnx
