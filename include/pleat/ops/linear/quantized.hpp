// Products and convolutions of quantized operands.
#pragma once

#include "pleat/ops/linear/convolution.hpp"
#include "pleat/ops/linear/matmul.hpp"

namespace pleat::onnx {

/// Makes the call invalid unless operands 0 and 1 hold 8-bit integers, and their zero points 2 and 3 the same ones.
inline void require_bytes_with_zero_points(Inference& in) {
  for (std::size_t i = 0; i < 2; ++i) {
    const DType dtype = in[i].dtype();
    if (dtype == DType::unknown) continue;
    if (dtype != DType::i8 && dtype != DType::u8) in.invalid("operand ", i, " cannot hold ", dtype);
    require_element_type(in, i + 2, dtype);
  }
}

/// Operand `i` less its zero point, operand `i + 2`, as a step of the `Lowering` `g`. The zero point is a single value,
/// or has the shape `slices` or one that broadcasts to it, or is a vector along the axis `along` of that shape.
Tensor without_zero_point(auto& g, const Evaluation& in, std::size_t i, const Ints& slices, std::size_t along) {
  if (!in.has(i + 2)) return g[i];
  Ints shape = in[i + 2].shape();
  if (shape.size() == 1) {
    shape = Ints(slices.size(), 1);
    shape[along] = in[i + 2].count();
  }
  const auto fits = [](std::int64_t size, std::int64_t target) { return size == 1 || size == target; };
  if (!shape.empty() && !std::ranges::equal(shape, slices, fits)) return g.decline("a zero point has a wrong shape");
  return g(Sub{}, g[i], g[i + 2].reshaped(shape));
}

/// MatMul of 8-bit integers less their zero points, in 32 bits.
struct MatMulInteger : Composite<MatMulInteger> {
  static constexpr Signature signature{.name = "MatMulInteger", .versions = since(10), .inputs = {2, 4}};

  Type infer(Inference& in) const {
    require_bytes_with_zero_points(in);
    return matrix_product_type(in, in[0], in[1], DType::i32);
  }

  static std::int64_t work(const Evaluation& in) { return MatMul::work(in); }

  Tensors lower(auto& g, const Evaluation& in) const {
    // A zero point is the same all along the summed axis.
    const auto operand = [&](std::size_t i) {
      Ints slices = in[i].shape();
      const std::size_t last = slices.size() - 1;
      const std::size_t second_last = last > 0 ? last - 1 : 0;
      slices[i == 0 ? last : second_last] = 1;
      return without_zero_point(g, in, i, slices, i == 0 ? second_last : last);
    };
    const Tensor a = operand(0);
    return g(MatMul{}, a, operand(1));
  }
};

/// Conv of 8-bit integers less their zero points, in 32 bits.
struct ConvInteger : GroupedWindow, Composite<ConvInteger> {
  static constexpr Signature signature{.name = "ConvInteger", .versions = since(10), .inputs = {2, 4}};

  Type infer(Inference& in) const {
    require_bytes_with_zero_points(in);
    return convolved_type(in, in[0], in[1], DType::i32);
  }

  static std::int64_t work(const Evaluation& in) { return convolution_work(in); }

  Tensors lower(auto& g, const Evaluation& in) const {
    Ints slices(in[0].rank(), 1);
    const Tensor images = without_zero_point(g, in, 0, slices, 0);
    slices[0] = in[1].shape()[0];
    return convolved(g, in, images, without_zero_point(g, in, 1, slices, 0));
  }
};

/// MatMul between quantized operands and a quantized result. It has no kernel.
struct QLinearMatMul {
  static constexpr Signature signature{
      .name = "QLinearMatMul", .versions = since(10), .inputs = {8}, .keep_unfolded = true};

  Type infer(Inference& in) const { return matrix_product_type(in, in[0], in[3], in[7].dtype()); }
};

/// Conv between quantized operands and a quantized result. It has no kernel.
struct QLinearConv : GroupedWindow {
  static constexpr Signature signature{
      .name = "QLinearConv", .versions = since(10), .inputs = {8, 9}, .keep_unfolded = true};

  Type infer(Inference& in) const { return convolved_type(in, in[0], in[3], in[7].dtype()); }
};

}  // namespace pleat::onnx
