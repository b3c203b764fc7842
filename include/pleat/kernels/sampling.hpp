// Where the samples of a resized axis lie in the original one, and which positions feed each.
#pragma once

#include <cmath>

#include "pleat/tensor/tensor.hpp"

namespace pleat::kernels {

/// How positions of a resized axis map to coordinates of the original one.
enum class Alignment : std::uint8_t {
  half_pixel,
  half_pixel_symmetric,
  pytorch_half_pixel,
  tf_half_pixel,
  corners,
  asymmetric,
  crop,
};

/// How a coordinate becomes the nearest position.
enum class Nearest : std::uint8_t { half_down, half_up, floor, ceil };

/// One axis of a resizing.
struct ResizedAxis {
  std::int64_t from = 1;
  std::int64_t to = 1;
  /// The scale is a fraction, so that one given by sizes stays exact.
  double numerator = 1;
  double denominator = 1;
  /// The part that `Alignment::crop` keeps, as fractions of the axis.
  double start = 0;
  double end = 1;

  /// The scale, computed in `T`.
  template <class T>
  T scale() const {
    return static_cast<T>(numerator) / static_cast<T>(denominator);
  }

  /// The coordinate of `position`: in float as runtimes compute it, or in double as the specification means it.
  template <class T>
  T coordinate(Alignment alignment, std::int64_t position) const {
    const auto unscaled = [&](T value) -> T {
      if constexpr (std::is_same_v<T, float>) return value / scale<T>();
      return value * static_cast<T>(denominator) / static_cast<T>(numerator);
    };
    const T half = 0.5;
    const auto x = static_cast<T>(position);
    const auto size = static_cast<T>(from);
    const auto steps = static_cast<T>(to - 1);
    switch (alignment) {
      case Alignment::half_pixel: return unscaled(x + half) - half;
      case Alignment::half_pixel_symmetric: {
        // Runtimes round only the offset and the scale, and add in double.
        const T offset = size / 2 * (1 - (steps + 1) / (scale<T>() * size));
        return static_cast<T>(offset + (x + 0.5) / scale<T>() - 0.5);
      }
      case Alignment::pytorch_half_pixel: return to > 1 ? unscaled(x + half) - half : 0;
      case Alignment::tf_half_pixel: return unscaled(x + half);
      case Alignment::corners: return to > 1 ? x * (size - 1) / steps : 0;
      case Alignment::asymmetric: return unscaled(x);
      case Alignment::crop: break;
    }
    const auto first = static_cast<T>(start);
    const auto last = static_cast<T>(end);
    return to > 1 ? first * (size - 1) + x * (last - first) * (size - 1) / steps : half * (first + last) * (size - 1);
  }

  /// The position that `rounding` gives for `coordinate`, moved inside the axis.
  std::int64_t nearest(double coordinate, Nearest rounding) const {
    const double shift = rounding == Nearest::half_down ? -0.5 : rounding == Nearest::half_up ? 0.5 : 0;
    const bool upwards = rounding == Nearest::half_down || rounding == Nearest::ceil;
    const double whole = upwards ? std::ceil(coordinate + shift) : std::floor(coordinate + shift);
    return static_cast<std::int64_t>(std::clamp(whole, 0.0, static_cast<double>(from - 1)));
  }
};

/// A position and its share in a sample.
struct Tap {
  std::int64_t position;
  double weight;
};

/// A linear or cubic interpolation filter.
struct Filter {
  bool cubic = false;
  /// The slope of a cubic filter at distance 1.
  double slope = -0.75;
  /// Widen the filter when shrinking.
  bool antialias = false;
  /// Drop positions outside the axis, instead of repeating its ends.
  bool exclude_outside = false;

  /// The taps, with weights that add up to 1, of the sample at `coordinate`, which is near the axis.
  void taps(const ResizedAxis& axis, double coordinate, std::vector<Tap>& found) const {
    const double squeeze = antialias ? std::min(axis.scale<double>(), 1.0) : 1;
    const double radius = (cubic ? 2 : 1) / squeeze;
    found.clear();
    double total = 0;
    for (auto i = static_cast<std::int64_t>(std::floor(coordinate - radius)) + 1;
         static_cast<double>(i) < coordinate + radius; ++i) {
      const std::int64_t inside = std::clamp<std::int64_t>(i, 0, axis.from - 1);
      if (exclude_outside && inside != i) continue;
      found.push_back({inside, weight(std::abs(static_cast<double>(i) - coordinate) * squeeze)});
      total += found.back().weight;
    }
    for (Tap& tap : found) tap.weight /= total;
  }

  /// The weight at `distance`, which is within the filter's radius. The cubic one is Keys' kernel.
  double weight(double distance) const {
    if (!cubic) return 1 - distance;
    if (distance < 1) return (distance - 1) * (((slope + 2) * distance - 1) * distance - 1);
    return slope * (distance - 1) * (distance - 2) * (distance - 2);
  }
};

}  // namespace pleat::kernels
