// Logarithms and powers of floats from their series, without branches, so that loops vectorize.
#pragma once

#include <bit>
#include <cmath>
#include <cstdint>
#include <numbers>

namespace pleat::kernels {

/// `a + b * c`, in one instruction where the processor has one.
template <class T>
T plus_product(T a, T b, T c) {
#if defined(__FMA__) || defined(__ARM_FEATURE_FMA)
  return std::fma(b, c, a);
#else
  return a + b * c;
#endif
}

/// The polynomial in `x` with these coefficients, lowest first.
template <class T, class... Rest>
[[gnu::always_inline]] inline T polynomial(T x, double first, Rest... rest) {
  if constexpr (sizeof...(Rest) == 0) {
    return static_cast<T>(first);
  } else {
    return plus_product(static_cast<T>(first), x, polynomial(x, rest...));
  }
}

/// True if `low <= x <= high`, for positive bounds. One comparison of bits vectorizes where two of floats do not.
constexpr bool lies_within(float x, float low, float high) {
  const auto first = std::bit_cast<std::uint32_t>(low);
  return std::bit_cast<std::uint32_t>(x) - first <= std::bit_cast<std::uint32_t>(high) - first;
}

/// True for the floats whose logarithm `series_log` knows.
constexpr bool is_positive_normal(float x) { return lies_within(x, 0x1p-126F, 0x1p127F); }

/// The natural logarithm of a positive normal float: to the last places as a float, and to 39 bits as a double.
template <class T>
[[gnu::always_inline]] inline T series_log(float x) {
  // x = 2^exponent * (1 + f), where 1 + f is within a factor of sqrt(2) of 1.
  const auto bits = std::bit_cast<std::uint32_t>(x);
  const auto exponent = static_cast<std::int32_t>(bits - std::bit_cast<std::uint32_t>(0.70710678F)) >> 23;
  const T f = std::bit_cast<float>(bits - (static_cast<std::uint32_t>(exponent) << 23)) - 1;
  // log(1 + f) = 2 s + 2 s^3 / 3 + 2 s^5 / 5 + ..., and 2 s = f - s f, whose first part is exact.
  const T s = f / (2 + f);
  const T z = s * s;
  const T rest = sizeof(T) == sizeof(float) ? polynomial(z, 2.0 / 3, 2.0 / 5, 2.0 / 7, 2.0 / 9)
                                            : polynomial(z, 2.0 / 3, 2.0 / 5, 2.0 / 7, 2.0 / 9, 2.0 / 11, 2.0 / 13);
  const T of_mantissa = plus_product(f, s, plus_product(-f, z, rest));
  return plus_product(of_mantissa, static_cast<T>(exponent), std::numbers::ln2_v<T>);
}

/// The exponential of a float of magnitude 87 or less, to the last place but one.
[[gnu::always_inline]] inline float series_exp(float x) {
  // Adding this rounds to a whole number, and leaves it in the low bits.
  constexpr float anchor = 0x1.8p23F;
  const float anchored = plus_product(anchor, x, std::numbers::log2e_v<float>);
  // Products with the first 15 bits of log(2) are exact.
  constexpr float head = 0x1.62e4p-1F;
  constexpr auto tail = static_cast<float>(std::numbers::ln2 - head);
  const float r = plus_product(plus_product(x, anchor - anchored, head), anchor - anchored, tail);
  // These are fitted for the least relative error, 3e-9, where r is within log(2) / 2 of 0.
  const float power = polynomial(r, 1.0, 1.0, 0.49999994, 0.166665196, 0.0416683927, 0.00836878084, 0.00138144672);
  return std::bit_cast<float>(std::bit_cast<std::uint32_t>(power) + (std::bit_cast<std::uint32_t>(anchored) << 23));
}

/// The exponential of `x` to 36 bits, or 0 unless that is well within the range of normal floats.
[[gnu::always_inline]] inline float series_exp(double x) {
  // Adding this rounds to a whole number, and leaves it in the low bits.
  constexpr double anchor = 0x1.8p52;
  const double anchored = plus_product(anchor, x, std::numbers::log2e);
  const double r = plus_product(x, anchor - anchored, std::numbers::ln2);
  // The even and odd terms need not wait for each other.
  const double even = polynomial(r * r, 1.0, 1.0 / 2, 1.0 / 24, 1.0 / 720, 1.0 / 40320);
  const double odd = polynomial(r * r, 1.0, 1.0 / 6, 1.0 / 120, 1.0 / 5040, 1.0 / 362880);
  const double power = plus_product(even, r, odd);
  const std::uint64_t bits = std::bit_cast<std::uint64_t>(power) + (std::bit_cast<std::uint64_t>(anchored) << 52);
  return static_cast<float>(std::bit_cast<double>(bits & -static_cast<std::uint64_t>(x * x <= 87 * 87)));
}

}  // namespace pleat::kernels
