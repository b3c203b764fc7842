// Operators that draw random numbers. They are never folded or merged.
#pragma once

#include "pleat/ops/shape/generators.hpp"
#include "pleat/ops/shape/identity.hpp"
#include "pleat/ops/shape/queries.hpp"

namespace pleat::onnx {

/// The attributes and the type of a random tensor, whose shape is an attribute or else that of the operand.
struct RandomTensor {
  std::optional<std::int64_t> dtype{};
  std::optional<float> seed{};
  std::optional<Ints> shape{};
  float mean = 0;
  float scale = 1;
  float low = 0;
  float high = 1;
  static constexpr auto fields(auto list) {
    using R = RandomTensor;
    return list(field("dtype", &R::dtype), field("seed", &R::seed), field("shape", &R::shape), field("mean", &R::mean),
                field("scale", &R::scale), field("low", &R::low), field("high", &R::high));
  }

  /// The signature of such an operator.
  static constexpr Signature drawing(std::string_view name, int first, std::size_t operands) {
    return {.name = name, .versions = since(first), .inputs = {operands}, .effect = Effect::random};
  }

  Type infer(Inference& in) const {
    if (in.has(0)) return in.types().like(in[0], dtype ? dtype_from_number(*dtype) : in[0].dtype());
    if (!shape) return in.invalid("the shape is missing");
    return in.types().tensor(dtype_from_number(dtype.value_or(1)), to<Dims>(*shape));
  }
};

/// Uniformly distributed numbers.
struct RandomUniform : RandomTensor {
  static constexpr Signature signature = drawing("RandomUniform", 1, 0);
};

/// Normally distributed numbers.
struct RandomNormal : RandomTensor {
  static constexpr Signature signature = drawing("RandomNormal", 1, 0);
};

/// Uniformly distributed numbers in the shape of its operand.
struct RandomUniformLike : RandomTensor {
  static constexpr Signature signature = drawing("RandomUniformLike", 1, 1);
};

/// Normally distributed numbers in the shape of its operand.
struct RandomNormalLike : RandomTensor {
  static constexpr Signature signature = drawing("RandomNormalLike", 1, 1);
};

/// Ones, with the probabilities that its operand gives, and else zeros.
struct Bernoulli : RandomTensor {
  static constexpr Signature signature = drawing("Bernoulli", 15, 1);
};

/// Class indices drawn from each row of log-probabilities.
struct Multinomial {
  static constexpr Signature signature = RandomTensor::drawing("Multinomial", 7, 1);
  std::int64_t dtype = 6;
  std::int64_t sample_size = 1;
  std::optional<float> seed{};
  static constexpr auto fields(auto list) {
    using M = Multinomial;
    return list(field("dtype", &M::dtype), field("sample_size", &M::sample_size), field("seed", &M::seed));
  }

  Type infer(Inference& in) const { return in.types().tensor(dtype_from_number(dtype), {in[0][0], sample_size}); }
};

/// In training mode, zeroes elements at random; otherwise changes nothing. The second result marks what it kept.
struct Dropout {
  static constexpr Signature signature{
      .name = "Dropout", .versions = since(7), .inputs = {1, 3}, .outputs = {1, 2}, .effect = Effect::random};
  float ratio = 0.5F;
  std::optional<std::int64_t> seed{};
  static constexpr auto fields(auto list) {
    return list(field("ratio", &Dropout::ratio), field("seed", &Dropout::seed));
  }

  static Type infer(Inference& in) {
    return in.results(
        {in.types().like(in[0]), in.types().like(in[0], in.version() < 10 ? in[0].dtype() : DType::boolean)});
  }

  static Evaluated evaluate(const Evaluation& in) {
    const bool trains = in.has(2) && in.ints(2) != Ints{0} && !(in.has(1) && is_zero(in[1]));
    if (trains) return decline("it draws random numbers");
    if (in.result_count() > 1 && in.version() < 12) return decline("this version does not say what the mask is");
    return Tensors{in[0], Tensor::scalar(true).broadcast_to(in[0].shape())};
  }

  static NodeId simplify(Site& site) {
    const NodeId data = site.operand(0);
    if (site.operand(2) && site.integer(site.operand(2)) != 0 && !is_zero(site.value(site.operand(1)))) return {};
    if (site.call().result_count == 1) return same_as(site, data);
    if (!site.is_read(1)) return site.tuple({data, data});
    // Earlier versions do not say what the mask is outside training.
    if (site.version() < 12) return {};
    return site.tuple({data, site.emit(ConstantOfShape{Tensor::vector<bool>({true})}, {site.emit(Shape{}, {data})})});
  }

 private:
  static bool is_zero(const Tensor& value) {
    return value && value.count() == 1 && identical(value, NewTensor::zeros(value.dtype(), value.shape()));
  }
};

}  // namespace pleat::onnx
