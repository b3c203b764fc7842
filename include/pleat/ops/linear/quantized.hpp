// Products and convolutions of quantized operands.
#pragma once

#include "pleat/kernels/quantization.hpp"
#include "pleat/ops/linear/convolution.hpp"
#include "pleat/ops/linear/matmul.hpp"
#include "pleat/ops/math/functions.hpp"

namespace pleat::onnx {
namespace detail {

// Operand `i` holds 8-bit integers, and its zero point, operand `zero`, the same ones.
inline void require_bytes(Inference& in, std::size_t i, std::size_t zero) {
  const DType dtype = operand_dtype(
      in, [](DType type) { return type == DType::i8 || type == DType::u8; }, i, i + 1);
  if (dtype != DType::unknown) require_element_type(in, zero, dtype);
}

// Operands 0 and 3 are each followed by a scale and a zero point, and then come those of the result.
inline void require_quantized_operands(Inference& in) {
  require_bytes(in, 0, 2);
  require_bytes(in, 3, 5);
  require_bytes(in, 7, 7);
  for (const std::size_t scale : {1U, 4U, 6U}) float_dtype(in, scale, scale + 1);
}

// The parts of an operand that may each have a scale and a zero point of their own.
struct Slices {
  Ints shape;
  // The axis that a vector of parameters lies along.
  std::size_t along = 0;

  // The rows of a left factor or the columns of a right one: a parameter is the same all along the summed axis.
  static Slices of_factor(const Tensor& factor, bool is_left) {
    const std::size_t last = factor.rank() - 1;
    const std::size_t second_last = last > 0 ? last - 1 : 0;
    Slices slices{factor.shape(), is_left ? second_last : last};
    slices.shape[is_left ? last : second_last] = 1;
    return slices;
  }

  // `count` slices along the first of `rank` axes.
  static Slices leading(std::int64_t count, std::size_t rank) {
    Slices slices{Ints(rank, 1)};
    slices.shape[0] = count;
    return slices;
  }

  // `parameter`, which is a single value, a vector, or has a shape that broadcasts to the slices, in such a shape.
  Tensor spread(auto& g, const Tensor& parameter) const {
    Ints sizes = parameter.shape();
    if (sizes.size() == 1) {
      sizes = Ints(shape.size(), 1);
      sizes[along] = parameter.count();
    }
    const auto fits = [](std::int64_t size, std::int64_t target) { return size == 1 || size == target; };
    if (sizes.empty() || std::ranges::equal(sizes, shape, fits)) return parameter.reshaped(sizes);
    return g.decline("a scale or a zero point has a wrong shape");
  }

  // Operand `i` less its zero point, operand `i + 2`.
  Tensor centred(auto& g, const Evaluation& in, std::size_t i) const {
    return in.has(i + 2) ? g(Sub{}, g[i], spread(g, g[i + 2])) : g[i];
  }
};

// Integer `sums` of products of operands with the scales `left` and `right`, quantized by operands 6 and 7.
Tensor requantized(auto& g, const Evaluation& in, const Tensor& sums, const Tensor& left, const Tensor& right) {
  if (in[6].count() != 1 || in[7].count() != 1) return g.decline("the result has several scales or zero points");
  if (g.has_failed()) return {};
  const auto quantized_in = [&](DType dtype) {
    const auto real = [&](const Tensor& x) { return kernels::cast(x, dtype); };
    const Tensor factor = g(Div{}, g(Mul{}, real(left), real(right)), real(in[6].reshaped({})));
    const Tensor quotient = g(Mul{}, real(kernels::cast(sums, DType::i32)), factor);
    g.decline_if_any(
        quotient, [](double value) { return !(std::abs(value) < 0x1p30); }, "a scaled sum is too large");
    if (g.has_failed()) return Tensor();
    return kernels::quantize(kernels::cast(g(Round{}, quotient), DType::f32), in[7].reshaped({}), true);
  };
  Tensor result = quantized_in(DType::f32);
  if (!in.is_wary()) return result;
  const Tensor precise = quantized_in(DType::f64);
  if (g.has_failed() || identical(result, precise)) return result;
  return g.decline("the result depends on the precision of the scaling");
}

}  // namespace detail

/// MatMul of 8-bit integers less their zero points, in 32 bits.
struct MatMulInteger : Composite<MatMulInteger> {
  static constexpr Signature signature{.name = "MatMulInteger", .versions = since(10), .inputs = {2, 4}};

  Type infer(Inference& in) const {
    for (std::size_t i = 0; i < 2; ++i) detail::require_bytes(in, i, i + 2);
    return matrix_product_type(in, in[0], in[1], DType::i32);
  }

  static std::int64_t work(const Evaluation& in) { return MatMul::work(in); }

  Tensors lower(auto& g, const Evaluation& in) const {
    const Tensor a = detail::Slices::of_factor(in[0], true).centred(g, in, 0);
    return g(MatMul{}, a, detail::Slices::of_factor(in[1], false).centred(g, in, 1));
  }
};

/// Conv of 8-bit integers less their zero points, in 32 bits.
struct ConvInteger : GroupedWindow, Composite<ConvInteger> {
  static constexpr Signature signature{.name = "ConvInteger", .versions = since(10), .inputs = {2, 4}};

  Type infer(Inference& in) const {
    for (std::size_t i = 0; i < 2; ++i) detail::require_bytes(in, i, i + 2);
    return convolved_type(in, in[0], in[1], DType::i32);
  }

  static std::int64_t work(const Evaluation& in) { return convolution_work(in); }

  Tensors lower(auto& g, const Evaluation& in) const {
    const Tensor images = detail::Slices::leading(1, in[0].rank()).centred(g, in, 0);
    return convolved(g, images, detail::Slices::leading(in[1].shape()[0], in[1].rank()).centred(g, in, 1));
  }
};

/// MatMul between quantized operands and a quantized result.
struct QLinearMatMul : Composite<QLinearMatMul> {
  static constexpr Signature signature{
      .name = "QLinearMatMul", .versions = since(10), .inputs = {8}, .keep_unfolded = true};

  Type infer(Inference& in) const {
    detail::require_quantized_operands(in);
    return matrix_product_type(in, in[0], in[3], in[7].dtype());
  }

  static std::int64_t work(const Evaluation& in) { return MatMul::work(in); }

  Tensors lower(auto& g, const Evaluation& in) const {
    const auto rows = detail::Slices::of_factor(in[0], true);
    const auto columns = detail::Slices::of_factor(in[3], false);
    Tensor a = rows.centred(g, in, 0);
    Tensor b = columns.centred(g, in, 3);
    // The product keeps both axes of its matrices, so that the scales line up.
    if (in[0].rank() == 1) a = g.reshape(a, {1, in[0].count()});
    if (in[3].rank() == 1) b = g.reshape(b, {in[3].count(), 1});
    const Tensor row_scales = rows.spread(g, in[1]);
    const Tensor column_scales = columns.spread(g, in[4]);
    return detail::requantized(g, in, g(MatMul{}, a, b), row_scales, column_scales);
  }
};

/// Conv between quantized operands and a quantized result. The bias is added to the integer sums.
struct QLinearConv : GroupedWindow, Composite<QLinearConv> {
  static constexpr Signature signature{
      .name = "QLinearConv", .versions = since(10), .inputs = {8, 9}, .keep_unfolded = true};

  Type infer(Inference& in) const {
    detail::require_quantized_operands(in);
    require_shape(in, 8, DType::i32, {in[3][0]});
    return convolved_type(in, in[0], in[3], in[7].dtype());
  }

  static std::int64_t work(const Evaluation& in) { return convolution_work(in, 3); }

  Tensors lower(auto& g, const Evaluation& in) const {
    const std::size_t rank = in[0].rank();
    const std::int64_t features = in[3].shape()[0];
    const auto whole = detail::Slices::leading(1, rank);
    const Tensor images = whole.centred(g, in, 0);
    Tensor sums = convolved(g, images, detail::Slices::leading(features, rank).centred(g, in, 3));
    if (in.has(8)) sums = g(Add{}, sums, g.per_channel(8, rank));
    const Tensor image_scale = whole.spread(g, in[1]);
    return detail::requantized(g, in, sums, image_scale, detail::Slices::leading(features, rank - 1).spread(g, in[4]));
  }
};

}  // namespace pleat::onnx
