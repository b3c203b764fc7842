// The activation functions that recurrent layers name in their attributes.
#pragma once

#include "pleat/ops/math/activation.hpp"
#include "pleat/ops/math/arithmetic.hpp"
#include "pleat/ops/math/functions.hpp"

namespace pleat::onnx {

/// One activation function of a recurrent layer.
struct GateActivation {
  /// The functions: first those without parameters, then those with alpha, then those with alpha and beta.
  enum class Kind : std::uint8_t {
    relu,
    tanh,
    sigmoid,
    softsign,
    softplus,
    leaky_relu,
    elu,
    thresholded_relu,
    hard_sigmoid,
    affine,
    scaled_tanh
  };
  Kind kind = Kind::tanh;
  std::optional<float> alpha{};
  std::optional<float> beta{};

  /// The function called `name`, without its parameters.
  static std::optional<GateActivation> named(std::string_view name) {
    const auto found = named_case<Kind>(name, {"Relu", "Tanh", "Sigmoid", "Softsign", "Softplus", "LeakyRelu", "Elu",
                                               "ThresholdedRelu", "HardSigmoid", "Affine", "ScaledTanh"});
    return found ? std::optional(GateActivation{*found}) : std::nullopt;
  }

  /// True if it has the parameter alpha.
  bool takes_alpha() const { return kind >= Kind::leaky_relu; }
  /// True if it has the parameter beta.
  bool takes_beta() const { return kind >= Kind::hard_sigmoid; }
  /// True if a parameter is left to its default.
  bool lacks_parameter() const { return (takes_alpha() && !alpha) || (takes_beta() && !beta); }

  /// The function of `x`, as steps of the `Lowering` `g`.
  Tensor operator()(auto& g, const Tensor& x) const {
    const auto with_alpha = [&](auto op) {
      op.alpha = alpha.value_or(op.alpha);
      return g(op, x);
    };
    if (lacks_parameter() && (kind == Kind::thresholded_relu || kind >= Kind::affine)) {
      return g.decline("runtimes disagree on the default parameters of an activation");
    }
    const auto overflows = [](double value) { return value > 80; };
    if (kind == Kind::softplus) g.decline_if_any(x, overflows, "runtimes disagree on the softplus of so large a gate");
    const Tensor a = g.constant(alpha.value_or(0));
    const Tensor b = g.constant(beta.value_or(0));
    switch (kind) {
      case Kind::relu: return g(Relu{}, x);
      case Kind::tanh: return g(Tanh{}, x);
      case Kind::sigmoid: return g(Sigmoid{}, x);
      case Kind::softsign: return g(Softsign{}, x);
      case Kind::softplus: return g(Softplus{}, x);
      case Kind::leaky_relu: return with_alpha(LeakyRelu{});
      case Kind::elu: return with_alpha(Elu{});
      case Kind::thresholded_relu: return with_alpha(ThresholdedRelu{});
      case Kind::hard_sigmoid: {
        HardSigmoid op;
        op.beta = beta.value_or(op.beta);
        return with_alpha(op);
      }
      case Kind::affine: return g(Add{}, g(Mul{}, a, x), b);
      case Kind::scaled_tanh: return g(Mul{}, a, g(Tanh{}, g(Mul{}, b, x)));
    }
    return {};
  }
};

}  // namespace pleat::onnx
