// Sampling images at arbitrary points, and making such points.
#pragma once

#include "pleat/kernels/finite.hpp"
#include "pleat/kernels/sampling.hpp"
#include "pleat/kernels/window.hpp"

namespace pleat::kernels {

/// How an image goes on past its edges.
enum class Surround : std::uint8_t { zeros, edge, mirror };

/// How to sample at a point.
struct PointSampling {
  /// The filter to interpolate with; without one, the nearest element is taken, and the even one of two.
  std::optional<Filter> filter = Filter{};
  Surround surround = Surround::zeros;
  /// The image ends at the centres of its outer elements, not at their outer sides.
  bool ends_at_centres = false;

  /// The number of elements along one axis that a sample reads.
  std::int64_t width() const { return !filter ? 1 : filter->cubic ? 4 : 2; }

  /// The number of elements that a sample of `rank` axes reads, clamped to the range of the type.
  std::int64_t tap_count(std::size_t rank) const {
    std::int64_t count = 1;
    for (std::size_t axis = 0; axis < rank; ++axis) count = saturating_multiply(count, width());
    return count;
  }

  /// The position in an axis of `size` elements that stands for `position`; nothing where the image is 0.
  std::optional<std::int64_t> inside(std::int64_t position, std::int64_t size) const {
    if (position >= 0 && position < size) return position;
    if (surround == Surround::zeros) return std::nullopt;
    if (surround == Surround::edge || size == 1) return std::clamp<std::int64_t>(position, 0, size - 1);
    const std::int64_t period = 2 * (ends_at_centres ? size - 1 : size);
    const std::int64_t phase = position - floor_quotient(position, period) * period;
    return phase < size ? phase : period - phase - (ends_at_centres ? 0 : 1);
  }

  /// Replaces each of `taps` by those that one more axis, of `size` elements, makes of it at `coordinate`.
  void add_axis(std::vector<Tap>& taps, double coordinate, std::int64_t size) const {
    const std::size_t outer = taps.size();
    const double first = filter ? std::floor(coordinate) - (filter->cubic ? 1 : 0) : std::nearbyint(coordinate);
    for (std::int64_t step = 0; step < width(); ++step) {
      const double at = first + static_cast<double>(step);
      const auto position = inside(static_cast<std::int64_t>(at), size);
      const double weight = filter ? filter->weight(std::abs(at - coordinate)) : 1;
      for (std::size_t i = 0; position && i < outer; ++i) {
        taps.push_back({taps[i].position * size + *position, taps[i].weight * weight});
      }
    }
    taps.erase(taps.begin(), taps.begin() + to_signed(outer));
  }
};

/// Samples `images` of shape [batch, channels, spatial...] at `points`, a dense f64 tensor of shape [batch, count,
/// spatial axes] that counts in elements. The result has the shape [batch, channels, count] and the images' carrier.
template <class = void>
Result<Tensor> sample_points(const Tensor& images, const Tensor& points, const PointSampling& how) {
  constexpr std::int64_t most_taps = 4096;
  // From here on a float has no fraction.
  constexpr double far = 0x1p23;
  const Ints& shape = images.shape();
  if (images.count() == 0) return decline("there is nothing to sample");
  if (how.tap_count(shape.size() - 2) > most_taps) return decline("a sample reads too many elements");
  if (how.filter && !all_finite(images)) return decline("runtimes disagree on how far an infinity or NaN spreads");
  if (!std::ranges::all_of(points.values<double>(), [](double x) { return std::abs(x) < far; })) {
    return decline("a point is too far away or not a number");
  }
  const Tensor source = cast(images, DType::f64).dense();
  const std::int64_t count = points.shape()[1];
  const std::int64_t area = extent(shape, 2, shape.size());
  NewTensor result(DType::f64, {shape[0], shape[1], count});
  const double* coordinate = points.values<double>().data();
  const double* const elements = source.values<double>().data();
  auto* const samples = result.data<double>();
  std::vector<Tap> taps;
  for (std::int64_t point = 0; point < shape[0] * count; ++point) {
    taps.assign(1, {0, 1});
    for (std::size_t axis = 2; axis < shape.size(); ++axis) how.add_axis(taps, *coordinate++, shape[axis]);
    for (std::int64_t channel = 0; channel < shape[1]; ++channel) {
      const std::int64_t plane = point / count * shape[1] + channel;
      // Adding to -0.0 keeps the sign of a copied zero.
      double sum = taps.empty() ? 0.0 : -0.0;
      for (const Tap& tap : taps) sum += tap.weight * elements[plane * area + tap.position];
      samples[plane * count + point % count] = sum;
    }
  }
  return cast(result, carrier_of(images.dtype()));
}

/// The points of `grid` for `sample_points`. The grid lists the last of the axes of `sizes` first, and spans each from
/// -1 to 1.
template <class = void>
Result<Tensor> grid_points(const Tensor& grid, Span<std::int64_t> sizes, const PointSampling& how) {
  const std::int64_t rank = std::ssize(sizes);
  NewTensor points = NewTensor::copy_of(cast(grid, DType::f64).sliced(grid.rank() - 1, rank - 1, rank, -1));
  const auto unscaled = [&]<class T>(T x, T size) {
    return how.ends_at_centres ? (x + 1) / 2 * (size - 1) : ((x + 1) * size - 1) / 2;
  };
  const bool is_clamped_cubic = how.filter && how.filter->cubic && how.surround == Surround::edge;
  const double margin = how.ends_at_centres ? 0 : 0.5;
  for (std::int64_t i = 0; i < points.count(); ++i) {
    double& x = points.data<double>()[i];
    const auto size = static_cast<double>(sizes[to_index(i % rank)]);
    const double exact = unscaled(x, size);
    x = grid.dtype() == DType::f64 ? exact : unscaled(static_cast<float>(x), static_cast<float>(size));
    if (!how.filter && std::nearbyint(x) != std::nearbyint(exact)) {
      return decline("rounding errors decide which element is taken");
    }
    if (is_clamped_cubic && (x < -margin || x > size - 1 + margin)) {
      return decline("runtimes disagree on cubic samples past the border");
    }
  }
  return points.reshaped({grid.shape()[0], extent(grid.shape(), 1, grid.rank() - 1), rank});
}

/// The places of all taps of `window` at all its positions, moved by `offsets` of shape [batch, taps, spatial axes,
/// positions], as points for `sample_points`.
template <class = void>
Tensor displaced_taps(const Window& window, const Tensor& offsets) {
  NewTensor points = NewTensor::copy_of(cast(offsets, DType::f64).transposed({0, 1, 3, 2}));
  const Ints tap_strides = row_major_strides(window.shape(&WindowAxis::taps));
  const Ints position_strides = row_major_strides(window.shape(&WindowAxis::positions));
  const Ints& shape = points.shape();
  auto* next = points.data<double>();
  for (std::int64_t point = 0; point < extent(shape, 0, 3); ++point) {
    for (std::size_t i = 0; i < window.axes.size(); ++i) {
      const WindowAxis& axis = window.axes[i];
      *next++ += static_cast<double>(
          axis.place(point / position_strides[i] % axis.positions, point / shape[2] / tap_strides[i] % axis.taps));
    }
  }
  return points.reshaped({shape[0], shape[1] * shape[2], shape[3]});
}

/// An f64 matrix with a row for each element of an image of shape `sizes`: its coordinates between -1 and 1, last axis
/// first, and then a 1. With `ends_at_centres`, no size may be 1.
inline Tensor homogeneous_grid(Span<std::int64_t> sizes, bool ends_at_centres) {
  NewTensor grid(DType::f64, {extent(sizes, 0, sizes.size()), std::ssize(sizes) + 1});
  auto* next = grid.data<double>();
  for (std::int64_t row = 0; row < grid.shape()[0]; ++row) {
    std::int64_t rest = row;
    for (std::size_t axis = sizes.size(); axis-- > 0; rest /= sizes[axis]) {
      const std::int64_t size = sizes[axis];
      *next++ =
          static_cast<double>(2 * (rest % size) + 1 - size) / static_cast<double>(size - (ends_at_centres ? 1 : 0));
    }
    *next++ = 1;
  }
  return grid;
}

}  // namespace pleat::kernels
