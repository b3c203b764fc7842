// Kernels that only compare elements. They all work on integer keys, so each is compiled once.
#pragma once

#include <bit>
#include <cmath>
#include <numeric>

#include "pleat/kernels/cast.hpp"

namespace pleat::kernels {
namespace detail {

inline Tensor string_keys(const Tensor& dense) {
  const auto strings = dense.values<std::string>();
  auto sorted = to<std::vector<std::string_view>>(strings);
  std::ranges::sort(sorted);
  NewTensor keys(DType::i64, dense.shape());
  std::ranges::transform(strings, keys.data<std::int64_t>(), [&](std::string_view text) {
    return std::ranges::lower_bound(sorted, text) - sorted.begin();
  });
  return keys;
}

}  // namespace detail

/// A dense i64 tensor whose elements compare as those of `tensor` do. Declines NaN and complex numbers.
template <class = void>
Result<Tensor> order_keys(const Tensor& tensor) {
  const DType dtype = tensor.dtype();
  if (dtype == DType::string) return detail::string_keys(tensor.dense());
  if (is_complex(dtype)) return decline("complex numbers have no order");
  if (!is_floating(dtype) && dtype != DType::u64) return cast(tensor, DType::i64).dense();
  const Tensor wide = cast(tensor, is_floating(dtype) ? DType::f64 : dtype).dense();
  NewTensor keys(DType::i64, tensor.shape());
  auto* key = keys.data<std::int64_t>();
  if (dtype == DType::u64) {
    for (const std::int64_t bits : wide.values<std::int64_t>()) *key++ = bits ^ INT64_MIN;
    return keys;
  }
  for (const double value : wide.values<double>()) {
    if (std::isnan(value)) return decline("a NaN has no place in the order");
    const auto magnitude = std::bit_cast<std::int64_t>(std::abs(value));
    *key++ = value < 0 ? -magnitude : magnitude;
  }
  return keys;
}

/// Which elements along an axis come first.
struct Ranking {
  /// The greatest, or else the least.
  bool largest = true;
  /// Of equal ones the last, or else the first.
  bool prefer_last = false;
};

/// The positions along `axis` of the first `k` elements in the order of `ranking`. There must be that many.
template <class = void>
Result<Tensor> top_positions(const Tensor& tensor, std::size_t axis, std::int64_t k, Ranking ranking) {
  Ints shape = tensor.shape();
  const std::int64_t length = std::exchange(shape[axis], k);
  NewTensor result(DType::i64, shape);
  if (result.count() == 0) return result;
  const Result<Tensor> keys = order_keys(tensor);
  if (!keys) return keys.failure();
  // Complementing reverses an order, so the least pair is always the first.
  const std::int64_t key_mask = ranking.largest ? -1 : 0;
  const std::int64_t position_mask = ranking.prefer_last ? -1 : 0;
  const std::int64_t inner = extent(shape, axis + 1, shape.size());
  std::vector<std::pair<std::int64_t, std::int64_t>> line(to_index(length));
  for (std::int64_t place = 0; place < result.count() / k; ++place) {
    const std::int64_t* from = keys->values<std::int64_t>().data() + place / inner * length * inner + place % inner;
    for (std::int64_t i = 0; i < length; ++i) line[to_index(i)] = {from[i * inner] ^ key_mask, i ^ position_mask};
    std::partial_sort(line.begin(), line.begin() + k, line.end());
    std::int64_t* to = result.data<std::int64_t>() + place / inner * k * inner + place % inner;
    for (std::int64_t i = 0; i < k; ++i) to[i * inner] = line[to_index(i)].second ^ position_mask;
  }
  return result;
}

/// The groups of equal slices along an axis.
struct SliceGroups {
  /// For each group, its first slice.
  Ints firsts;
  /// For each slice, its group.
  Ints groups;
  /// For each group, the number of its slices.
  Ints counts;
};

/// Groups the equal slices along `axis`, in ascending order if `sorted` and else by first occurrence.
template <class = void>
Result<SliceGroups> group_slices(const Tensor& tensor, std::size_t axis, bool sorted) {
  Ints order(tensor.rank());
  std::iota(order.begin(), order.end(), 0);
  std::rotate(order.begin(), order.begin() + axis, order.begin() + axis + 1);
  const Result<Tensor> keys = order_keys(tensor.transposed(order));
  if (!keys) return keys.failure();
  const std::int64_t width = extent(keys->shape(), 1, keys->rank());
  const auto precedes = [width, data = keys->values<std::int64_t>().data()](std::int64_t a, std::int64_t b) {
    return std::lexicographical_compare(data + a * width, data + (a + 1) * width, data + b * width,
                                        data + (b + 1) * width);
  };
  Ints slices(to_index(tensor.shape()[axis]));
  std::iota(slices.begin(), slices.end(), 0);
  // Clang warns of a deprecation inside the `stable_sort` of libstdc++ 12.
  std::ranges::sort(slices, [&](std::int64_t a, std::int64_t b) { return a < b ? !precedes(b, a) : precedes(a, b); });

  SliceGroups result{{}, Ints(slices.size()), {}};
  Ints first_equal(slices.size());
  for (const std::int64_t slice : slices) {
    if (result.firsts.empty() || precedes(result.firsts.back(), slice)) result.firsts.push_back(slice);
    first_equal[to_index(slice)] = result.firsts.back();
  }
  if (!sorted) std::ranges::sort(result.firsts);
  result.counts.resize(result.firsts.size());
  std::int64_t next = 0;
  for (const std::int64_t first : result.firsts) result.groups[to_index(first)] = next++;
  for (std::size_t slice = 0; slice < slices.size(); ++slice) {
    result.groups[slice] = result.groups[to_index(first_equal[slice])];
    ++result.counts[to_index(result.groups[slice])];
  }
  return result;
}

}  // namespace pleat::kernels
