// The sliding window that convolutions and pools share.
#pragma once

#include "pleat/support/function_ref.hpp"
#include "pleat/tensor/tensor.hpp"

namespace pleat::kernels {

/// How a window slides along one axis of an image. At position `p`, tap `t` of the window lies on the image's element
/// `p * stride + t * dilation - before`. By default it visits each element once.
struct WindowAxis {
  std::int64_t image = 1;
  std::int64_t positions = image;
  std::int64_t taps = 1;
  std::int64_t stride = 1;
  std::int64_t dilation = 1;
  /// Padding in front of the image.
  std::int64_t before = 0;
  /// Padding behind it.
  std::int64_t after = 0;

  /// The place of a tap in the image. Places outside `[0, image)` are padding.
  std::int64_t place(std::int64_t position, std::int64_t tap) const {
    return position * stride + tap * dilation - before;
  }
  /// True if the last window reaches past the padding.
  bool overhangs() const { return place(positions - 1, taps - 1) >= image + after; }
};

/// A window over the spatial axes of a tensor of shape [batch, channels, spatial...]. Each channel is one plane.
struct Window {
  SmallVector<WindowAxis, 3> axes;

  /// One member of each axis, such as `&WindowAxis::positions`.
  Ints shape(std::int64_t WindowAxis::*member) const {
    Ints sizes;
    for (const WindowAxis& axis : axes) sizes.push_back(axis.*member);
    return sizes;
  }
  /// The product of one member over all axes, clamped to the range of the type.
  std::int64_t count(std::int64_t WindowAxis::*member) const {
    std::int64_t product = 1;
    for (const WindowAxis& axis : axes) product = saturating_multiply(product, axis.*member);
    return product;
  }
};

/// The shape [batch, channels, spatial...].
inline Ints with_planes(std::int64_t batch, std::int64_t channels, Span<std::int64_t> spatial) {
  Ints shape{batch, channels};
  shape.insert(shape.end(), spatial.begin(), spatial.end());
  return shape;
}

/// Evenly spaced window positions at which one tap lies inside the image. Offsets include those of the plane.
struct TapRun {
  /// The tap's row-major number.
  std::int64_t tap;
  std::int64_t length;
  std::int64_t position;
  std::int64_t position_step;
  std::int64_t place;
  std::int64_t place_step;
};

namespace detail {

struct Interval {
  std::int64_t first;
  std::int64_t length;
};

// The `i` in [0, count) for which `start + i * step` is in [0, size).
inline Interval steps_inside(std::int64_t start, std::int64_t step, std::int64_t count, std::int64_t size) {
  const auto steps = [&](std::int64_t distance) { return step == 1 ? distance : floor_quotient(distance, step); };
  const std::int64_t first = std::max<std::int64_t>(0, -steps(start));
  const std::int64_t end = std::min(count, steps(size - 1 - start) + 1);
  return {first, std::max<std::int64_t>(0, end - first)};
}

}  // namespace detail

/// Calls `action(TapRun)` for all pairs of a tap and a position that lie inside the image, tap by tap in row-major
/// order. The images of the `planes` are dense, and their positions start `plane_pitch` apart.
inline void for_each_tap_run(const Window& window, std::int64_t planes, std::int64_t plane_pitch,
                             FunctionRef<void(const TapRun&)> action) {
  const std::int64_t taps = window.count(&WindowAxis::taps);
  const std::int64_t plane = window.count(&WindowAxis::image);
  const std::size_t rank = window.axes.size();
  // Along each axis: the strides of the positions and of the image, and the place of the tap in the window.
  std::array<std::int64_t, limits::rank> position_strides;
  std::array<std::int64_t, limits::rank> image_strides;
  std::array<std::int64_t, limits::rank> tap_offsets;
  for (std::size_t i = rank; i-- > 0;) {
    position_strides[i] = i + 1 < rank ? position_strides[i + 1] * window.axes[i + 1].positions : 1;
    image_strides[i] = i + 1 < rank ? image_strides[i + 1] * window.axes[i + 1].image : 1;
    tap_offsets[i] = 0;
  }
  const auto next_tap = [&] {
    for (std::size_t i = rank; i-- > 0; tap_offsets[i] = 0) {
      if (++tap_offsets[i] < window.axes[i].taps) return;
    }
  };
  for (std::int64_t tap = 0; tap < taps; ++tap, next_tap()) {
    Walk<2> walk;
    extend(walk, {planes, {plane_pitch, plane}});
    std::int64_t length = planes;
    std::int64_t position = 0;
    std::int64_t place = 0;
    for (std::size_t i = 0; i < window.axes.size() && length > 0; ++i) {
      const WindowAxis& axis = window.axes[i];
      const std::int64_t offset = tap_offsets[i];
      const auto inside = detail::steps_inside(axis.place(0, offset), axis.stride, axis.positions, axis.image);
      length = inside.length;
      if (length == 0) break;
      extend(walk, {length, {position_strides[i], length > 1 ? axis.stride * image_strides[i] : 0}});
      position += inside.first * position_strides[i];
      place += axis.place(inside.first, offset) * image_strides[i];
    }
    if (length == 0) continue;
    if (walk.empty()) walk.emplace_back();
    const WalkAxis<2> run = walk.back();
    walk.pop_back();
    for_each_offset(walk, [&](const std::array<std::int64_t, 2>& offsets) {
      action(TapRun{tap, run.size, position + offsets[0], run.strides[0], place + offsets[1], run.strides[1]});
    });
  }
}

/// Adds `length` evenly spaced elements of `terms` to as many of `sums`.
template <class T>
void add_run(T* sums, std::int64_t sum_step, const T* terms, std::int64_t term_step, std::int64_t length) {
  if (sum_step == 1 && term_step == 1) {
    simd::transform(
        sums, length, [](auto sum, auto term) { return sum + term; }, sums, terms);
  } else {
    for (std::int64_t i = 0; i < length; ++i) sums[i * sum_step] += terms[i * term_step];
  }
}

/// For each position, the number of taps that lie inside the image.
inline Tensor taps_inside(const Window& window) {
  std::vector<std::int64_t> counts{1};
  for (const WindowAxis& axis : window.axes) {
    std::vector<std::int64_t> longer;
    for (const std::int64_t outer : counts) {
      for (std::int64_t position = 0; position < axis.positions; ++position) {
        const auto inside = detail::steps_inside(axis.place(position, 0), axis.dilation, axis.taps, axis.image);
        longer.push_back(outer * inside.length);
      }
    }
    counts = std::move(longer);
  }
  return Tensor::of<std::int64_t>(window.shape(&WindowAxis::positions), counts);
}

}  // namespace pleat::kernels
