// Logarithms and powers of floats from their series, without branches, so that loops vectorize.
#pragma once

#include <bit>
#include <cstdint>
#include <numbers>

namespace pleat::kernels {

/// True if `low <= x <= high`, for positive bounds. One comparison of bits vectorizes where two of floats do not.
constexpr bool lies_within(float x, float low, float high) {
  const auto first = std::bit_cast<std::uint32_t>(low);
  return std::bit_cast<std::uint32_t>(x) - first <= std::bit_cast<std::uint32_t>(high) - first;
}

/// True for the floats whose logarithm `series_log` knows.
constexpr bool is_positive_normal(float x) { return lies_within(x, 0x1p-126F, 0x1p127F); }

/// The natural logarithm of a positive normal float: to the last places as a float, and to 39 bits as a double.
template <class T>
[[gnu::always_inline]] constexpr T series_log(float x) {
  // x = 2^exponent * (1 + f), where 1 + f is within a factor of sqrt(2) of 1.
  const auto bits = std::bit_cast<std::uint32_t>(x);
  const auto exponent = static_cast<std::int32_t>(bits - std::bit_cast<std::uint32_t>(0.70710678F)) >> 23;
  const T f = std::bit_cast<float>(bits - (static_cast<std::uint32_t>(exponent) << 23)) - 1;
  // log(1 + f) = 2 s + 2 s^3 / 3 + 2 s^5 / 5 + ..., and 2 s = f - s f, whose first part is exact.
  const T s = f / (2 + f);
  const T z = s * s;
  // Terms are added in pairs, which need not wait for each other.
  const T z2 = z * z;
  T high = T{2} / 7 + z * (T{2} / 9);
  if constexpr (sizeof(T) > sizeof(float)) high += z2 * (T{2} / 11 + z * (T{2} / 13));
  const T rest = z * (T{2} / 3 + z * (T{2} / 5) + z2 * high);
  return static_cast<T>(exponent) * std::numbers::ln2_v<T> + (f - s * (f - rest));
}

/// The exponential of `x` to 36 bits, or 0 unless that is well within the range of normal floats.
[[gnu::always_inline]] constexpr float series_exp(double x) {
  // Adding this rounds to a whole number, and leaves it in the low bits.
  constexpr double anchor = 0x1.8p52;
  const double anchored = x * std::numbers::log2e + anchor;
  const double r = x - (anchored - anchor) * std::numbers::ln2;
  const double r2 = r * r;
  const double r4 = r2 * r2;
  const double low = 1 + r + r2 * (1.0 / 2 + r * (1.0 / 6));
  const double middle = 1.0 / 24 + r * (1.0 / 120) + r2 * (1.0 / 720 + r * (1.0 / 5040));
  const double power = low + r4 * (middle + r4 * (1.0 / 40320 + r * (1.0 / 362880)));
  const std::uint64_t bits = std::bit_cast<std::uint64_t>(power) + (std::bit_cast<std::uint64_t>(anchored) << 52);
  return static_cast<float>(std::bit_cast<double>(bits & -static_cast<std::uint64_t>(x * x <= 87 * 87)));
}

}  // namespace pleat::kernels
