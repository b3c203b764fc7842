// Convolutions as matrix products. The patch matrix has a row for each channel and tap, and a column for each position.
#pragma once

#include "pleat/kernels/matmul.hpp"
#include "pleat/kernels/window.hpp"

namespace pleat::kernels {
namespace detail {

// A share of a convolution whose patch matrix fits the cache: some positions of one group of one batch item.
struct Band {
  Window window;
  // Counts the groups of all batch items.
  std::int64_t slab;
  std::int64_t first_position;
  std::int64_t positions;
};

// Bands of the same positions follow each other, from slab 0 on.
inline void for_each_band(const Window& window, std::int64_t slabs, std::int64_t patch_rows,
                          FunctionRef<void(const Band&)> action) {
  constexpr std::int64_t patch_elements = std::int64_t{1} << 18;
  const WindowAxis outer = window.axes.front();
  const std::int64_t line = window.count(&WindowAxis::positions) / outer.positions;
  const std::int64_t lines = std::max<std::int64_t>(1, patch_elements / patch_rows / line);
  Band band{window, 0, 0, 0};
  for (std::int64_t first = 0; first < outer.positions; first += lines) {
    WindowAxis& part = band.window.axes.front();
    part.positions = std::min(lines, outer.positions - first);
    part.before = outer.before - first * outer.stride;
    band.first_position = first * line;
    band.positions = part.positions * line;
    for (band.slab = 0; band.slab < slabs; ++band.slab) action(band);
  }
}

}  // namespace detail

/// Convolves `images` of shape [batch, channels, ...] with `filters` of shape [features, channels / groups, ...]. Both
/// hold the same carrier type. No axis of `window` is empty.
template <class = void>
Tensor convolve(const Tensor& images, const Tensor& filters, std::int64_t groups, const Window& window) {
  const std::int64_t batch = images.shape()[0];
  const Ints shape = with_planes(batch, filters.shape()[0], window.shape(&WindowAxis::positions));
  if (element_count(shape) == 0 || filters.count() == 0) return NewTensor::zeros(images.dtype(), shape);
  NewTensor result(images.dtype(), shape);

  const Tensor source = images.dense();
  const Tensor weights = filters.dense();
  const std::int64_t features = filters.shape()[0] / groups;
  const std::int64_t channels = filters.shape()[1];
  const std::int64_t taps = window.count(&WindowAxis::taps);
  const std::int64_t positions = window.count(&WindowAxis::positions);
  const std::int64_t depth = channels * taps;
  // A window that visits each element once has the image for its patch matrix.
  const bool is_pointwise = std::ranges::all_of(window.axes, [](const WindowAxis& axis) {
    return axis.taps == 1 && axis.stride == 1 && axis.before == 0 && axis.positions == axis.image;
  });
  std::optional<NewTensor> patches;
  with_ring(images.dtype(), [&]<class T>(std::type_identity<T>) {
    detail::for_each_band(window, batch * groups, depth, [&](const detail::Band& band) {
      const T* const image = source.values<T>().data() + band.slab * channels * window.count(&WindowAxis::image);
      const MatrixView<T> target{result.data<T>() + band.slab * features * positions + band.first_position, features,
                                 band.positions, positions};
      const MatrixView<const T> filter{weights.values<T>().data() + band.slab % groups * features * depth, features,
                                       depth};
      if (is_pointwise)
        return set_product<T>(target, filter, {image + band.first_position, depth, band.positions, positions});
      // The first band is the largest. All slabs have their padding in the same places, so it is cleared once.
      if (!patches) patches.emplace(images.dtype(), Span<std::int64_t>{depth, band.positions});
      T* const patch = patches->data<T>();
      if (band.slab == 0) std::memset(patch, 0, to_index(depth * band.positions) * sizeof(T));
      for_each_tap_run(band.window, channels, taps * band.positions, [&](const TapRun& run) {
        pleat::detail::copy_run(patch + run.tap * band.positions + run.position, image + run.place,
                                {run.length, {run.position_step, run.place_step}});
      });
      set_product<T>(target, filter, {patch, depth, band.positions});
    });
  });
  return result;
}

/// The transpose of `convolve`: spreads `inputs`, which have one element for each position of `window`, over its image.
/// `filters` have the shape [channels of the inputs, channels of the result / groups, ...]. Both hold the same
/// floating-point carrier. No axis of `window` is empty.
template <class = void>
Tensor convolve_transposed(const Tensor& inputs, const Tensor& filters, std::int64_t groups, const Window& window) {
  const std::int64_t batch = inputs.shape()[0];
  const std::int64_t channels = filters.shape()[1];
  NewTensor result =
      NewTensor::zeros(inputs.dtype(), with_planes(batch, channels * groups, window.shape(&WindowAxis::image)));
  if (result.count() == 0 || filters.count() == 0) return result;

  const std::int64_t features = filters.shape()[0] / groups;
  const std::int64_t taps = window.count(&WindowAxis::taps);
  const std::int64_t positions = window.count(&WindowAxis::positions);
  const std::int64_t depth = channels * taps;
  const Tensor source = inputs.dense();
  const Tensor weights = filters.reshaped({groups, features, depth}).transposed({0, 2, 1}).dense();
  with_float_carrier(inputs.dtype(), [&]<class T>(std::type_identity<T>) {
    detail::for_each_band(window, batch * groups, depth, [&](const detail::Band& band) {
      const T* const input = source.values<T>().data() + band.slab * features * positions + band.first_position;
      NewTensor patches(inputs.dtype(), {depth, band.positions});
      T* const patch = patches.data<T>();
      set_product<T>({patch, depth, band.positions},
                     {weights.values<T>().data() + band.slab % groups * depth * features, depth, features},
                     {input, features, band.positions, positions});
      T* const image = result.data<T>() + band.slab * channels * window.count(&WindowAxis::image);
      for_each_tap_run(band.window, channels, taps * band.positions, [&](const TapRun& run) {
        add_run(image + run.place, run.place_step, patch + run.tap * band.positions + run.position, run.position_step,
                run.length);
      });
    });
  });
  return result;
}

}  // namespace pleat::kernels
