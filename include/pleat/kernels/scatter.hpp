// Writing updates to places of a tensor.
#pragma once

#include <cmath>

#include "pleat/kernels/carrier.hpp"
#include "pleat/kernels/places.hpp"
#include "pleat/tensor/elements.hpp"

namespace pleat::kernels {

/// How an update meets the element at its place.
enum class Update : std::uint8_t { replace, add, multiply, max, min };

namespace detail {

// Calls `action(element, update)` in the order of the updates.
template <class T, class Action>
Tensor updated(const Tensor& tensor, const Places& places, const Tensor& updates, Action action) {
  NewTensor result = NewTensor::copy_of(tensor);
  const Tensor dense = updates.dense();
  const std::int64_t width = extent(tensor.shape(), places.depth, tensor.rank());
  const T* from = dense.values<T>().data();
  T* const to = result.data<T>();
  for (const std::int64_t number : places.numbers.values<std::int64_t>()) {
    for (std::int64_t i = 0; i < width; ++i) action(to[number * width + i], *from++);
  }
  return result;
}

template <class T>
Result<Tensor> merge_updates(const Tensor& tensor, const Places& places, const Tensor& updates, Update how) {
  using Wrapping = std::conditional_t<std::is_integral_v<T>, std::uint64_t, T>;
  bool ambiguous = false;
  const auto merge = [&](T& element, T update) {
    if (how == Update::add || how == Update::multiply) {
      const auto a = static_cast<Wrapping>(element);
      const auto b = static_cast<Wrapping>(update);
      element = static_cast<T>(how == Update::add ? a + b : a * b);
      return;
    }
    if constexpr (std::is_floating_point_v<T>) {
      ambiguous |= std::isunordered(element, update);
      ambiguous |= element == update && std::signbit(element) != std::signbit(update);
    }
    element = how == Update::max ? std::max(element, update) : std::min(element, update);
  };
  const Tensor result = updated<T>(cast(tensor, dtype_of<T>), places, cast(updates, dtype_of<T>), merge);
  if (ambiguous) return decline("runtimes disagree on the extreme of a NaN, or of 0.0 and -0.0");
  return cast(result, tensor.dtype());
}

}  // namespace detail

/// `tensor` with `updates` applied in order to the slices at `places`. Declines to replace one slice by two different
/// updates, since runtimes need not keep their order.
template <class = void>
Result<Tensor> scatter(const Tensor& tensor, const Places& places, const Tensor& updates, Update how) {
  const DType dtype = tensor.dtype();
  if (how != Update::replace) {
    if (carrier_of(dtype) == DType::unknown) return decline("it does no arithmetic on ", dtype);
    return with_carrier(
        dtype, [&]<class T>(std::type_identity<T>) { return detail::merge_updates<T>(tensor, places, updates, how); });
  }
  const Tensor dense = updates.dense();
  Tensor result = with_width(dtype, [&]<class T>(std::type_identity<T>) {
    return detail::updated<T>(tensor, places, dense, [](T& element, const T& update) { element = update; });
  });
  if (!identical(take(result, places), dense)) return decline("one place has different updates");
  return result;
}

}  // namespace pleat::kernels
