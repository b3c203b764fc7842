// One step of gradient descent: Momentum, Adagrad and Adam.
#pragma once

#include "pleat/ir/type_relations.hpp"
#include "pleat/ops/lowering.hpp"
#include "pleat/ops/math/arithmetic.hpp"
#include "pleat/ops/math/functions.hpp"

namespace pleat::onnx {

/// The signature of an optimizer.
constexpr Signature optimizer(std::string_view name) {
  return {.name = name,
          .domain = "ai.onnx.preview.training",
          .versions = {1, 1},
          .inputs = {5, variadic},
          .outputs = {2, variadic}};
}

/// What an optimizer reads to update one tensor.
struct Descent {
  double rate = 0;
  /// The number of earlier steps.
  double count = 0;
  Tensor value;
  /// The gradient, with that of the regularization added.
  Tensor gradient;
  Tensors states;
};

/// The base of an optimizer `Op` that keeps `States` tensors for each one that it optimizes. The operands are the rate,
/// the step count, all values, all gradients, and then all states of each kind. The results are the new values and
/// states. `Op` has `norm_coefficient` and `Tensors update(auto& g, const Descent&)`, for one value and its states.
template <class Op, std::size_t States>
struct Optimizer {
  Type infer(Inference& in) const {
    const std::size_t count = (in.size() - 2) / (States + 2);
    if (in.size() != 2 + count * (States + 2) || in.result_count() != count * (States + 1)) {
      return in.invalid("the operands and results do not make whole groups");
    }
    float_dtype(in, 0, 1);
    require_element_type(in, 1, DType::i64);
    require_count(in, 0, 1);
    require_count(in, 1, 1);
    SmallVector<Type> results(in.result_count(), Type());
    for (std::size_t i = 2; i < in.size(); ++i) {
      if (!in.has(i)) return in.invalid("operand ", i, " is missing");
    }
    for (std::size_t i = 0; i < count; ++i) {
      const Type type = updated_type(in, 2 + i, count);
      for (std::size_t k = i; k < results.size(); k += count) results[k] = type;
    }
    return in.results(results);
  }

  template <class Delay = void>
  Evaluated evaluate(const Evaluation& in) const {
    const Op& op = static_cast<const Op&>(*this);
    const std::size_t count = in.result_count() / (States + 1);
    const auto real = [&](std::size_t i) { return short_reals(kernels::cast<Delay>(in[i], DType::f64))->front(); };
    SmallVector<Type> types;
    for (std::size_t i = 0; i < in.result_count(); ++i) {
      if (in.dtype(i) != in.dtype()) return decline("the values differ in type");
      types.push_back(in.type(i));
    }
    // The values, and not the rate, decide the type to compute in.
    const Evaluation tensors(in.types(), in.version(), in.operands().subspan(2), in.types().tuple(types), types.size(),
                             in.memo(), in.doubts());
    Tensors results;
    results.resize(in.result_count());
    Lowering<Delay> g(tensors);
    for (std::size_t i = 0; i < count; ++i) {
      Descent descent{real(0), real(1), g[i], g(Add{}, scaled(g, op.norm_coefficient, g[i]), g[count + i]), {}};
      for (std::size_t k = 0; k < States; ++k) descent.states.push_back(g[(k + 2) * count + i]);
      const Tensors updated = op.update(g, descent);
      for (std::size_t k = 0; k <= States; ++k) results[k * count + i] = updated[k];
    }
    return g.finish(results);
  }

 protected:
  static Tensor scaled(auto& g, double factor, const Tensor& x) { return g(Mul{}, g.constant(factor), x); }

  // `a * x + b * y`.
  static Tensor blend(auto& g, double a, const Tensor& x, double b, const Tensor& y) {
    return g(Add{}, scaled(g, a, x), scaled(g, b, y));
  }

  // `value - rate * direction / (sqrt(squares) + epsilon)`.
  static Tensor adapted(auto& g, const Tensor& value, double rate, const Tensor& direction, const Tensor& squares,
                        float epsilon) {
    return g(Sub{}, value, g(Div{}, scaled(g, rate, direction), g(Add{}, g(Sqrt{}, squares), g.constant(epsilon))));
  }

 private:
  // The type of the results for the value in operand `first`. The formulas broadcast, but each result is also said to
  // have the shape of its operand, so only dims that the whole group shares are known.
  static Type updated_type(Inference& in, std::size_t first, std::size_t stride) {
    const DType dtype = float_dtype(in, first, first + 1);
    Type type = in.types().like(in[first]);
    for (std::size_t i = first + stride; i < in.size(); i += stride) {
      if (dtype != DType::unknown) require_element_type(in, i, dtype);
      type = join(in.types(), type, in.types().like(in[i], dtype));
    }
    return type;
  }
};

/// Descends along a decaying sum of gradients, as it is now or, after Nesterov, as it will be after the next step.
struct Momentum : Optimizer<Momentum, 1> {
  static constexpr Signature signature = optimizer("Momentum");
  std::optional<float> alpha{};
  std::optional<float> beta{};
  std::string mode{};
  float norm_coefficient = 0;
  static constexpr auto fields(auto list) {
    return list(field("alpha", &Momentum::alpha), field("beta", &Momentum::beta), field("mode", &Momentum::mode),
                field("norm_coefficient", &Momentum::norm_coefficient));
  }

  Type infer(Inference& in) const {
    if (!alpha || !beta || (mode != "standard" && mode != "nesterov"))
      return in.invalid("it needs alpha, beta and mode");
    return Optimizer::infer(in);
  }

  Tensors update(auto& g, const Descent& step) const {
    const Tensor momentum = blend(g, *alpha, step.states[0], step.count > 0 ? *beta : 1, step.gradient);
    const Tensor direction = mode == "nesterov" ? blend(g, 1, step.gradient, *alpha, momentum) : momentum;
    return {blend(g, 1, step.value, -step.rate, direction), momentum};
  }
};

/// Descends along the gradient divided by the root of the sum of all squared gradients.
struct Adagrad : Optimizer<Adagrad, 1> {
  static constexpr Signature signature = optimizer("Adagrad");
  float decay_factor = 0;
  float epsilon = 1e-6F;
  float norm_coefficient = 0;
  static constexpr auto fields(auto list) {
    return list(field("decay_factor", &Adagrad::decay_factor), field("epsilon", &Adagrad::epsilon),
                field("norm_coefficient", &Adagrad::norm_coefficient));
  }

  Tensors update(auto& g, const Descent& step) const {
    const Tensor squares = g(Add{}, step.states[0], g(Mul{}, step.gradient, step.gradient));
    const double rate = step.rate / (1 + step.count * decay_factor);
    return {adapted(g, step.value, rate, step.gradient, squares, epsilon), squares};
  }
};

/// Descends along a running mean of the gradients divided by the root of one of their squares.
struct Adam : Optimizer<Adam, 2> {
  static constexpr Signature signature = optimizer("Adam");
  float alpha = 0.9F;
  float beta = 0.999F;
  float epsilon = 1e-6F;
  float norm_coefficient = 0;
  float norm_coefficient_post = 0;
  static constexpr auto fields(auto list) {
    return list(field("alpha", &Adam::alpha), field("beta", &Adam::beta), field("epsilon", &Adam::epsilon),
                field("norm_coefficient", &Adam::norm_coefficient),
                field("norm_coefficient_post", &Adam::norm_coefficient_post));
  }

  Tensors update(auto& g, const Descent& step) const {
    const Tensor mean = blend(g, alpha, step.states[0], 1.0 - alpha, step.gradient);
    const Tensor squares = blend(g, beta, step.states[1], 1.0 - beta, g(Mul{}, step.gradient, step.gradient));
    const double correction =
        step.count > 0 ? std::sqrt(1 - std::pow(beta, step.count)) / (1 - std::pow(alpha, step.count)) : 1;
    const Tensor value = adapted(g, step.value, step.rate * correction, mean, squares, epsilon);
    return {scaled(g, 1.0 - norm_coefficient_post, value), mean, squares};
  }
};

}  // namespace pleat::onnx
