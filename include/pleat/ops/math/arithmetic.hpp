// Sums, products, quotients, powers and signs.
#pragma once

#include "pleat/kernels/arithmetic.hpp"
#include "pleat/kernels/power.hpp"
#include "pleat/ops/math/elementwise.hpp"
#include "pleat/ops/shape/identity.hpp"

namespace pleat::onnx {
namespace detail {

// 1 if `x` is never negative, -1 if it is never positive, else unknown.
inline Dim proved_sign(Dim x) {
  if (provably_nonnegative(x)) return 1;
  return provably_nonnegative(-x) ? Dim(-1) : Dim();
}

inline Dim truncated_div(Dim a, Dim b) {
  if (b == 1 || b == -1) return a * b;
  const Dim sign_a = proved_sign(a);
  const Dim sign_b = proved_sign(b);
  return floor_div(a * sign_a, b * sign_b) * sign_a * sign_b;
}

template <class = void>
bool division_traps(const Evaluation& in) {
  return is_integer(in.dtype()) &&
         kernels::holds_anywhere<2>(kernels::DivisionTraps{range_of(in.dtype()).low}, in.operands());
}

}  // namespace detail

/// `a + b`.
struct Add : Arithmetic<Add, kernels::Add> {
  static constexpr Signature signature = commutative("Add", 1);
  static Dim track(Span<Dim> x) { return x[0] + x[1]; }
};

/// `a - b`.
struct Sub : Arithmetic<Sub, kernels::Subtract> {
  static constexpr Signature signature = binary("Sub", 1);
  static Dim track(Span<Dim> x) { return x[0] - x[1]; }
};

/// `a * b`.
struct Mul : Arithmetic<Mul, kernels::Multiply> {
  static constexpr Signature signature = commutative("Mul", 1);
  static Dim track(Span<Dim> x) { return x[0] * x[1]; }
};

/// `a / b`. Integers round toward zero.
struct Div : Arithmetic<Div, kernels::Divide> {
  static constexpr Signature signature = binary("Div", 1);
  static Dim track(Span<Dim> x) { return detail::truncated_div(x[0], x[1]); }

  template <class Delay = void>
  Evaluated evaluate(const Evaluation& in) const {
    if (detail::division_traps<Delay>(in)) return decline("an integer division is by zero or overflows");
    return Arithmetic::evaluate(in);
  }
};

/// The remainder of a division, with the sign of the divisor; with `fmod`, of the dividend.
struct Mod {
  static constexpr Signature signature = binary("Mod", 10);
  std::int64_t fmod = 0;
  static constexpr auto fields(auto list) { return list(field("fmod", &Mod::fmod)); }

  Type infer(Inference& in) const {
    if (fmod != 0 && fmod != 1) return in.invalid("fmod is neither 0 nor 1");
    const DType dtype = operand_dtype(in, fmod == 1 ? is_number : is_wide_integer);
    return broadcast_type(in, 2, dtype, [&](Span<Dim> x) -> Dim {
      if (x[1] == 0 || (x[0] == range_of(dtype).low && x[1] == -1)) return {};
      if (fmod == 0) return floor_mod(x[0], x[1]);
      if (!fits_double(x[0].offset()) || !fits_double(x[1].offset())) return {};
      const Dim sign = detail::proved_sign(x[0]);
      return floor_mod(x[0] * sign, x[1] * detail::proved_sign(x[1])) * sign;
    });
  }

  template <class Delay = void>
  Evaluated evaluate(const Evaluation& in) const {
    if (detail::division_traps<Delay>(in)) return decline("an integer division is by zero or overflows");
    if (fmod == 0) return kernels::apply<2>(kernels::Modulo{}, in.operands(), in.dtype());
    const auto is_large = []<std::integral T>(T a, T b) { return !fits_double(a) || !fits_double(b); };
    if (is_integer(in.dtype()) && kernels::holds_anywhere<2>(is_large, in.operands())) {
      return decline("runtimes disagree on fmod of integers beyond 2^53");
    }
    return kernels::apply<2>(kernels::Remainder{}, in.operands(), in.dtype());
  }

 private:
  // onnxruntime computes fmod of integers in double.
  static bool fits_double(std::integral auto x) { return std::abs(static_cast<double>(x)) < 0x1p53; }
};

/// `a` to the power `b`, in the type of `a`.
struct Pow {
  static constexpr Signature signature = binary("Pow", 1);

  Type infer(Inference& in) const {
    operand_dtype(in, is_number, 1);
    return broadcast_type(in, 2, operand_dtype(in, is_number, 0, 1));
  }

  template <class Delay = void>
  Evaluated evaluate(const Evaluation& in) const {
    const Result<Tensor> powers = kernels::power<Delay>(in[0], in[1]);
    return powers ? Evaluated(*powers) : powers.failure();
  }
};

/// `-x`.
struct Neg : Arithmetic<Neg, kernels::Negate> {
  static constexpr Signature signature = unary("Neg", 1);
  static Dim track(Span<Dim> x) { return -x[0]; }
};

/// The magnitude.
struct Abs : Arithmetic<Abs, kernels::Absolute> {
  static constexpr Signature signature = unary("Abs", 1);
  static Dim track(Span<Dim> x) { return x[0] * detail::proved_sign(x[0]); }

  static NodeId simplify(Site& site) {
    const Dims* elements = site.type(site.operand(0)).elements();
    const bool unchanged = elements != nullptr && std::ranges::all_of(*elements, provably_nonnegative);
    return unchanged ? same_as(site, site.operand(0)) : NodeId();
  }
};

/// -1, 0 or 1.
struct Sign : Arithmetic<Sign, kernels::Sign> {
  static constexpr Signature signature = unary("Sign", 9);
};

}  // namespace pleat::onnx
