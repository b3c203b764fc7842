// Linear quantization. Scales and zero points broadcast to the data.
#pragma once

#include "pleat/kernels/arithmetic.hpp"

namespace pleat::kernels {

/// Repeats each position along `axis` `block` times, up to `length` positions in all. The last block may be short.
inline Tensor repeat_blocks(const Tensor& tensor, std::size_t axis, std::int64_t block, std::int64_t length) {
  Ints shape = tensor.shape();
  const Ints split{extent(shape, 0, axis), shape[axis], 1, extent(shape, axis + 1, shape.size())};
  const std::int64_t repeats = std::min(block, length);
  shape[axis] *= repeats;
  const Tensor repeated = tensor.reshaped(split).broadcast_to({split[0], split[1], repeats, split[3]}).dense();
  return repeated.reshaped(shape).sliced(axis, 0, length);
}

/// `quotient + zero_point` in the type of `zero_point`, which has at most 16 bits. For integers the quotient is
/// rounded first, and the sum always saturates.
template <class Delay = void>
Tensor quantize(const Tensor& quotient, const Tensor& zero_point, bool saturate) {
  const DType dtype = zero_point.dtype();
  if (is_floating(dtype)) {
    return map_elements<Delay>(loop_of<float, float>(Add{}), {quotient, zero_point}, dtype, {.saturate = saturate});
  }
  const auto codes = static_cast<float>(1 << info(dtype).bits);
  const float low = info(dtype).kind == DTypeKind::signed_integer ? -codes / 2 : 0;
  return map<float, float>({quotient, zero_point}, dtype,
                           [=](float x, float zero) { return Clamp{}(Round{}(x) + zero, low, low + codes - 1); });
}

/// `(x - zero_point) * scale`, computed in float and rounded to `dtype`.
template <class = void>
Tensor dequantize(const Tensor& x, const Tensor& scale, const Tensor& zero_point, DType dtype) {
  return map<float, float, float>({x, scale, zero_point}, dtype,
                                  [](float code, float step, float zero) { return (code - zero) * step; });
}

}  // namespace pleat::kernels
