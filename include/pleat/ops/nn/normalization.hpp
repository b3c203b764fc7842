// Normalizations along axes that the call chooses.
#pragma once

#include "pleat/ops/lowering.hpp"
#include "pleat/ops/math/arithmetic.hpp"
#include "pleat/ops/math/comparison.hpp"
#include "pleat/ops/math/functions.hpp"
#include "pleat/ops/operand_checks.hpp"
#include "pleat/ops/reduction/shapes.hpp"

namespace pleat::onnx {

/// `1 / sqrt(x + epsilon)`, as steps of the `Lowering` `g`.
Tensor inverse_root(auto& g, const Tensor& x, float epsilon) {
  return g(Div{}, g.constant(1), g(Sqrt{}, g(Add{}, x, g.constant(epsilon))));
}

/// Declines unless `stash_type`, the precision that a call asks for, is the one that the `Lowering` `g` computes in.
/// Some runtimes obey the attribute and others ignore it.
void require_stash_type(auto& g, std::int64_t stash_type) {
  if (dtype_from_number(stash_type) != g.carrier()) g.doubt("runtimes disagree on the precision to compute in");
}

/// The mean and variance of a tensor along some axes, which keep size 1.
struct Moments {
  Tensor mean;
  /// The tensor less its mean.
  Tensor centred;
  Tensor variance;

  /// Computes them as steps of the `Lowering` `g`. `epsilon` is what the caller will add to the variance.
  Moments(auto& g, const Tensor& x, Span<std::int64_t> axes, float epsilon)
      : mean(g.reduce(kernels::Reduction::mean, x, axes)),
        centred(g(Sub{}, x, mean)),
        variance(g.reduce(kernels::Reduction::mean, g(Mul{}, centred, centred), axes)) {
    // Runtimes often take the mean square less the squared mean, which cancels where the mean dwarfs the spread.
    const Tensor one_pass = g(Sub{}, g.reduce(kernels::Reduction::mean, g(Mul{}, x, x), axes), g(Mul{}, mean, mean));
    const Tensor error = g(Div{}, g(Sub{}, one_pass, variance), g(Add{}, variance, g.constant(epsilon)));
    g.decline_if_any(
        error, [](double value) { return !(std::abs(value) < 1e-4); }, "the variance depends on how it is summed");
  }
};

/// What the normalizations along all axes from `axis` on share.
struct TrailingNormalization {
  std::int64_t axis = -1;
  float epsilon = 1e-5F;
  std::int64_t stash_type = 1;
  static constexpr auto fields(auto list) {
    return list(field("axis", &TrailingNormalization::axis), field("epsilon", &TrailingNormalization::epsilon),
                field("stash_type", &TrailingNormalization::stash_type));
  }

 protected:
  void check(Inference& in) const {
    if (in[0].has_rank()) axis_among(in, axis, in[0].rank());
    for (std::size_t i = 1; i < in.size(); ++i) require_broadcast_to(in, i, in[0]);
  }

  Ints axes(std::size_t rank) const { return axes_between(wrap_index(axis, rank).value_or(rank), rank); }
};

/// Brings the trailing axes to mean 0 and variance 1, then scales and shifts. It can also give the mean and the inverse
/// of the standard deviation.
struct LayerNormalization : TrailingNormalization, Composite<LayerNormalization> {
  static constexpr Signature signature{
      .name = "LayerNormalization", .versions = since(17), .inputs = {2, 3}, .outputs = {1, 3}};

  Type infer(Inference& in) const {
    check(in);
    const DType stash = dtype_from_number(stash_type);
    const Type statistic = in[0].has_rank()
                               ? in.types().tensor(stash, reduced_dims(in[0].dims(), axes(in[0].rank()), true))
                               : in.types().tensor(stash);
    return in.results({in.types().like(in[0], float_dtype(in)), statistic, statistic});
  }

  Tensors lower(auto& g, const Evaluation& in) const {
    const Ints along = axes(in[0].rank());
    const auto shifted = [&](const Tensor& normalized) {
      const Tensor scaled = g(Mul{}, normalized, g[1]);
      return in.has(2) ? g(Add{}, scaled, g[2]) : scaled;
    };
    // onnxruntime ignores this precision, but cannot run a call that gives its statistics in it.
    const bool is_coarse = dtype_from_number(stash_type) == DType::bf16;
    if (!is_coarse || in.result_count() == 1) require_stash_type(g, stash_type);
    if (!is_coarse) {
      const Moments moments(g, g[0], along, epsilon);
      const Tensor factor = inverse_root(g, moments.variance, epsilon);
      return {shifted(g(Mul{}, moments.centred, factor)), moments.mean, factor};
    }
    // The specification's equations, each rounded.
    const auto stashed = [&](const Tensor& value) {
      return value ? g.widened(kernels::cast(value, DType::bf16)) : value;
    };
    const auto mean_of = [&](const Tensor& values) {
      return stashed(g.reduce(kernels::Reduction::mean, stashed(values), along));
    };
    const Tensor mean = mean_of(g[0]);
    const Tensor centred = stashed(g(Sub{}, stashed(g[0]), mean));
    const Tensor variance = stashed(g(Add{}, mean_of(g(Mul{}, centred, centred)), stashed(g.constant(epsilon))));
    const Tensor factor = stashed(g(Div{}, g.constant(1), stashed(g(Sqrt{}, variance))));
    return {shifted(stashed(g(Mul{}, centred, factor))), mean, factor};
  }
};

/// Divides the trailing axes by their root mean square, then scales.
struct RMSNormalization : TrailingNormalization, Composite<RMSNormalization> {
  static constexpr Signature signature{.name = "RMSNormalization", .versions = since(23), .inputs = {2}};

  Type infer(Inference& in) const {
    check(in);
    // The specification gives the result the type of the scale in one place and that of the operand in another.
    const DType dtype = float_dtype(in, 0, 1);
    return in.types().like(in[0], float_dtype(in, 1) == dtype ? dtype : DType::unknown);
  }

  Tensors lower(auto& g, const Evaluation& in) const {
    if (in.dtype() == DType::unknown) return g.decline("the operand and the scale differ in type");
    require_stash_type(g, stash_type);
    const Tensor x = g[0];
    const Tensor mean_square = g.reduce(kernels::Reduction::mean, g(Mul{}, x, x), axes(x.rank()));
    return g(Mul{}, g(Mul{}, x, inverse_root(g, mean_square, epsilon)), g[1]);
  }
};

/// Divides by the L1 or L2 norm along an axis. Where that is 0, so is the result.
struct LpNormalization : Composite<LpNormalization> {
  static constexpr Signature signature{.name = "LpNormalization", .versions = since(1)};
  std::int64_t axis = -1;
  std::int64_t p = 2;
  static constexpr auto fields(auto list) {
    return list(field("axis", &LpNormalization::axis), field("p", &LpNormalization::p));
  }

  Type infer(Inference& in) const {
    if (p != 1 && p != 2) return in.invalid("p must be 1 or 2");
    if (in[0].has_rank()) axis_among(in, axis, in[0].rank());
    return in.types().like(in[0], float_dtype(in));
  }

  Tensors lower(auto& g, const Evaluation& /*in*/) const {
    const Tensor x = g[0];
    const Tensor zero = g.constant(0);
    const Tensor norm =
        g.reduce(p == 1 ? kernels::Reduction::l1 : kernels::Reduction::l2, x, *wrap_axes({axis}, x.rank()));
    return g(Where{}, g(Equal{}, norm, zero), zero, g(Div{}, x, norm));
  }
};

/// Brings the given axes to mean 0 and variance 1.
struct MeanVarianceNormalization : Composite<MeanVarianceNormalization> {
  static constexpr Signature signature{.name = "MeanVarianceNormalization", .versions = since(9)};
  Ints axes{0, 2, 3};
  static constexpr auto fields(auto list) { return list(field("axes", &MeanVarianceNormalization::axes)); }

  Type infer(Inference& in) const { return in.types().like(in[0], float_dtype(in)); }

  Tensors lower(auto& g, const Evaluation& in) const {
    const auto positions = wrap_axes(axes, in[0].rank());
    if (!positions || axes.empty())
      return g.decline("runtimes disagree on axes that are missing, repeated or out of range");
    const Moments moments(g, g[0], *positions, 0);
    const Tensor deviation = g(Sqrt{}, moments.variance);
    // The specification adds 1e-9 to the deviation and onnxruntime does not.
    g.decline_if_any(
        deviation, [](double value) { return value < 1e-3; }, "runtimes disagree on so small a variance");
    return g(Div{}, moments.centred, g(Add{}, deviation, g.constant(1e-9)));
  }
};

}  // namespace pleat::onnx
