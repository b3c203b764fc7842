// Testing a tensor for infinities and NaN.
#pragma once

#include <cmath>

#include "pleat/kernels/carrier.hpp"
#include "pleat/kernels/cast.hpp"

namespace pleat::kernels {

/// True if the floating-point `tensor` holds no infinity and no NaN.
template <class = void>
bool all_finite(const Tensor& tensor) {
  return with_float_carrier(tensor.dtype(), [&]<class T>(std::type_identity<T>) {
    const Tensor dense = cast(tensor, dtype_of<T>).dense();
    return std::ranges::all_of(dense.values<T>(), [](T value) { return std::isfinite(value); });
  });
}

}  // namespace pleat::kernels
