// Complex numbers as pairs of real ones, for kernels that treat both parts alike.
#pragma once

#include "pleat/kernels/bit_cast.hpp"

namespace pleat::kernels {

/// The real and imaginary parts of complex numbers, in row-major order under `shape`, which has twice their count.
inline Tensor complex_parts(const Tensor& tensor, Span<std::int64_t> shape) {
  return relabeled(tensor, tensor.dtype() == DType::c64 ? DType::f32 : DType::f64, shape);
}

/// Complex images [batch, channels, ...] as real ones with twice the channels: the real parts, then the imaginary.
inline Tensor parts_as_channels(const Tensor& images) {
  Ints shape = images.shape();
  const Tensor pairs = complex_parts(images, {shape[0], extent(shape, 1, shape.size()), 2});
  shape[1] *= 2;
  return pairs.transposed({0, 2, 1}).reshaped(shape);
}

/// The inverse of `parts_as_channels`, as a tensor of `shape`. `parts` holds f32 or f64.
inline Tensor channels_as_parts(const Tensor& parts, Span<std::int64_t> shape) {
  const Tensor pairs = parts.reshaped({shape[0], 2, extent(shape, 1, shape.size())}).transposed({0, 2, 1});
  return relabeled(pairs, parts.dtype() == DType::f32 ? DType::c64 : DType::c128, shape);
}

}  // namespace pleat::kernels
