// Reading the bits of a tensor's elements as another type.
#pragma once

#include "pleat/kernels/cast.hpp"

namespace pleat::kernels {

/// The bytes of the elements of `tensor`, in row-major order, as a tensor of as many bytes. Dense ones are shared.
[[gnu::noinline]] inline Tensor relabeled(const Tensor& tensor, DType dtype, Span<std::int64_t> shape) {
  const auto owner = std::make_shared<const Tensor>(tensor.dense());
  return Tensor::borrow(dtype, shape, owner->address(), owner);
}

/// The same bits as elements of `dtype`, which has the same width. Dense elements of whole bytes are shared.
template <class Delay = void>
Tensor bit_cast(const Tensor& tensor, DType dtype) {
  const Ints& shape = tensor.shape();
  if (!is_sub_byte(dtype)) return relabeled(tensor, dtype, shape);
  // The spare bits of each byte must repeat the sign of a signed integer, and else be zero.
  return relabeled(cast<Delay>(relabeled(tensor, DType::u8, shape), is_integer(dtype) ? dtype : DType::u4), dtype,
                   shape);
}

}  // namespace pleat::kernels
