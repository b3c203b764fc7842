// Rotary position embeddings.
#pragma once

#include "pleat/kernels/gather.hpp"
#include "pleat/ops/attention/heads.hpp"
#include "pleat/ops/lowering.hpp"
#include "pleat/ops/math/arithmetic.hpp"

namespace pleat::onnx {

/// Rotates pairs of each head's leading elements by angles whose cosines and sines are given for each position.
struct RotaryEmbedding : Composite<RotaryEmbedding> {
  static constexpr Signature signature{.name = "RotaryEmbedding", .versions = since(23), .inputs = {3, 4}};
  std::int64_t interleaved = 0;
  std::int64_t num_heads = 0;
  std::int64_t rotary_embedding_dim = 0;
  static constexpr auto fields(auto list) {
    return list(field("interleaved", &RotaryEmbedding::interleaved), field("num_heads", &RotaryEmbedding::num_heads),
                field("rotary_embedding_dim", &RotaryEmbedding::rotary_embedding_dim));
  }

  Type infer(Inference& in) const {
    if (!is_flag(interleaved)) return in.invalid("interleaved must be 0 or 1");
    const DType dtype = float_dtype(in, 0, 3);
    const HeadDims x = head_dims(in, 0, in[0].rank() == 3 ? std::optional(num_heads) : std::nullopt);
    const Dim rotated = rotary_embedding_dim != 0 ? Dim(rotary_embedding_dim) : x.size;
    if (rotary_embedding_dim < 0 || rotated.literal().value_or(0) % 2 != 0 || provably_less(x.size, rotated)) {
      return in.invalid("the elements to rotate are not pairs within a head");
    }
    const Dim pairs = floor_div(rotated, 2);
    const Dims table = in.has(3) ? Dims{in[1][0], pairs} : Dims{x.batch, x.length, pairs};
    require_shape(in, 1, dtype, table);
    require_shape(in, 2, dtype, table);
    require_shape(in, 3, DType::i64, {x.batch, x.length});
    return in.types().like(in[0], dtype);
  }

  Tensors lower(auto& g, const Evaluation& in) const {
    const Tensor x = split_heads(g[0], num_heads);
    const std::int64_t pairs = in[1].shape().back();
    const auto positions = in.ints(3);
    const auto is_outside = [&](std::int64_t position) { return position < 0 || position >= in[1].shape()[0]; };
    if (positions && std::ranges::any_of(*positions, is_outside)) return g.decline("a position is out of range");
    const auto table = [&](std::size_t i) {
      const Ints shape{x.shape()[0], 1, x.shape()[2], pairs};
      return g.widened(positions ? kernels::gather(in[i], 0, *positions, shape) : in[i].reshaped(shape));
    };
    // The first or the second elements of all pairs.
    const auto half = [&](const Tensor& heads, std::int64_t which) {
      return interleaved != 0 ? heads.sliced(3, which, pairs, 2) : heads.sliced(3, which * pairs, pairs);
    };
    const Tensor cos = table(1);
    const Tensor sin = table(2);
    const Tensor first = g(Sub{}, g(Mul{}, cos, half(x, 0)), g(Mul{}, sin, half(x, 1)));
    const Tensor second = g(Add{}, g(Mul{}, sin, half(x, 0)), g(Mul{}, cos, half(x, 1)));
    if (g.has_failed()) return Tensor();
    NewTensor result = NewTensor::copy_of(x);
    result.assign(half(result, 0), first);
    result.assign(half(result, 1), second);
    return in[0].rank() == 4 ? Tensor(result) : result.transposed(swap_heads);
  }
};

}  // namespace pleat::onnx
