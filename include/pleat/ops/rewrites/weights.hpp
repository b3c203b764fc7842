// Rules that merge constants into the weights of Conv, ConvTranspose and Gemm. An exact context does without them.
#pragma once

#include "pleat/ops/nn/channel_normalization.hpp"
#include "pleat/ops/rewrites/linear.hpp"

namespace pleat::onnx::rewrites {

/// One number for each channel of a layer's result.
using PerChannel = std::vector<double>;

/// The number of channels of the layer `id`, if constants may be merged into it; else 0.
inline std::size_t channels_of(const Module& module, NodeId id) {
  const Type type = module[id].type;
  const Tensor weights = constant_value(module, module.operand(id, 1));
  if (module.context().is_exact() || !weights || weights.count() == 0 || !is_wide_float(weights.dtype())) return 0;
  return to_index(type[1].literal().value_or(0));
}

/// The constant `id` for each of `channels`, if it varies along no other axis than 1 of `rank` axes; else nothing.
inline PerChannel per_channel(const Module& module, NodeId id, std::size_t channels, std::size_t rank) {
  const Tensor value = constant_value(module, id);
  if (!value || value.rank() > rank || channels == 0) return {};
  const bool varies = value.rank() + 1 >= rank && value.shape()[value.rank() + 1 - rank] == to_signed(channels);
  if (value.count() != (varies ? to_signed(channels) : 1)) return {};
  PerChannel numbers = reals_of(module, value);
  if (numbers.size() == 1) numbers.resize(channels, double{numbers.front()});
  return numbers;
}

/// True if there are numbers, and all are finite.
inline bool all_finite(const std::vector<double>& numbers) {
  return !numbers.empty() && std::ranges::all_of(numbers, [](double number) { return std::isfinite(number); });
}

/// `scale` in the shape that broadcasts against the weights of the layer `id`.
inline Tensor laid_over_weights(const Module& module, NodeId id, const PerChannel& scale) {
  const Ints weights = *module[module.operand(id, 1)].type.static_shape();
  Ints shape(weights.size(), 1);
  const auto transposed = as_call<ConvTranspose>(module, id);
  if (!transposed) {
    const auto gemm = as_call<Gemm>(module, id);
    shape[gemm && gemm->trans_b == 0 ? 1 : 0] = std::ssize(scale);
    return Tensor::of<double>(shape, scale);
  }
  std::copy_n(weights.begin(), 2, shape.begin());
  const Tensor by_group = Tensor::of<double>({transposed->group, 1, weights[1]}, scale);
  return by_group.broadcast_to({transposed->group, weights[0] / transposed->group, weights[1]}).dense().reshaped(shape);
}

/// The weights of the layer `id` times `scale`; no node if they might overflow or, in a narrow type, vanish.
inline NodeId emit_scaled_weights(Site& site, NodeId id, const PerChannel& scale) {
  const Module& module = site.module();
  const NodeId weights = module.operand(id, 1);
  const DType dtype = site.type(weights).dtype();
  const double greatest = std::abs(std::ranges::max(scale, {}, [](double factor) { return std::abs(factor); }));
  if (!all_finite(scale) || greatest > 0x1p24 || greatest < (dtype == DType::f16 ? 0x1p-6 : 0x1p-24)) return {};
  const Tensor factors = laid_over_weights(module, id, scale);
  if (dtype == DType::f32 || dtype == DType::f64) {
    const Tensor narrowed = converted(module, factors, dtype);
    if (module.use_count(weights) > 1 || module[weights].pinned) site.charge(stored_size(site.value(weights)));
    return narrowed ? site.emit(Mul{}, {weights, site.constant(narrowed)}) : NodeId();
  }
  const Tensor product = evaluated(module, Mul{}, {converted(module, site.value(weights), DType::f64), factors});
  const Tensor rounded = converted(module, product, dtype);
  return all_finite(reals_of(module, rounded)) ? site.constant(rounded) : NodeId();
}

/// The layer that gives `id * scale + shift`. Either list may be empty.
inline NodeId emit_affine(Site& site, NodeId id, const PerChannel& scale, const PerChannel& shift) {
  const Module& module = site.module();
  const std::size_t channels = std::max(scale.size(), shift.size());
  auto gemm = as_call<Gemm>(module, id);
  NodeIds operands = {module.operand(id, 0), module.operand(id, 1)};
  if (channels == 0) return {};
  if (module.operand(id, 2) || !shift.empty()) {
    PerChannel bias =
        module.operand(id, 2) ? per_channel(module, module.operand(id, 2), channels, 2) : PerChannel(channels);
    for (std::size_t i = 0; i < bias.size(); ++i) {
      bias[i] = bias[i] * (gemm ? gemm->beta : 1) * (scale.empty() ? 1 : scale[i]) + (shift.empty() ? 0 : shift[i]);
    }
    const Tensor rounded = converted(module, Tensor::vector<double>(bias), site.type(operands[1]).dtype());
    if (!all_finite(reals_of(module, rounded))) return {};
    operands.push_back(site.constant(rounded));
  }
  if (!scale.empty()) operands[1] = emit_scaled_weights(site, id, scale);
  if (!operands[1]) return {};
  if (gemm) gemm->beta = 1;
  return gemm ? site.emit(*gemm, operands) : site.emit_like(id, operands);
}

/// Matches a layer, as `y`, that nothing else reads.
inline constexpr auto layer = single_use(both(y, op_on<Conv, ConvTranspose, Gemm>(x)));

/// The constant `z` for each channel of the layer `y`.
inline PerChannel constant_per_channel(const Match& m) {
  return per_channel(m.module(), m[z], channels_of(m.module(), m[y]), m.type(m[y]).rank());
}

/// layer(x, w, b) * c = layer(x, w * c, b * c).
inline constexpr auto mul_into_weights = rule("mul-into-weights", op<Mul>(layer, constant(z)), [](Match& m) {
  return emit_affine(m, m[y], constant_per_channel(m), {});
});

/// layer(x, w, b) + c = layer(x, w, b + c).
inline constexpr auto add_into_bias = rule("add-into-bias", op<Add>(layer, constant(z)),
                                           [](Match& m) { return emit_affine(m, m[y], {}, constant_per_channel(m)); });

/// BatchNormalization(layer(x)) = layer(x) * s + (shift - mean * s), where s = scale / sqrt(variance + epsilon).
inline constexpr auto batch_norm_into_weights =
    rule("batch-norm-into-weights", op_on<BatchNormalization>(layer), [](Match& m) -> NodeId {
      const auto norm = m.attributes<BatchNormalization>(m.node());
      if (m.call().result_count != 1 || norm.training_mode != 0 || norm.spatial == 0) return {};
      std::array<PerChannel, 4> given;
      for (std::size_t i = 0; i < given.size(); ++i) {
        given[i] = per_channel(m.module(), m.operand(i + 1), channels_of(m.module(), m[y]), 2);
        if (given[i].empty()) return {};
      }
      auto& [scale, shift, mean, variance] = given;
      for (std::size_t i = 0; i < scale.size(); ++i) {
        scale[i] /= std::sqrt(variance[i] + norm.epsilon);
        shift[i] -= mean[i] * scale[i];
      }
      return emit_affine(m, m[y], scale, shift);
    });

/// layer(x, w, zeros) = layer(x, w).
inline constexpr auto zero_bias =
    rule("zero-bias", op_on<Conv, ConvTranspose, Gemm, QLinearConv>(x), [](Match& m) -> NodeId {
      const bool is_quantized = is_call_of<QLinearConv>(m.module(), m.node());
      NodeIds operands = m.module().operands(m.node());
      if (operands.size() != (is_quantized ? 9U : 3U) || !is_all_zero(m.module(), operands.back())) return {};
      if (!is_quantized && m.module().context().is_exact()) return {};
      if (const auto gemm = as_call<Gemm>(m.module(), m.node()); gemm && !std::isfinite(gemm->beta)) return {};
      operands.pop_back();
      return m.emit_like(m.node(), operands);
    });

/// The rules of this file.
inline constexpr auto weight_rules = first_match(mul_into_weights, add_into_bias, batch_norm_into_weights, zero_bias);

}  // namespace pleat::onnx::rewrites
