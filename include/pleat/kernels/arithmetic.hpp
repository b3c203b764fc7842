// Exact and correctly rounded arithmetic on carriers, as function objects for `apply`. Integers wrap around.
#pragma once

#include "pleat/kernels/apply.hpp"

namespace pleat::kernels {
namespace detail {

template <class T>
using Wrapping = std::conditional_t<std::is_integral_v<T>, std::uint64_t, T>;

// The base of a `Function` of floats that has one AVX instruction, `vectorized(x)`. The compiler keeps to the scalar
// one, for the sake of `errno` and of traps.
template <class Function>
struct OnAvx {
#ifdef __AVX2__
  static ElementLoop float_loop() { return {run, nullptr, {DType::f32}, DType::f32}; }

  static void run(void* out, const void* const* in, std::int64_t count, const void* /*state*/) {
    const auto* const x = static_cast<const float*>(in[0]);
    for (std::int64_t i = 0; i < count; i += 8) {
      simd::store(static_cast<float*>(out) + i, Function::vectorized(simd::load<__m256>(x + i)));
    }
  }
#endif
};

}  // namespace detail

/// A standard function object such as `std::plus<>`, computed without signed overflow.
template <class Operation>
struct Wrapped {
  /// The low bits of a result depend only on those of the operands.
  static constexpr bool is_modular = true;

  template <class T, class... More>
  T operator()(T first, More... more) const {
    return static_cast<T>(
        Operation{}(static_cast<detail::Wrapping<T>>(first), static_cast<detail::Wrapping<T>>(more)...));
  }
};

/// `a + b`.
using Add = Wrapped<std::plus<>>;
/// `a - b`.
using Subtract = Wrapped<std::minus<>>;
/// `a * b`.
using Multiply = Wrapped<std::multiplies<>>;
/// `-x`.
using Negate = Wrapped<std::negate<>>;

/// True for the integer divisions on which a processor may trap: by zero, and of the type's least value by -1.
struct DivisionTraps {
  std::int64_t least;

  template <std::integral T>
  bool operator()(T a, T b) const {
    return b == 0 || (std::cmp_equal(a, least) && std::cmp_equal(b, -1));
  }
};

/// `a / b`. Integers round toward zero, and give 0 where the division would trap.
struct Divide {
  template <class T>
  T operator()(T a, T b) const {
    if constexpr (std::is_integral_v<T>) {
      if (DivisionTraps{INT64_MIN}(a, b)) return 0;
    }
    return a / b;
  }
};

/// The remainder of a division that rounds toward zero. It has the sign of `a`.
struct Remainder {
  template <class T>
  T operator()(T a, T b) const {
    if constexpr (std::is_integral_v<T>) {
      return a - Divide{}(a, b) * b;
    } else {
      return std::fmod(a, b);
    }
  }
};

/// The remainder of an integer division that rounds down. It has the sign of `b`.
struct Modulo {
  template <std::integral T>
  T operator()(T a, T b) const {
    const T rest = Remainder{}(a, b);
    return rest != 0 && (rest > 0) != (b > 0) ? Add{}(rest, b) : rest;
  }
};

/// The magnitude.
struct Absolute {
  template <class T>
  T operator()(T x) const {
    if constexpr (std::is_integral_v<T>) {
      return x > 0 ? x : Negate{}(x);
    } else {
      return std::abs(x);
    }
  }
};

/// -1, +0 or 1; NaN stays.
struct Sign {
  template <class T>
  T operator()(T x) const {
    return x == 0 ? 0 : x > 0 ? 1 : x <= 0 ? static_cast<T>(-1) : x;
  }
};

/// The first of two values in the order `Precedes`, or NaN if either is.
template <class Precedes>
struct Extreme {
  template <class T>
  T operator()(T a, T b) const {
    return Precedes{}(a, b) || std::isnan(a) ? a : b;
  }
};

/// The lesser value.
using Minimum = Extreme<std::less<>>;
/// The greater value.
using Maximum = Extreme<std::greater<>>;

/// `x` raised to `low` and then lowered to `high`. A NaN stays, and a NaN bound has no effect.
struct Clamp {
  template <class T>
  T operator()(T x, T low, T high) const {
    const T raised = x < low ? low : x;
    return high < raised ? high : raised;
  }
};

/// `1 / x`.
struct Reciprocal {
  auto operator()(std::floating_point auto x) const { return 1 / x; }
};

/// The square root. Eigen's is not correctly rounded.
struct SquareRoot : detail::OnAvx<SquareRoot> {
  auto operator()(std::floating_point auto x) const { return std::sqrt(x); }
#ifdef __AVX2__
  static __m256 vectorized(__m256 x) { return _mm256_sqrt_ps(x); }
#endif
};

/// The nearest whole number below.
struct Floor : detail::OnAvx<Floor> {
  auto operator()(std::floating_point auto x) const { return std::floor(x); }
#ifdef __AVX2__
  static __m256 vectorized(__m256 x) { return _mm256_floor_ps(x); }
#endif
};

/// The nearest whole number above.
struct Ceil : detail::OnAvx<Ceil> {
  auto operator()(std::floating_point auto x) const { return std::ceil(x); }
#ifdef __AVX2__
  static __m256 vectorized(__m256 x) { return _mm256_ceil_ps(x); }
#endif
};

/// The nearest whole number, or the even one of two.
struct Round {
  auto operator()(std::floating_point auto x) const { return std::rint(x); }
};

/// A standard function object such as `std::bit_and<>`, for integers only.
template <class Operation>
struct Bitwise {
  auto operator()(std::integral auto... operands) const { return Operation{}(operands...); }
};

/// Moves the bits of a non-negative integer by less than 64 places.
struct Shift {
  bool left;

  template <std::integral T>
  T operator()(T x, T places) const {
    return left ? x << (places & 63) : x >> (places & 63);
  }
};

}  // namespace pleat::kernels
