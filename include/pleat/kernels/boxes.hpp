// Kernels on boxes in images: suppressing overlapping ones, and pooling over each.
#pragma once

#include <cmath>

#include "pleat/kernels/carrier.hpp"
#include "pleat/kernels/cast.hpp"

namespace pleat::kernels {

/// Which boxes to keep.
struct Suppression {
  /// Boxes are centre and size, and not two opposite corners.
  bool centered = false;
  /// The most boxes for each batch and class.
  std::int64_t most = 0;
  /// The greatest allowed ratio of intersection to union.
  float overlap = 0;
  /// The score that a box must pass.
  std::optional<float> least_score{};
};

/// How to pool over boxes.
struct BoxPooling {
  /// Take the greatest weighted neighbour of any sample, instead of the mean of the samples.
  bool max = false;
  /// Pixel centres lie at half coordinates. If not, a box is at least one pixel wide.
  bool half_pixel = true;
  /// The number of bins, as rows and columns.
  std::array<std::int64_t, 2> bins{1, 1};
  /// Samples along each side of a bin; 0 for one per pixel.
  std::int64_t samples = 0;
  /// Pixels per unit of the boxes' coordinates.
  float scale = 1;
};

namespace detail {

struct Box {
  std::array<float, 2> low{};
  std::array<float, 2> high{};

  Box(const float* values, bool centered) {
    for (std::size_t i = 0; i < 2; ++i) {
      low[i] = centered ? values[i] - values[i + 2] / 2 : std::min(values[i], values[i + 2]);
      high[i] = centered ? values[i] + values[i + 2] / 2 : std::max(values[i], values[i + 2]);
    }
  }

  float area() const { return (high[0] - low[0]) * (high[1] - low[1]); }

  float overlap(const Box& other) const {
    float shared = 1;
    for (std::size_t i = 0; i < 2; ++i) {
      shared *= std::max(std::min(high[i], other.high[i]) - std::max(low[i], other.low[i]), 0.0F);
    }
    return shared > 0 ? shared / (area() + other.area() - shared) : 0;
  }
};

// The samples of a box along its rows (side 0) or columns (side 1).
template <class T>
struct BoxSide {
  // The two pixels around a sample, with their weights.
  using Neighbours = std::array<std::pair<std::int64_t, T>, 2>;

  T start;
  T bin_size;
  // Samples in a bin, or a huge number if the box is not finite.
  std::int64_t samples;

  BoxSide(const T* box, std::size_t side, const BoxPooling& how) {
    const T shift = how.half_pixel ? T{0.5} : 0;
    start = box[1 - side] * how.scale - shift;
    const T length = box[3 - side] * how.scale - shift - start;
    bin_size = (how.half_pixel ? length : std::max(length, T{1})) / static_cast<T>(how.bins[side]);
    samples = how.samples > 0 ? how.samples : INT32_MAX;
    if (how.samples == 0 && std::abs(bin_size) < T{1 << 30}) {
      samples = static_cast<std::int64_t>(std::ceil(std::max(bin_size, T{0})));
    }
  }

  // Nothing if the sample lies more than a pixel outside the `size` pixels.
  std::optional<Neighbours> neighbours(std::int64_t bin, std::int64_t sample, std::int64_t size) const {
    const T at =
        start + static_cast<T>(bin) * bin_size + (static_cast<T>(sample) + T{0.5}) * bin_size / static_cast<T>(samples);
    if (!(at >= -1 && at <= static_cast<T>(size))) return std::nullopt;
    const std::int64_t low = std::clamp<std::int64_t>(static_cast<std::int64_t>(at), 0, size - 1);
    const T fraction = at > 0 && low < size - 1 ? at - static_cast<T>(low) : 0;
    return Neighbours{{{low, 1 - fraction}, {std::min(low + 1, size - 1), fraction}}};
  }
};

template <class T>
T pool_bin(const T* image, std::array<std::int64_t, 2> size, const std::array<BoxSide<T>, 2>& sides,
           std::array<std::int64_t, 2> bin, bool max) {
  if (sides[0].samples == 0 || sides[1].samples == 0) return 0;
  T total = max ? -std::numeric_limits<T>::infinity() : 0;
  for (std::int64_t i = 0; i < sides[0].samples; ++i) {
    const auto rows = sides[0].neighbours(bin[0], i, size[0]);
    for (std::int64_t j = 0; j < sides[1].samples; ++j) {
      const auto columns = sides[1].neighbours(bin[1], j, size[1]);
      for (std::size_t corner = 0; corner < 4; ++corner) {
        T part = 0;
        if (rows && columns) {
          const auto [row, row_weight] = (*rows)[corner / 2];
          const auto [column, column_weight] = (*columns)[corner % 2];
          part = row_weight * column_weight * image[row * size[1] + column];
        }
        total = max ? std::max(total, part) : total + part;
      }
    }
  }
  return max ? total : total / (static_cast<T>(sides[0].samples) * static_cast<T>(sides[1].samples));
}

}  // namespace detail

/// Rows of batch, class and box for the boxes that overlap no better one too much. `boxes` is f32 of shape
/// `[batches, n, 4]` and `scores` f32 of shape `[batches, classes, n]`, both finite.
template <class = void>
Result<Tensor> suppress_boxes(const Tensor& boxes, const Tensor& scores, const Suppression& how) {
  const Tensor dense_boxes = boxes.dense();
  const Tensor dense_scores = scores.dense();
  const std::int64_t classes = scores.shape()[1];
  const std::int64_t count = scores.shape()[2];
  Ints rows;
  for (std::int64_t line = 0; line * count < scores.count(); ++line) {
    const float* score = dense_scores.values<float>().data() + line * count;
    std::vector<std::pair<float, std::int64_t>> candidates;
    for (std::int64_t i = 0; i < count; ++i) {
      if (score[i] == how.least_score) return decline("runtimes disagree on a score that equals the threshold");
      if (score[i] > how.least_score) candidates.emplace_back(-score[i], i);
    }
    std::ranges::sort(candidates);
    std::vector<detail::Box> kept;
    for (std::size_t i = 0; i < candidates.size() && std::ssize(kept) < how.most; ++i) {
      const std::int64_t index = candidates[i].second;
      const detail::Box box(dense_boxes.values<float>().data() + (line / classes * count + index) * 4, how.centered);
      if (std::ranges::any_of(kept, [&](const detail::Box& other) { return box.overlap(other) > how.overlap; })) {
        continue;
      }
      kept.push_back(box);
      for (const std::int64_t value : {line / classes, line % classes, index}) rows.push_back(value);
    }
  }
  return Tensor::of<std::int64_t>({std::ssize(rows) / 3, 3}, rows);
}

/// The number of samples that `pool_boxes` takes from each channel.
template <class = void>
std::int64_t box_sample_count(const Tensor& boxes, const BoxPooling& how) {
  const Tensor dense = cast(boxes, DType::f64).dense();
  std::int64_t total = 0;
  for (std::int64_t first = 0; first < dense.count(); first += 4) {
    const auto along = [&](std::size_t side) {
      const detail::BoxSide<double> samples(dense.values<double>().data() + first, side, how);
      return saturating_multiply(std::max<std::int64_t>(samples.samples, 1), how.bins[side]);
    };
    total = saturating_add(total, saturating_multiply(along(0), along(1)));
  }
  return total;
}

/// Pools bilinear samples of `images`, of shape `[batch, channels, height, width]` and not empty, over the bins of each
/// row `[x1, y1, x2, y2]` of `boxes`. `owners` names each box's image. Both tensors hold finite floats of one type.
template <class = void>
Tensor pool_boxes(const Tensor& images, const Tensor& boxes, Span<std::int64_t> owners, const BoxPooling& how) {
  return with_float_carrier(images.dtype(), [&]<class T>(std::type_identity<T>) {
    const Tensor pixels = cast(images, dtype_of<T>).dense();
    const Tensor corners = cast(boxes, dtype_of<T>).dense();
    const std::int64_t channels = images.shape()[1];
    const std::array size{images.shape()[2], images.shape()[3]};
    NewTensor result(dtype_of<T>, {std::ssize(owners), channels, how.bins[0], how.bins[1]});
    T* next = result.data<T>();
    for (std::size_t i = 0; i < owners.size(); ++i) {
      const T* box = corners.values<T>().data() + 4 * i;
      const std::array sides{detail::BoxSide<T>(box, 0, how), detail::BoxSide<T>(box, 1, how)};
      for (std::int64_t channel = 0; channel < channels; ++channel) {
        const T* image = pixels.values<T>().data() + (owners[i] * channels + channel) * size[0] * size[1];
        for (std::int64_t bin = 0; bin < how.bins[0] * how.bins[1]; ++bin) {
          *next++ = detail::pool_bin(image, size, sides, {bin / how.bins[1], bin % how.bins[1]}, how.max);
        }
      }
    }
    return cast(result, images.dtype());
  });
}

}  // namespace pleat::kernels
