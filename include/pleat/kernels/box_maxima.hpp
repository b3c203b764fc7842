// The maxima of the bins of boxes in images.
#pragma once

#include "pleat/kernels/finite.hpp"

namespace pleat::kernels {
namespace detail {

// One side of a box, in whole elements, and the bins that it is cut into.
struct BinnedSide {
  float first;
  float last;
  std::int64_t bins;

  // The elements of `images` along `axis` that `bin` touches. Runtimes place the bins in float.
  Tensor part(const Tensor& images, std::size_t axis, std::int64_t bin) const {
    const float length = std::max(last - first + 1, 1.0F) / static_cast<float>(bins);
    const auto place = [&](float offset) {
      return std::clamp<std::int64_t>(static_cast<std::int64_t>(first + offset), 0, images.shape()[axis]);
    };
    const std::int64_t start = place(std::floor(static_cast<float>(bin) * length));
    return images.sliced(axis, start, place(std::ceil(static_cast<float>(bin + 1) * length)) - start);
  }
};

// The greatest element of one channel of a view of shape [1, channels, height, width]; 0 if it is empty.
inline double bin_maximum(const Tensor& bin, std::int64_t channel) {
  if (bin.count() == 0) return 0;
  const double* plane = reinterpret_cast<const double*>(bin.address()) + channel * bin.strides()[1];
  double greatest = *plane;
  for (std::int64_t y = 0; y < bin.shape()[2]; ++y) {
    const double* row = plane + y * bin.strides()[2];
    greatest = std::max(greatest, *std::max_element(row, row + bin.shape()[3]));
  }
  return greatest;
}

}  // namespace detail

/// Cuts each of `boxes`, rows of [image, x1, y1, x2, y2] with the corners still to be multiplied by `scale`, into bins,
/// and takes the maximum of each. The result has the shape `shape`: [boxes, channels, bins down, bins across].
template <class = void>
Result<Tensor> box_maxima(const Tensor& images, const Tensor& boxes, float scale, Span<std::int64_t> shape) {
  if (!all_finite(images)) return decline("runtimes disagree on the maximum of an infinity or NaN");
  const Tensor source = cast(images, DType::f64).dense();
  const Tensor rows = cast(boxes, DType::f32).dense();
  NewTensor result(DType::f64, shape);
  const std::int64_t bins = shape[2] * shape[3];
  for (std::int64_t box = 0; box < shape[0]; ++box) {
    const auto row = rows.values<float>().subspan(to_index(5 * box), 5);
    const auto corner = [&](std::size_t i) { return std::round(row[i] * scale); };
    const auto is_near = [&](std::size_t i) { return std::abs(corner(i)) < 0x1p22F; };
    const bool has_image = row[0] >= 0 && row[0] < static_cast<double>(images.shape()[0]);
    if (!has_image) return decline("a batch index is out of range");
    if (!is_near(1) || !is_near(2) || !is_near(3) || !is_near(4))
      return decline("a corner is too far away or not a number");
    const Tensor image = source.sliced(0, static_cast<std::int64_t>(row[0]), 1);
    const detail::BinnedSide down{corner(2), corner(4), shape[2]};
    const detail::BinnedSide across{corner(1), corner(3), shape[3]};
    for (std::int64_t bin = 0; bin < bins; ++bin) {
      const Tensor part = across.part(down.part(image, 2, bin / shape[3]), 3, bin % shape[3]);
      for (std::int64_t channel = 0; channel < shape[1]; ++channel) {
        result.data<double>()[(box * shape[1] + channel) * bins + bin] = detail::bin_maximum(part, channel);
      }
    }
  }
  return cast(result, images.dtype());
}

}  // namespace pleat::kernels
