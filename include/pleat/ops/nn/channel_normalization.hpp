// Normalizations of tensors of shape [batch, channels, ...].
#pragma once

#include "pleat/kernels/pooling.hpp"
#include "pleat/ops/nn/normalization.hpp"

namespace pleat::onnx {

/// Normalizes each channel by a given mean and variance, then scales and shifts it. Training mode takes those of the
/// batch instead, and also gives the running ones. Before opset 14 that mode is not evaluated.
struct BatchNormalization : Composite<BatchNormalization> {
  static constexpr Signature signature{
      .name = "BatchNormalization", .versions = since(7), .inputs = {5}, .outputs = {1, 5}};
  float epsilon = 1e-5F;
  float momentum = 0.9F;
  std::int64_t spatial = 1;
  std::int64_t training_mode = 0;
  static constexpr auto fields(auto list) {
    return list(field("epsilon", &BatchNormalization::epsilon), field("momentum", &BatchNormalization::momentum),
                field("spatial", &BatchNormalization::spatial),
                field("training_mode", &BatchNormalization::training_mode));
  }

  Type infer(Inference& in) const {
    require_rank_from(in, 0, 1);
    float_dtype(in, 1, 3);
    for (std::size_t i = 1; i < 5; ++i) {
      if (spatial != 0) {
        require_vector(in, i, in[0].rank() == 1 ? Dim(1) : in[0][1]);
      } else if (in[0].rank() > 0) {
        unify(in, in[i].count(), product(in[0].dims().subspan(1)));
      }
    }
    const Type running = in.types().like(in[3], float_dtype(in, 3));
    const Type saved = in.types().tensor(running.dtype());
    return in.results({in.types().like(in[0], float_dtype(in, 0, 1)), running, running, saved, saved});
  }

  Tensors lower(auto& g, const Evaluation& in) const {
    if (training_mode == 1 && in.version() >= 14 && in.result_count() == 3 && spatial != 0) return trained(g, in);
    if (training_mode != 0 || in.result_count() > 1) return g.decline("runtimes disagree on these training results");
    const auto parameter = [&](std::size_t i) {
      return spatial != 0 ? g.per_channel(i, in[0].rank()) : g[i].reshaped(in[0].sliced(0, 0, 1).shape());
    };
    return normalized(g, g[0], parameter(1), parameter(2), parameter(3), parameter(4));
  }

 private:
  Tensor normalized(auto& g, const Tensor& x, const Tensor& scale, const Tensor& shift, const Tensor& mean,
                    const Tensor& variance) const {
    const Tensor factor = g(Mul{}, scale, inverse_root(g, variance, epsilon));
    // Runtimes merge the mean into the shift, where an infinity becomes a NaN.
    g.decline_if_any(g(Mul{}, factor, mean), is_not_finite, "the scaled mean is not finite");
    return g(Add{}, g(Mul{}, g(Sub{}, x, mean), factor), shift);
  }

  Tensors trained(auto& g, const Evaluation& in) const {
    if (in[0].count() == 0) return g.decline("the batch is empty");
    // The running statistics may be of a wider type than the operand.
    if (kernels::carrier_of(in.dtype(1)) != g.carrier()) return g.decline("the statistics differ in precision");
    const std::int64_t batch = in[0].shape()[0];
    const std::int64_t channels = in[1].count();
    const Tensor x = g[0].reshaped({batch, channels, in[0].count() / batch / channels});
    const Moments moments(g, x, {0, 2}, epsilon);
    const auto running = [&](std::size_t i, const Tensor& current) {
      return g(Add{}, g(Mul{}, g.per_channel(i, 3), g.constant(momentum)),
               g(Mul{}, current, g.constant(1.0 - momentum)));
    };
    return {normalized(g, x, g.per_channel(1, 3), g.per_channel(2, 3), moments.mean, moments.variance),
            running(3, moments.mean), running(4, moments.variance)};
  }
};

/// Brings each of the `groups` of channels of operand 0 to mean 0 and variance 1, then scales by operand 1 and shifts
/// by operand 2, as steps of the `Lowering` `g`. These two have an element for each channel or for each group.
Tensor normalized_groups(auto& g, const Evaluation& in, std::int64_t groups, float epsilon) {
  const std::int64_t batch = in[0].shape()[0];
  const std::int64_t parameters = in[1].count();
  const Ints shape{batch, groups, parameters / groups, in[0].count() / batch / parameters};
  g.decline_if_any(g[1], is_not_finite, "runtimes disagree on a scale that is not finite");
  const Moments moments(g, g[0].reshaped(shape), {2, 3}, epsilon);
  const auto parameter = [&](std::size_t i) { return g[i].reshaped({groups, shape[2], 1}); };
  const Tensor factor = g(Mul{}, parameter(1), inverse_root(g, moments.variance, epsilon));
  return g(Add{}, g(Mul{}, moments.centred, factor), parameter(2));
}

/// Brings each channel of each batch item to mean 0 and variance 1, then scales and shifts it.
struct InstanceNormalization : Composite<InstanceNormalization> {
  static constexpr Signature signature{.name = "InstanceNormalization", .versions = since(6), .inputs = {3}};
  float epsilon = 1e-5F;
  static constexpr auto fields(auto list) { return list(field("epsilon", &InstanceNormalization::epsilon)); }

  Type infer(Inference& in) const {
    require_rank_from(in, 0, 2);
    for (std::size_t i = 1; i < 3; ++i) require_vector(in, i, in[0][1]);
    return in.types().like(in[0], float_dtype(in));
  }

  Tensors lower(auto& g, const Evaluation& in) const { return normalized_groups(g, in, in[0].shape()[1], epsilon); }
};

/// InstanceNormalization of groups of channels. Before opset 21 scale and shift are per group, not per channel.
struct GroupNormalization : Composite<GroupNormalization> {
  static constexpr Signature signature{.name = "GroupNormalization", .versions = since(18), .inputs = {3}};
  float epsilon = 1e-5F;
  std::int64_t num_groups = 0;
  std::int64_t stash_type = 1;
  static constexpr auto fields(auto list) {
    return list(field("epsilon", &GroupNormalization::epsilon), field("num_groups", &GroupNormalization::num_groups),
                field("stash_type", &GroupNormalization::stash_type));
  }

  Type infer(Inference& in) const {
    require_rank_from(in, 0, 2);
    if (num_groups < 1 || in[0][1].literal().value_or(0) % num_groups != 0) {
      return in.invalid("the channels do not split into num_groups groups");
    }
    for (std::size_t i = 1; i < 3; ++i) require_vector(in, i, in.version() < 21 ? Dim(num_groups) : in[0][1]);
    return in.types().like(in[0], float_dtype(in));
  }

  Tensors lower(auto& g, const Evaluation& in) const {
    if (in.version() >= 21) require_stash_type(g, stash_type);
    return normalized_groups(g, in, num_groups, epsilon);
  }
};

/// Local response normalization: divides each element by a power of the mean square of its neighbouring channels.
struct LRN : Composite<LRN> {
  static constexpr Signature signature{.name = "LRN", .versions = since(1)};
  float alpha = 1e-4F;
  float beta = 0.75F;
  float bias = 1;
  std::int64_t size = 0;
  static constexpr auto fields(auto list) {
    return list(field("alpha", &LRN::alpha), field("beta", &LRN::beta), field("bias", &LRN::bias),
                field("size", &LRN::size));
  }

  Type infer(Inference& in) const {
    require_rank_from(in, 0, 2);
    if (size < 1) return in.invalid("size must be positive");
    return in.types().like(in[0], float_dtype(in));
  }

  std::int64_t work(const Evaluation& in) const { return work_per_element(in, std::min(size, 2 * in[0].shape()[1])); }

  Tensors lower(auto& g, const Evaluation& in) const {
    const Ints& shape = in[0].shape();
    const std::int64_t channels = shape[1];
    const std::int64_t rest = extent(shape, 2, shape.size());
    const Tensor x = g[0].reshaped({shape[0], 1, channels, rest});
    const Tensor squares = g(Mul{}, x, x);
    // Runtimes keep a running sum, which an infinity spoils for all later channels.
    g.decline_if_any(squares, is_not_finite, "a square is not finite");
    if (g.has_failed()) return Tensor();
    const std::int64_t before = std::min((size - 1) / 2, channels);
    const std::int64_t after = std::min(size / 2, channels);
    const kernels::Window neighbours{
        {{.image = channels, .taps = before + 1 + after, .before = before, .after = after}, {.image = rest}}};
    const Tensor sums = kernels::window_sums(squares, neighbours);
    const Tensor base =
        g(Add{}, g(Mul{}, sums, g.constant(double{alpha} / static_cast<double>(size))), g.constant(bias));
    return g(Div{}, x, g(Pow{}, base, g.constant(beta)));
  }
};

}  // namespace pleat::onnx
