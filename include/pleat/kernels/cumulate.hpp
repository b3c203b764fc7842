// Running sums and products.
#pragma once

#include "pleat/kernels/carrier.hpp"
#include "pleat/kernels/cast.hpp"

namespace pleat::kernels {

/// How a running total is taken.
struct Cumulation {
  /// Multiply instead of adding.
  bool product = false;
  /// Leave each element out of its own total.
  bool exclusive = false;
  /// Start from the far end.
  bool reverse = false;
};

namespace detail {

template <class T>
Tensor cumulate_as(const Tensor& tensor, std::size_t axis, Cumulation how) {
  const Tensor dense = cast(tensor, dtype_of<T>).dense();
  NewTensor result(dense.dtype(), dense.shape());
  const std::int64_t length = dense.shape()[axis];
  const std::int64_t inner = extent(dense.shape(), axis + 1, dense.rank());
  const std::int64_t step = how.reverse ? -inner : inner;
  for (std::int64_t block = 0; block < dense.count(); block += length * inner) {
    const std::int64_t start = block + (how.reverse ? (length - 1) * inner : 0);
    const T* from = dense.values<T>().data() + start;
    T* to = result.data<T>() + start;
    for (std::int64_t i = 0; i < inner; ++i) to[i] = how.exclusive ? T(how.product ? 1 : 0) : from[i];
    for (std::int64_t row = 1; row < length; ++row, to += step) {
      const T* next = from + (how.exclusive ? row - 1 : row) * step;
      for (std::int64_t i = 0; i < inner; ++i) to[step + i] = how.product ? to[i] * next[i] : to[i] + next[i];
    }
  }
  return cast(result, tensor.dtype());
}

}  // namespace detail

/// The running totals of real numbers along `axis`. Integers wrap around.
template <class = void>
Tensor cumulate(const Tensor& tensor, std::size_t axis, Cumulation how) {
  if (!is_floating(tensor.dtype())) return detail::cumulate_as<std::uint64_t>(tensor, axis, how);
  return with_float_carrier(tensor.dtype(),
                            [&]<class T>(std::type_identity<T>) { return detail::cumulate_as<T>(tensor, axis, how); });
}

}  // namespace pleat::kernels
