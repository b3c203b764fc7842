// Activation functions, as function objects for `apply`.
#pragma once

#include <numbers>

#include "pleat/kernels/arithmetic.hpp"
#include "pleat/kernels/transcendental.hpp"

namespace pleat::kernels {

/// Zero for negative values. NaN and -0 stay.
struct Relu {
  template <class T>
  T operator()(T x) const {
    return std::max<T>(x, 0);
  }
};

/// `x * slope` for negative values.
struct ParametricRelu {
  template <class T>
  T operator()(T x, T slope) const {
    return std::less<T>{}(x, 0) ? Multiply{}(x, slope) : x;
  }
};

/// `x * alpha` for negative values.
struct LeakyRelu {
  float alpha;
  auto operator()(std::floating_point auto x) const { return x < 0 ? x * alpha : x; }
};

/// Zero for all values that are not above `alpha`, NaN included.
struct ThresholdedRelu {
  float alpha;
  auto operator()(std::floating_point auto x) const { return x > alpha ? x : 0; }
};

/// `alpha * (exp(x) - 1)` for negative values.
struct Elu {
  float alpha;
  auto operator()(std::floating_point auto x) const { return x < 0 ? alpha * std::expm1(x) : x; }
};

/// `gamma` times `Elu`, but +0 for -0.
struct Selu {
  float alpha;
  float gamma;
  auto operator()(std::floating_point auto x) const { return gamma * (Elu{alpha}(x) + 0); }
};

/// `alpha * (exp(x / alpha) - 1)` for negative values, and +0 for -0.
struct Celu {
  float alpha;
  auto operator()(std::floating_point auto x) const { return (x < 0 ? alpha * std::expm1(x / alpha) : x) + 0; }
};

/// `1 / (1 + exp(-x))`.
struct Sigmoid : Estimated<Sigmoid> {
  auto operator()(std::floating_point auto x) const {
    const auto small = std::exp(-std::abs(x));
    return (x < 0 ? small : 1) / (1 + small);
  }
  [[gnu::always_inline]] static float estimate(float x) { return 1 / (1 + series_exp(-x)); }
  static bool trusted(float x) { return Exp::trusted(x); }
};

/// `x * sigmoid(alpha * x)`.
struct Swish : Estimated<Swish> {
  float alpha;
  auto operator()(std::floating_point auto x) const { return x * Sigmoid{}(alpha * x); }
  [[gnu::always_inline]] float estimate(float x) const { return x / (1 + series_exp(-alpha * x)); }
  bool trusted(float x) const { return Exp::trusted(alpha * x); }
};

/// `alpha * x + beta`, limited to [0, 1].
struct HardSigmoid {
  float alpha;
  float beta;
  template <std::floating_point T>
  T operator()(T x) const {
    return Clamp{}(alpha * x + beta, T{0}, T{1});
  }
};

/// `x` times a hard sigmoid that rises between -3 and 3.
struct HardSwish {
  auto operator()(std::floating_point auto x) const { return x * HardSigmoid{1.0F / 6, 0.5F}(x); }
};

/// `log(1 + exp(x))`, without overflow on the way.
struct Softplus {
  auto operator()(std::floating_point auto x) const { return Relu{}(x) + std::log1p(std::exp(-std::abs(x))); }
};

/// `x / (1 + |x|)`.
struct Softsign {
  auto operator()(std::floating_point auto x) const { return x / (1 + std::abs(x)); }
};

/// `x * tanh(softplus(x))`.
struct Mish {
  auto operator()(std::floating_point auto x) const { return x * std::tanh(Softplus{}(x)); }
};

/// Moves values beyond `threshold` toward zero by `bias`. All others, NaN included, become zero.
struct Shrink {
  float bias;
  float threshold;
  auto operator()(std::floating_point auto x) const { return x < -threshold ? x + bias : x > threshold ? x - bias : 0; }
};

/// `x` times the standard normal distribution function at `x`.
struct Gelu : Estimated<Gelu> {
  template <std::floating_point T>
  T operator()(T x) const {
    return x / 2 * std::erfc(-x / std::numbers::sqrt2_v<T>);
  }
  static auto vectorized(const auto& x) { return 0.5F * x * (1 + (x * (std::numbers::sqrt2_v<float> / 2)).erf()); }
  // Further down, adding 1 cancels most digits.
  static bool trusted(float x) { return std::abs(x - 1) <= 3; }
};

/// The approximation of `Gelu` by a hyperbolic tangent, written as the sigmoid that it equals.
struct TanhGelu : Estimated<TanhGelu> {
  template <std::floating_point T>
  T operator()(T x) const {
    return x * Sigmoid{}(argument(x));
  }
  [[gnu::always_inline]] static float estimate(float x) { return x / (1 + series_exp(-argument(x))); }
  static bool trusted(float x) { return std::abs(x) <= 9; }

 private:
  template <class T>
  static T argument(T x) {
    constexpr auto scale = static_cast<T>(2 * std::numbers::sqrt2 * std::numbers::inv_sqrtpi);
    return scale * (x + static_cast<T>(0.044715) * x * x * x);
  }
};

}  // namespace pleat::kernels
