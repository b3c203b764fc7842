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

/// A positive normal float as `2^exponent * (1 + fraction)`, where the last factor is between sqrt(1/2) and sqrt(2).
struct SplitFloat {
  std::int32_t exponent;
  float fraction;

  /// Splits `x`.
  [[gnu::always_inline]] explicit SplitFloat(float x)
      : exponent(
            static_cast<std::int32_t>(std::bit_cast<std::uint32_t>(x) - std::bit_cast<std::uint32_t>(0.70710678F)) >>
            23),
        fraction(std::bit_cast<float>(std::bit_cast<std::uint32_t>(x) - (static_cast<std::uint32_t>(exponent) << 23)) -
                 1) {}
};

/// The natural logarithm of a positive normal float, to the last place but one.
[[gnu::always_inline]] inline float series_log(float x) {
  const SplitFloat split(x);
  // log(1 + f) = 2 s + 2 s^3 / 3 + 2 s^5 / 5 + ..., and 2 s = f - s f, whose first part is exact.
  const float f = split.fraction;
  const float s = f / (2 + f);
  const float rest = polynomial(s * s, 2.0 / 3, 2.0 / 5, 2.0 / 7, 2.0 / 9);
  const float of_mantissa = plus_product(f, s, plus_product(-f, s * s, rest));
  return plus_product(of_mantissa, static_cast<float>(split.exponent), std::numbers::ln2_v<float>);
}

// NOLINTBEGIN(modernize-use-std-numbers): fitted coefficients only lie near famous numbers

/// The binary logarithm of a positive normal float, to 45 bits.
[[gnu::always_inline]] inline double series_log2(float x) {
  const SplitFloat split(x);
  const double f = split.fraction;
  const double s = f / (2 + f);
  // The series of `series_log`, fitted for the least relative error.
  const double factor = polynomial(s * s, 2.88539008177785, 0.9617966941136439, 0.5770779422636388, 0.412209263755917,
                                   0.3199051900527846, 0.28290790758101303);
  return plus_product<double>(split.exponent, s, factor);
}

/// The exponential of a float of magnitude 87 or less, to the last place but one.
[[gnu::always_inline]] inline float series_exp(float x) {
  // Adding this rounds to a whole number, and leaves it in the low bits.
  constexpr float anchor = 0x1.8p23F;
  const auto anchored = plus_product(anchor, x, std::numbers::log2e_v<float>);
  // Products with the first 15 bits of log(2) are exact.
  constexpr float head = 0x1.62e4p-1F;
  constexpr auto tail = static_cast<float>(std::numbers::ln2 - head);
  const float r = plus_product(plus_product(x, anchor - anchored, head), anchor - anchored, tail);
  // These are fitted for the least relative error, 3e-9, where r is within log(2) / 2 of 0.
  const float power = polynomial(r, 1.0, 1.0, 0.49999994, 0.166665196, 0.0416683927, 0.00836878084, 0.00138144672);
  return std::bit_cast<float>(std::bit_cast<std::uint32_t>(power) + (std::bit_cast<std::uint32_t>(anchored) << 23));
}

/// Two to the power `a * b`, rounded from 40 bits; or 0 unless that is well within the range of normal floats.
[[gnu::always_inline]] inline float series_exp2(double a, double b) {
  constexpr double anchor = 0x1.8p52;
  const double anchored = plus_product(anchor, a, b);
  const double r = plus_product(anchor - anchored, a, b);
  // These are fitted for the least relative error. The even and odd terms need not wait for each other.
  const double even =
      polynomial(r * r, 1.0, 0.24022650698110687, 0.009618128616091196, 0.0001540382548772491, 1.3178927729787596e-06);
  const double odd =
      polynomial(r * r, 0.6931471805482121, 0.05550410935266322, 0.0013333454860408986, 1.530915621583623e-05);
  const double power = plus_product(even, r, odd);
  const std::uint64_t bits = std::bit_cast<std::uint64_t>(power) + (std::bit_cast<std::uint64_t>(anchored) << 52);
  return static_cast<float>(
      std::bit_cast<double>(bits & -static_cast<std::uint64_t>(std::abs(anchor - anchored) <= 125)));
}

// NOLINTEND(modernize-use-std-numbers)

}  // namespace pleat::kernels
