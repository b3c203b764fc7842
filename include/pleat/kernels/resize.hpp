// Resizing a tensor, one axis at a time.
#pragma once

#include "pleat/kernels/eigen.hpp"

#include "pleat/kernels/finite.hpp"
#include "pleat/kernels/places.hpp"
#include "pleat/kernels/sampling.hpp"

namespace pleat::kernels {

/// How to resize.
struct Resizing {
  Alignment alignment = Alignment::half_pixel;
  /// The filter to interpolate with; without one, the nearest element is taken.
  std::optional<Filter> filter{};
  Nearest rounding = Nearest::half_down;
  /// The value of samples that a crop takes from outside the tensor.
  float outside = 0;
  /// Decline where runtimes may differ in more than the last places.
  bool is_wary = true;
};

namespace detail {

// The coordinates of an axis's samples, moved near the axis, and the samples that a crop takes from outside it.
struct AxisSamples {
  std::vector<double> coordinates;
  Ints outside;
};

// Declines where a runtime's rounding errors decide more than the last places.
inline Result<AxisSamples> axis_samples(const ResizedAxis& axis, const Resizing& how, bool in_double) {
  const auto last = static_cast<double>(axis.from - 1);
  const auto is_outside = [&](double x) { return how.alignment == Alignment::crop && (x < 0 || x > last); };
  AxisSamples samples;
  for (std::int64_t position = 0; position < axis.to; ++position) {
    const auto exact = axis.coordinate<double>(how.alignment, position);
    const double rough = axis.coordinate<float>(how.alignment, position);
    if (!std::isfinite(exact) || !std::isfinite(rough)) return decline("a coordinate is not finite");
    const std::int64_t nearest = axis.nearest(exact, how.rounding);
    if (how.is_wary &&
        (is_outside(exact) != is_outside(rough) || (!how.filter && nearest != axis.nearest(rough, how.rounding)))) {
      return decline("rounding errors decide which element is taken");
    }
    const bool stays = how.filter ? exact == static_cast<double>(position) : nearest == position;
    if (axis.scale<float>() == 1 && (!stays || is_outside(exact))) {
      return decline("runtimes disagree on moving samples at a scale of 1");
    }
    if (is_outside(exact)) samples.outside.push_back(position);
    samples.coordinates.push_back(is_outside(exact) ? 0 : in_double ? exact : rough);
  }
  return samples;
}

template <class T>
Tensor interpolate(const Tensor& dense, std::size_t along, const ResizedAxis& axis, Span<double> coordinates,
                   const Filter& filter) {
  using Row = Eigen::Array<T, Eigen::Dynamic, 1>;
  std::vector<Tap> taps;
  std::vector<std::size_t> ends;
  std::vector<Tap> found;
  for (const double coordinate : coordinates) {
    filter.taps(axis, coordinate, found);
    taps.insert(taps.end(), found.begin(), found.end());
    ends.push_back(taps.size());
  }
  Ints shape = dense.shape();
  shape[along] = axis.to;
  NewTensor result = NewTensor::zeros(dense.dtype(), shape);
  const std::int64_t inner = extent(shape, along + 1, shape.size());
  const T* from = dense.values<T>().data();
  T* to = result.data<T>();
  for (std::int64_t block = extent(shape, 0, along); block > 0; --block, from += axis.from * inner) {
    const Tap* tap = taps.data();
    for (const std::size_t end : ends) {
      for (; tap != taps.data() + end; ++tap) {
        const auto weight = static_cast<T>(tap->weight);
        if (inner == 1) {
          *to += weight * from[tap->position];
        } else {
          Eigen::Map<Row>(to, inner) += weight * Eigen::Map<const Row>(from + tap->position * inner, inner);
        }
      }
      to += inner;
    }
  }
  return result;
}

template <class = void>
Tensor resize_axis(const Tensor& tensor, std::size_t along, const ResizedAxis& axis, Span<double> coordinates,
                   const Resizing& how) {
  if (how.filter) {
    return with_float_carrier(tensor.dtype(), [&]<class T>(std::type_identity<T>) {
      return interpolate<T>(tensor, along, axis, coordinates, *how.filter);
    });
  }
  Ints positions;
  for (const double coordinate : coordinates) positions.push_back(axis.nearest(coordinate, how.rounding));
  return take_along(tensor, positions, along);
}

}  // namespace detail

/// Resizes a tensor that is not empty to a shape that is not empty, with one entry of `axes` for each axis.
template <class = void>
Result<Tensor> resize(const Tensor& tensor, Span<ResizedAxis> axes, const Resizing& how) {
  const DType dtype = tensor.dtype();
  Tensor result = tensor;
  if (how.filter) {
    if (!is_floating(dtype)) return decline("the rounding of interpolated ", dtype, " is not defined");
    result = cast(tensor, carrier_of(dtype)).dense();
    if (how.is_wary && !all_finite(result)) return decline("runtimes disagree on how far an infinity or NaN spreads");
  }
  std::vector<Ints> outside(axes.size());
  // Shrinking first keeps each step no larger than the operand or the result.
  for (const bool shrinks : {true, false}) {
    for (std::size_t along = 0; along < axes.size(); ++along) {
      const ResizedAxis& axis = axes[along];
      if ((axis.to < axis.from) != shrinks) continue;
      const auto samples = detail::axis_samples(axis, how, dtype == DType::f64);
      if (!samples) return samples.failure();
      outside[along] = samples->outside;
      if (axis.scale<double>() != 1) result = detail::resize_axis(result, along, axis, samples->coordinates, how);
    }
  }
  if (how.filter) result = cast(result, dtype);
  if (std::ranges::all_of(outside, std::mem_fn(&Ints::empty))) return result;

  if (!is_floating(dtype)) return decline("the value outside a crop is a float, not ", dtype);
  const Tensor value = cast(Tensor::scalar(how.outside), dtype);
  NewTensor cropped = NewTensor::copy_of(result);
  for (std::size_t along = 0; along < axes.size(); ++along) {
    for (const std::int64_t position : outside[along]) {
      const Tensor slice = cropped.sliced(along, position, 1);
      cropped.assign(slice, value.broadcast_to(slice.shape()));
    }
  }
  return cropped;
}

}  // namespace pleat::kernels
