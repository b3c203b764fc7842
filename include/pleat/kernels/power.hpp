// Powers, whose base and exponent may differ in type.
#pragma once

#include "pleat/kernels/apply.hpp"

namespace pleat::kernels {

/// `base` to the power `exponent`, in the type of `base`. Runtimes compute integer powers in double, so this declines
/// those that are fractions, or too large to be exact there or to fit.
template <class Delay = void>
Result<Tensor> power(const Tensor& base, const Tensor& exponent) {
  const auto raise = []<std::floating_point T>(T x, T y) { return y == 2 ? x * x : std::pow(x, y); };
  const DType dtype = base.dtype();
  if (carrier_of(dtype) == DType::f32 && carrier_of(exponent.dtype()) == DType::f32) {
    return map<float, float>({base, exponent}, dtype, raise);
  }
  const Tensor powers = map<double, double>({base, exponent}, is_floating(dtype) ? dtype : DType::f64, raise);
  if (is_floating(dtype)) return powers;
  const Tensor whole = cast<Delay>(powers, dtype);
  const auto is_inexact = [](double exact, double kept, double y) {
    return exact != kept || std::abs(exact) >= 0x1p53 || std::abs(y) >= 0x1p53;
  };
  if (any_true(map<double, double, double>({powers, whole, exponent}, DType::boolean, is_inexact))) {
    return decline("an integer power is a fraction or too large");
  }
  return whole;
}

}  // namespace pleat::kernels
