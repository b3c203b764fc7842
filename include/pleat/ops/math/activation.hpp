// The activation functions of neural networks.
#pragma once

#include "pleat/kernels/activation.hpp"
#include "pleat/ops/math/elementwise.hpp"

namespace pleat::onnx {

/// Replaces negative values by zero.
struct Relu : Arithmetic<Relu, kernels::Relu> {
  static constexpr Signature signature = unary("Relu", 1);
  static Dim track(Span<Dim> x) { return maximum(x[0], 0); }
};

/// Scales negative values by the second operand. As in onnxruntime, both broadcast.
struct PRelu : Arithmetic<PRelu, kernels::ParametricRelu> {
  static constexpr Signature signature = binary("PRelu", 1);
};

/// The base of an `Op` of one floating-point operand, whose `function()` makes its kernel from its attributes.
template <class Op>
struct Activation {
  Type infer(Inference& in) const { return in.types().like(in[0], operand_dtype(in, is_wide_float)); }
  Evaluated evaluate(const Evaluation& in) const {
    return kernels::apply<1>(static_cast<const Op&>(*this).function(), in.operands(), in.dtype());
  }
};

/// Scales negative values by `alpha`.
struct LeakyRelu : Activation<LeakyRelu> {
  static constexpr Signature signature = unary("LeakyRelu", 1);
  float alpha = 0.01F;
  static constexpr auto fields(auto list) { return list(field("alpha", &LeakyRelu::alpha)); }
  kernels::LeakyRelu function() const { return {alpha}; }
};

/// Replaces values up to `alpha` by zero.
struct ThresholdedRelu : Activation<ThresholdedRelu> {
  static constexpr Signature signature = unary("ThresholdedRelu", 10);
  float alpha = 1;
  static constexpr auto fields(auto list) { return list(field("alpha", &ThresholdedRelu::alpha)); }
  kernels::ThresholdedRelu function() const { return {alpha}; }
};

/// The exponential linear unit.
struct Elu : Activation<Elu> {
  static constexpr Signature signature = unary("Elu", 1);
  float alpha = 1;
  static constexpr auto fields(auto list) { return list(field("alpha", &Elu::alpha)); }
  kernels::Elu function() const { return {alpha}; }
};

/// The scaled exponential linear unit.
struct Selu : Activation<Selu> {
  static constexpr Signature signature = unary("Selu", 1);
  float alpha = 1.67326319F;
  float gamma = 1.05070102F;
  static constexpr auto fields(auto list) { return list(field("alpha", &Selu::alpha), field("gamma", &Selu::gamma)); }
  kernels::Selu function() const { return {alpha, gamma}; }
};

/// The continuously differentiable exponential linear unit.
struct Celu : Activation<Celu> {
  static constexpr Signature signature = unary("Celu", 12);
  float alpha = 1;
  static constexpr auto fields(auto list) { return list(field("alpha", &Celu::alpha)); }
  kernels::Celu function() const { return {alpha}; }

  template <class = void>
  Evaluated evaluate(const Evaluation& in) const {
    if (alpha == 0 || !std::isfinite(alpha)) return decline("alpha is zero or not finite");
    return Activation::evaluate(in);
  }
};

/// The logistic function.
struct Sigmoid : FloatFunction<kernels::Sigmoid> {
  static constexpr Signature signature = unary("Sigmoid", 1);
};

/// `alpha * x + beta`, limited to [0, 1].
struct HardSigmoid : Activation<HardSigmoid> {
  static constexpr Signature signature = unary("HardSigmoid", 1);
  float alpha = 0.2F;
  float beta = 0.5F;
  static constexpr auto fields(auto list) {
    return list(field("alpha", &HardSigmoid::alpha), field("beta", &HardSigmoid::beta));
  }
  kernels::HardSigmoid function() const { return {alpha, beta}; }
};

/// `x` times a hard sigmoid of it.
struct HardSwish : FloatFunction<kernels::HardSwish> {
  static constexpr Signature signature = unary("HardSwish", 14);
};

/// `x * sigmoid(alpha * x)`.
struct Swish : Activation<Swish> {
  static constexpr Signature signature = unary("Swish", 24);
  float alpha = 1;
  static constexpr auto fields(auto list) { return list(field("alpha", &Swish::alpha)); }
  kernels::Swish function() const { return {{}, alpha}; }
};

/// `log(1 + exp(x))`.
struct Softplus : FloatFunction<kernels::Softplus> {
  static constexpr Signature signature = unary("Softplus", 1);
};

/// `x / (1 + |x|)`.
struct Softsign : FloatFunction<kernels::Softsign> {
  static constexpr Signature signature = unary("Softsign", 1);
};

/// `x * tanh(softplus(x))`.
struct Mish : FloatFunction<kernels::Mish> {
  static constexpr Signature signature = unary("Mish", 18);
};

/// Moves values beyond `lambd` toward zero by `bias`, and replaces the others by zero.
struct Shrink {
  static constexpr Signature signature = unary("Shrink", 9);
  float bias = 0;
  float lambd = 0.5F;
  static constexpr auto fields(auto list) { return list(field("bias", &Shrink::bias), field("lambd", &Shrink::lambd)); }

  Type infer(Inference& in) const { return in.types().like(in[0], operand_dtype(in, is_number)); }

  template <class = void>
  Evaluated evaluate(const Evaluation& in) const {
    const kernels::Shrink shrink{bias, lambd};
    if (is_floating(in.dtype())) return kernels::apply<1>(shrink, in.operands(), in.dtype());
    // Runtimes shrink integers as floats.
    const auto is_inexact = [shrink, range = range_of(in.dtype())](double x) {
      const double y = shrink(x);
      return std::max(std::abs(x), std::abs(y)) > 0x1p24 || y != std::trunc(y) || y < static_cast<double>(range.low) ||
             y > static_cast<double>(range.high);
    };
    if (kernels::any_true(kernels::map<double>({in[0]}, DType::boolean, is_inexact))) {
      return decline("the rounding of shrunk integers is not specified");
    }
    return kernels::map<double>({in[0]}, in.dtype(), shrink);
  }
};

/// The Gaussian error linear unit, exact or approximated with tanh.
struct Gelu {
  static constexpr Signature signature = unary("Gelu", 20);
  std::string approximate = "none";
  static constexpr auto fields(auto list) { return list(field("approximate", &Gelu::approximate)); }

  Type infer(Inference& in) const {
    if (approximate != "none" && approximate != "tanh") return in.invalid("approximate is neither none nor tanh");
    return in.types().like(in[0], operand_dtype(in, is_wide_float));
  }

  template <class = void>
  Evaluated evaluate(const Evaluation& in) const {
    if (approximate == "tanh") return kernels::apply<1>(kernels::TanhGelu{}, in.operands(), in.dtype());
    return kernels::apply<1>(kernels::Gelu{}, in.operands(), in.dtype());
  }
};

}  // namespace pleat::onnx
