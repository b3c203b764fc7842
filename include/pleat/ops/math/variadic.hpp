// Operators that combine any number of operands, and Clip.
#pragma once

#include "pleat/kernels/arithmetic.hpp"
#include "pleat/ops/math/elementwise.hpp"

namespace pleat::onnx {
namespace detail {

inline Type combined_type(Inference& in, bool (*accepted)(DType), Dim (*combine)(Dim, Dim)) {
  for (std::size_t i = 0; i < in.size(); ++i) {
    if (!in.has(i)) return in.invalid("operand ", i, " is missing");
  }
  return broadcast_type(in, in.size(), operand_dtype(in, accepted),
                        [&](Span<Dim> x) { return std::accumulate(x.begin() + 1, x.end(), x[0], combine); });
}

}  // namespace detail

/// The base of Min and Max. Which of 0 and -0 wins is not specified, and in onnxruntime depends on the order of the
/// operands and on the position. So they decline such a tie, and are neither `commutative` nor `elementwise`.
template <class Function, Dim (*Combine)(Dim, Dim)>
struct Extremum {
  Type infer(Inference& in) const { return detail::combined_type(in, is_number, Combine); }

  Evaluated evaluate(const Evaluation& in) const {
    const auto zeros_tie = []<std::floating_point T>(T a, T b) { return a == b && std::signbit(a) != std::signbit(b); };
    Tensor best = in[0];
    for (std::size_t i = 1; i < in.size(); ++i) {
      if (in.is_wary() && is_floating(in.dtype()) && kernels::holds_anywhere<2>(zeros_tie, {best, in[i]})) {
        return decline("runtimes disagree on the order of 0 and -0");
      }
      best = kernels::apply<2>(Function{}, {best, in[i]}, in.dtype());
    }
    return best;
  }
};

/// The least of the operands; NaN if any is.
struct Min : Extremum<kernels::Minimum, minimum> {
  static constexpr Signature signature{.name = "Min", .versions = since(1), .inputs = {1, variadic}};
};

/// The greatest of the operands; NaN if any is.
struct Max : Extremum<kernels::Maximum, maximum> {
  static constexpr Signature signature{.name = "Max", .versions = since(1), .inputs = {1, variadic}};
};

/// The sum of the operands, from left to right.
struct Sum {
  static constexpr Signature signature{
      .name = "Sum", .versions = since(1), .inputs = {1, variadic}, .elementwise = true};

  Type infer(Inference& in) const {
    return detail::combined_type(in, is_number, [](Dim a, Dim b) { return a + b; });
  }

  template <class = void>
  Evaluated evaluate(const Evaluation& in) const {
    return kernels::accumulate(kernels::Add{}, in.operands(), in.dtype());
  }
};

/// The mean of the operands.
struct Mean {
  static constexpr Signature signature{
      .name = "Mean", .versions = since(1), .inputs = {1, variadic}, .elementwise = true};

  Type infer(Inference& in) const {
    return detail::combined_type(in, is_wide_float, [](Dim, Dim) { return Dim(); });
  }

  template <class = void>
  Evaluated evaluate(const Evaluation& in) const {
    const Tensor sum = kernels::accumulate(kernels::Add{}, in.operands(), kernels::carrier_of(in.dtype()));
    // Multiplying, not dividing, gives onnxruntime's bits.
    const Tensor share = Tensor::scalar(1 / static_cast<double>(in.size()));
    return kernels::apply<2>(kernels::Multiply{}, {sum, share}, in.dtype());
  }
};

/// Limits values to a range, by default that of the finite ones. Where the bounds cross, the upper one wins.
struct Clip {
  static constexpr Signature signature{.name = "Clip", .versions = since(1), .inputs = {1, 3}, .elementwise = true};
  std::optional<float> min{};
  std::optional<float> max{};
  static constexpr auto fields(auto list) { return list(field("min", &Clip::min), field("max", &Clip::max)); }

  Type infer(Inference& in) const {
    const bool has_attributes = in.version() < operands_since;
    if (has_attributes ? in.size() > 1 : min || max) return in.invalid("a bound is not of this opset");
    for (std::size_t i = 1; i < in.size(); ++i) {
      if (in[i].rank() > 1 || provably_different(in[i].count(), 1)) return in.invalid("a bound is not a scalar");
    }
    return broadcast_type(in, 1, operand_dtype(in, has_attributes ? is_wide_float : is_number), [&](Span<Dim> x) {
      if (has_attributes) return Dim();
      const Dim raised = in.has(1) ? maximum(x[0], in.scalar(1)) : x[0];
      return in.has(2) ? minimum(raised, in.scalar(2)) : raised;
    });
  }

  template <class Delay = void>
  Evaluated evaluate(const Evaluation& in) const {
    const auto bound = [&](std::size_t i, std::optional<float> attribute) {
      if (in.has(i)) return in[i].reshaped({});
      if (in.version() < operands_since) return Tensor::scalar(attribute.value_or(limit<float>(i)));
      const Tensor widest = kernels::with_carrier(
          in.dtype(), [&]<class T>(std::type_identity<T>) { return Tensor::scalar(limit<T>(i)); });
      return is_floating(in.dtype()) ? kernels::cast<Delay>(widest, in.dtype(), {.saturate = true}) : widest;
    };
    return kernels::apply<3>(kernels::Clamp{}, {in[0], bound(1, min), bound(2, max)}, in.dtype());
  }

 private:
  static constexpr int operands_since = 11;

  template <class T>
  static T limit(std::size_t operand) {
    return operand == 1 ? std::numeric_limits<T>::lowest() : std::numeric_limits<T>::max();
  }
};

}  // namespace pleat::onnx
