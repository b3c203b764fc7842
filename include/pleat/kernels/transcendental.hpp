// Transcendental functions, as function objects for `apply`.
#pragma once

#include "pleat/kernels/eigen.hpp"

#include "pleat/kernels/apply.hpp"
#include "pleat/kernels/series.hpp"

namespace pleat::kernels {

/// Calls `redo(i)` for each of `count` elements, which are whole blocks, that `is_doubtful(i)`. Few should be.
template <class Test, class Redo>
void redo_doubtful(std::int64_t count, Test is_doubtful, Redo redo) {
  const auto any_doubtful = [&](std::int64_t start, std::int64_t length) {
    int found = 0;
    // The mask shows the compiler that the loop needs no tail.
    for (std::int64_t i = 0; i < (length & -block_size); ++i) found += is_doubtful(start + i) ? 1 : 0;
    return found > 0;
  };
  if (!any_doubtful(0, count)) return;
  for (std::int64_t start = 0; start < count; start += block_size) {
    if (!any_doubtful(start, block_size)) continue;
    for (std::int64_t i = start; i < start + block_size; ++i) {
      if (is_doubtful(i)) redo(i);
    }
  }
}

/// The base of a `Function` that has a quick way for floats: an `estimate(x)` without branches, or Eigen's
/// `vectorized(block)`. Its answer is kept only for the `trusted(x)` values on which it was found accurate. The function's call
/// operator redoes the others.
template <class Function>
struct Estimated {
  /// The loop for `apply`.
  ElementLoop float_loop() const { return {run<float>, static_cast<const Function*>(this), {DType::f32}, DType::f32}; }

 private:
  template <class T>
  static void run(void* out, const void* const* in, std::int64_t count, const void* state) {
    const Function function = *static_cast<const Function*>(state);
    const T* const x = static_cast<const T*>(in[0]);
    T* const y = static_cast<T*>(out);
    if constexpr (requires { function.estimate(T{}); }) {
      const auto estimate = [function](T value) __attribute__((always_inline)) { return function.estimate(value); };
      transform_blocks(y, count, estimate, x);
    } else {
      // Blocks of fixed size have no scalar head or tail, so a result does not depend on its address.
      using Block = Eigen::Array<T, block_size, 1>;
      for (std::int64_t start = 0; start < count; start += block_size) {
        Eigen::Map<Block>(y + start) = function.vectorized(Eigen::Map<const Block>(x + start));
      }
    }
    const auto is_doubtful = [=](std::int64_t i) { return !function.trusted(x[i]); };
    redo_doubtful(count, is_doubtful, [=](std::int64_t i) { y[i] = function(x[i]); });
  }
};

/// The exponential function. For floats, the series takes less time than Eigen's.
struct Exp : Estimated<Exp> {
  auto operator()(std::floating_point auto x) const { return std::exp(x); }
  [[gnu::always_inline]] static float estimate(float x) { return series_exp(x); }
  static bool trusted(float x) { return std::abs(x) <= 87; }
};

/// The natural logarithm. For floats, the series takes a fraction of Eigen's time.
struct Log : Estimated<Log> {
  auto operator()(std::floating_point auto x) const { return std::log(x); }
  [[gnu::always_inline]] static float estimate(float x) { return series_log<float>(x); }
  static bool trusted(float x) { return is_positive_normal(x); }
};

/// The sine.
struct Sin : Estimated<Sin> {
  auto operator()(std::floating_point auto x) const { return std::sin(x); }
  static auto vectorized(const auto& x) { return x.sin(); }
  static bool trusted(float x) { return lies_within(std::abs(x), 0x1p-60F, 8192); }
};

/// The cosine.
struct Cos : Estimated<Cos> {
  auto operator()(std::floating_point auto x) const { return std::cos(x); }
  static auto vectorized(const auto& x) { return x.cos(); }
  static bool trusted(float x) { return std::abs(x) <= 8192; }
};

/// The hyperbolic tangent.
struct Tanh : Estimated<Tanh> {
  auto operator()(std::floating_point auto x) const { return std::tanh(x); }
  static auto vectorized(const auto& x) { return x.tanh(); }
  static bool trusted(float x) { return lies_within(std::abs(x), 0x1p-60F, 7); }
};

/// The error function.
struct Erf : Estimated<Erf> {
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
