// Reading the bits of a tensor's elements as another type.
#pragma once

#include "pleat/kernels/cast.hpp"

namespace pleat::kernels {

/// The same bits as elements of `dtype`, which has the same width. Dense elements of whole bytes are shared.
template <class Delay = void>
Tensor bit_cast(const Tensor& tensor, DType dtype) {
  const auto relabeled = [](const Tensor& source, DType label) {
    const auto owner = std::make_shared<const Tensor>(source.dense());
    return Tensor::borrow(label, owner->shape(), owner->address(), owner);
  };
  if (!is_sub_byte(dtype)) return relabeled(tensor, dtype);
  // The spare bits of each byte must repeat the sign of a signed integer, and else be zero.
  return relabeled(cast<Delay>(relabeled(tensor, DType::u8), is_integer(dtype) ? dtype : DType::u4), dtype);
}

}  // namespace pleat::kernels
