// Picking and joining slabs of tensors along one axis.
#pragma once

#include "pleat/tensor/tensor.hpp"

namespace pleat::kernels {

/// The slabs of `data` at `positions` along `axis`, which must be in range, as a tensor of shape `shape`.
template <class = void>
Tensor gather(const Tensor& data, std::size_t axis, Span<std::int64_t> positions, Span<std::int64_t> shape) {
  if (positions.size() == 1) {
    // The picked axis has size 1, so dropping it or adding more like it is a view.
    const Tensor slab = data.sliced(axis, positions.front(), 1);
    Ints strides = slab.strides();
    strides.erase(strides.begin() + axis);
    while (strides.size() < shape.size()) strides.insert(strides.begin() + axis, 0);
    return slab.view(shape, strides);
  }
  NewTensor result(data.dtype(), shape);
  if (result.count() == 0) return result;
  const Tensor resident = data.resident();
  const Tensor source = resident.is_contiguous() ? resident : resident.dense();
  const std::int64_t inner = extent(source.shape(), axis + 1, source.rank());
  with_width(data.dtype(), [&]<class T>(std::type_identity<T>) {
    const T* block = reinterpret_cast<const T*>(source.address());
    T* next = result.data<T>();
    const std::int64_t pitch = source.shape()[axis] * inner;
    // Copies of these stay in registers, although `T` may alias anything.
    const std::int64_t width = inner;
    const Span<std::int64_t> picked = positions;
    for (std::int64_t outer = extent(source.shape(), 0, axis); outer > 0; --outer, block += pitch) {
      if (width == 1) {
        for (const std::int64_t position : picked) *next++ = block[position];
      } else {
        for (const std::int64_t position : picked) next = std::copy_n(block + position * width, width, next);
      }
    }
  });
  return result;
}

/// `parts`, joined along `axis` into a tensor of shape `shape`.
template <class = void>
Tensor concatenate(Span<Tensor> parts, std::size_t axis, Span<std::int64_t> shape) {
  NewTensor result(parts.front().dtype(), shape);
  auto* next = result.data<std::byte>();
  const std::int64_t step = result.strides()[axis] * to_signed(element_size(result.dtype()));
  for (const Tensor& part : parts) {
    if (part.count() == 0) continue;
    const Tensor from = part.resident();
    pleat::detail::copy_strided(result.dtype(), next, from.address(), from.shape(), {result.strides(), from.strides()});
    next += from.shape()[axis] * step;
  }
  return result;
}

}  // namespace pleat::kernels
