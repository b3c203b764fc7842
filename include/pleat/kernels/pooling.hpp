// Sums and maxima over a sliding window. Padding takes no part in either.
#pragma once

#include <limits>

#include "pleat/kernels/carrier.hpp"
#include "pleat/kernels/window.hpp"

namespace pleat::kernels {
namespace detail {

inline Ints pooled_shape(const Tensor& images, const Window& window) {
  return with_planes(images.shape()[0], images.shape()[1], window.shape(&WindowAxis::positions));
}

}  // namespace detail

/// The sum of each window over `images`, which hold a floating-point carrier. No axis of `window` is empty.
template <class = void>
Tensor window_sums(const Tensor& images, const Window& window) {
  const Tensor source = images.dense();
  NewTensor sums = NewTensor::zeros(images.dtype(), detail::pooled_shape(images, window));
  with_float_carrier(images.dtype(), [&]<class T>(std::type_identity<T>) {
    const T* const image = source.values<T>().data();
    T* const sum = sums.data<T>();
    for_each_tap_run(window, extent(images.shape(), 0, 2), window.count(&WindowAxis::positions), [&](TapRun run) {
      add_run(sum + run.position, run.position_step, image + run.place, run.place_step, run.length);
    });
  });
  return sums;
}

/// The greatest element of each window, and where it is.
struct WindowMaxima {
  /// Minus infinity where a window holds nothing greater. NaNs are passed over.
  Tensor values;
  /// The row-major offset of the first such element in the whole tensor, or -1. Absent unless asked for.
  Tensor places;
};

/// The maximum of each window over `images`, which hold a floating-point carrier. No axis of `window` is empty.
template <class = void>
WindowMaxima window_maxima(const Tensor& images, const Window& window, bool with_places) {
  const Tensor source = images.dense();
  NewTensor maxima(images.dtype(), detail::pooled_shape(images, window));
  NewTensor places(DType::i64, with_places ? maxima.shape() : Ints{0});
  auto* const place = places.data<std::int64_t>();
  std::fill_n(place, places.count(), -1);
  with_float_carrier(images.dtype(), [&]<class T>(std::type_identity<T>) {
    const T* const image = source.values<T>().data();
    T* const greatest = maxima.data<T>();
    std::fill_n(greatest, maxima.count(), -std::numeric_limits<T>::infinity());
    for_each_tap_run(window, extent(images.shape(), 0, 2), window.count(&WindowAxis::positions), [&](TapRun run) {
      for (; run.length > 0; --run.length, run.position += run.position_step, run.place += run.place_step) {
        if (with_places && image[run.place] > greatest[run.position]) place[run.position] = run.place;
        greatest[run.position] = std::max(greatest[run.position], image[run.place]);
      }
    });
  });
  return {maxima, with_places ? Tensor(places) : Tensor()};
}

/// Row-major `places` in the images of `window`, renumbered so that each image is column-major.
inline Tensor column_major_places(const Tensor& places, const Window& window) {
  NewTensor result = NewTensor::copy_of(places);
  const std::int64_t image = window.count(&WindowAxis::image);
  for (std::int64_t& place : std::span(result.data<std::int64_t>(), to_index(result.count()))) {
    std::int64_t rest = place % image;
    std::int64_t reversed = 0;
    for (std::size_t axis = window.axes.size(); axis > 0; --axis) {
      const std::int64_t size = window.axes[axis - 1].image;
      reversed = reversed * size + rest % size;
      rest /= size;
    }
    place = place / image * image + reversed;
  }
  return result;
}

}  // namespace pleat::kernels
