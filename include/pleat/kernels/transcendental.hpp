// Transcendental functions, as function objects for `apply`.
#pragma once

#include "pleat/kernels/eigen.hpp"

#include "pleat/kernels/apply.hpp"

namespace pleat::kernels {

/// The base of a `Function` that Eigen computes for floats. Eigen's answer, from `vectorized(block)`, is kept only for
/// the `trusted(x)` values on which it was found accurate. The function's call operator redoes the others.
template <class Function>
struct OnEigen {
  /// The loop for `apply`.
  ElementLoop float_loop() const { return {run<float>, static_cast<const Function*>(this), {DType::f32}, DType::f32}; }

 private:
  template <class T>
  static void run(void* out, const void* const* in, std::int64_t count, const void* state) {
    // Blocks of fixed size have no scalar head or tail, so a result does not depend on its address.
    using Block = Eigen::Array<T, block_size, 1>;
    const auto& function = *static_cast<const Function*>(state);
    for (std::int64_t start = 0; start < count; start += block_size) {
      const Block x = Eigen::Map<const Block>(static_cast<const T*>(in[0]) + start);
      Block y = function.vectorized(x);
      int doubtful = 0;
      for (Eigen::Index i = 0; i < block_size; ++i) doubtful += function.trusted(x[i]) ? 0 : 1;
      for (Eigen::Index i = 0; doubtful > 0 && i < block_size; ++i) {
        if (!function.trusted(x[i])) y[i] = function(x[i]);
      }
      std::copy_n(y.data(), block_size, static_cast<T*>(out) + start);
    }
  }
};

/// True if `low <= x <= high`, for positive bounds. One comparison of bits vectorizes where two of floats do not.
constexpr bool lies_within(float x, float low, float high) {
  const auto first = std::bit_cast<std::uint32_t>(low);
  return std::bit_cast<std::uint32_t>(x) - first <= std::bit_cast<std::uint32_t>(high) - first;
}

/// The exponential function.
struct Exp : OnEigen<Exp> {
  auto operator()(std::floating_point auto x) const { return std::exp(x); }
  static auto vectorized(const auto& x) { return x.exp(); }
  static bool trusted(float x) { return std::abs(x) <= 87; }
};

/// The natural logarithm.
struct Log : OnEigen<Log> {
  auto operator()(std::floating_point auto x) const { return std::log(x); }
  static auto vectorized(const auto& x) { return x.log(); }
  static bool trusted(float x) { return lies_within(x, 0x1p-126F, 0x1p127F); }
};

/// The sine.
struct Sin : OnEigen<Sin> {
  auto operator()(std::floating_point auto x) const { return std::sin(x); }
  static auto vectorized(const auto& x) { return x.sin(); }
  static bool trusted(float x) { return lies_within(std::abs(x), 0x1p-60F, 8192); }
};

/// The cosine.
struct Cos : OnEigen<Cos> {
  auto operator()(std::floating_point auto x) const { return std::cos(x); }
  static auto vectorized(const auto& x) { return x.cos(); }
  static bool trusted(float x) { return std::abs(x) <= 8192; }
};

/// The hyperbolic tangent.
struct Tanh : OnEigen<Tanh> {
  auto operator()(std::floating_point auto x) const { return std::tanh(x); }
  static auto vectorized(const auto& x) { return x.tanh(); }
  static bool trusted(float x) { return lies_within(std::abs(x), 0x1p-60F, 7); }
};

/// The error function.
struct Erf : OnEigen<Erf> {
  auto operator()(std::floating_point auto x) const { return std::erf(x); }
  static auto vectorized(const auto& x) { return x.erf(); }
  static bool trusted(float x) { return lies_within(std::abs(x), 0x1p-60F, 3); }
};

/// The tangent.
struct Tan {
  auto operator()(std::floating_point auto x) const { return std::tan(x); }
};

/// The inverse sine.
struct Asin {
  auto operator()(std::floating_point auto x) const { return std::asin(x); }
};

/// The inverse cosine.
struct Acos {
  auto operator()(std::floating_point auto x) const { return std::acos(x); }
};

/// The inverse tangent.
struct Atan {
  auto operator()(std::floating_point auto x) const { return std::atan(x); }
};

/// The hyperbolic sine.
struct Sinh {
  auto operator()(std::floating_point auto x) const { return std::sinh(x); }
};

/// The hyperbolic cosine.
struct Cosh {
  auto operator()(std::floating_point auto x) const { return std::cosh(x); }
};

/// The inverse hyperbolic sine.
struct Asinh {
  auto operator()(std::floating_point auto x) const { return std::asinh(x); }
};

/// The inverse hyperbolic cosine.
struct Acosh {
  auto operator()(std::floating_point auto x) const { return std::acosh(x); }
};

/// The inverse hyperbolic tangent.
struct Atanh {
  auto operator()(std::floating_point auto x) const { return std::atanh(x); }
};

}  // namespace pleat::kernels
