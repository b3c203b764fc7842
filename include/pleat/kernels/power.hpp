// Powers, whose base and exponent may differ in type.
#pragma once

#include "pleat/kernels/transcendental.hpp"

namespace pleat::kernels {
namespace detail {

inline constexpr auto raise = []<std::floating_point T>(T x, T y) { return y == 2 ? x * x : std::pow(x, y); };

// The loop for floats. In double, `exp2(y * log2(x))` has digits to spare.
template <class T>
void raise_floats(void* out, const void* const* in, std::int64_t count, const void* /*state*/) {
  const T* const x = static_cast<const T*>(in[0]);
  const T* const y = static_cast<const T*>(in[1]);
  T* const power = static_cast<T*>(out);
  // All exponents are 2 if the first is and each equals the next.
  if (y[0] == 2 && std::memcmp(y, y + 1, to_index(count - 1) * sizeof(T)) == 0) {
    return simd::transform(
        power, count, [](auto base) { return base * base; }, x);
  }
  // Two short loops overlap more of their steps than one long one.
  std::array<double, chunk_size> logarithms;
  const auto logarithm = [](T base) __attribute__((always_inline)) { return series_log2(base); };
  transform_blocks(logarithms.data(), count, logarithm, x);
  // Zero marks what is left to `raise`.
  const auto estimate = [](T base, T exponent, double log) __attribute__((always_inline)) {
    const auto bits = std::bit_cast<std::int32_t>(series_exp2(exponent, log));
    return std::bit_cast<T>(pick(is_positive_normal(base), pick(exponent == 2, 0, bits), 0));
  };
  transform_blocks(power, count, estimate, x, y, logarithms.data());
  const auto is_doubtful = [=](std::int64_t i) { return power[i] == 0; };
  redo_doubtful(count, is_doubtful, [=](std::int64_t i) { power[i] = raise(x[i], y[i]); });
}

}  // namespace detail

/// `base` to the power `exponent`, in the type of `base`. Runtimes compute integer powers in double, so this declines
/// those that are fractions, or too large to be exact there or to fit.
template <class Delay = void>
Result<Tensor> power(const Tensor& base, const Tensor& exponent) {
  const DType dtype = base.dtype();
  if (carrier_of(dtype) == DType::f32 && carrier_of(exponent.dtype()) == DType::f32) {
    return map_elements<Delay>({detail::raise_floats<float>, nullptr, {DType::f32, DType::f32}, DType::f32},
                               {base, exponent}, dtype);
  }
  Tensor powers = map<double, double>({base, exponent}, is_floating(dtype) ? dtype : DType::f64, detail::raise);
  if (is_floating(dtype)) return powers;
  Tensor whole = cast<Delay>(powers, dtype);
  const auto is_inexact = [](double exact, double kept, double y) {
    return exact != kept || std::abs(exact) >= 0x1p53 || std::abs(y) >= 0x1p53;
  };
  if (any_true(map<double, double, double>({powers, whole, exponent}, DType::boolean, is_inexact))) {
    return decline("an integer power is a fraction or too large");
  }
  return whole;
}

}  // namespace pleat::kernels
