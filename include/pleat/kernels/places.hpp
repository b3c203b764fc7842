// Places: the slices of a tensor that indices name, checked once and then read or written without further checks.
#pragma once

#include "pleat/kernels/cast.hpp"
#include "pleat/kernels/gather.hpp"

namespace pleat::kernels {

/// Slices of a tensor whose first `depth` axes are counted as one.
struct Places {
  /// A dense i64 tensor with the number of each slice, in range.
  Tensor numbers;
  std::size_t depth = 0;
};

/// The elements of a tensor of shape `shape` that `indices` names along `axis`; along the other axes, where it may be
/// no larger, each index stands for its own position.
template <class = void>
Result<Places> element_places(Span<std::int64_t> shape, const Tensor& indices, std::size_t axis) {
  NewTensor numbers = NewTensor::copy_of(cast(indices, DType::i64));
  Ints strides = row_major_strides(shape);
  const std::int64_t step = std::exchange(strides[axis], 0);
  Walk<1> walk = collapse<1>(numbers.shape(), {strides});
  const WalkAxis<1> run = walk.back();
  walk.pop_back();
  auto* number = numbers.data<std::int64_t>();
  bool in_range = true;
  for_each_offset(walk, [&](const std::array<std::int64_t, 1>& offsets) {
    for (std::int64_t i = 0; i < run.size; ++i) {
      const auto position = wrap_index(*number, to_index(shape[axis]));
      in_range &= position.has_value();
      *number++ = offsets[0] + i * run.strides[0] + to_signed(position.value_or(0)) * step;
    }
  });
  if (!in_range) return decline("an index is out of range");
  return Places{numbers, shape.size()};
}

/// The slices of a tensor of shape `shape` that the tuples along the last axis of `indices` name, within each position
/// of the first `batch_axes` axes, which both share.
template <class = void>
Result<Places> tuple_places(Span<std::int64_t> shape, const Tensor& indices, std::size_t batch_axes = 0) {
  const Tensor tuples = cast(indices, DType::i64).dense();
  NewTensor numbers(DType::i64, {tuples.shape().data(), tuples.rank() - 1});
  const std::size_t depth = batch_axes + to_index(tuples.shape().back());
  const std::int64_t batches = numbers.count() > 0 ? extent(shape, 0, batch_axes) : 0;
  const std::int64_t per_batch = extent(numbers.shape(), batch_axes, numbers.rank());
  const std::int64_t* index = tuples.values<std::int64_t>().data();
  auto* next = numbers.data<std::int64_t>();
  for (std::int64_t batch = 0; batch < batches; ++batch) {
    for (std::int64_t i = 0; i < per_batch; ++i) {
      std::int64_t number = batch;
      for (std::size_t axis = batch_axes; axis < depth; ++axis) {
        const auto position = wrap_index(*index++, to_index(shape[axis]));
        if (!position) return decline("an index is out of range");
        number = number * shape[axis] + to_signed(*position);
      }
      *next++ = number;
    }
  }
  return Places{numbers, depth};
}

/// The slices of `tensor` at `places`, laid out as their numbers are.
template <class = void>
Tensor take(const Tensor& tensor, const Places& places) {
  Ints shape = places.numbers.shape();
  shape.insert(shape.end(), tensor.shape().begin() + places.depth, tensor.shape().end());
  const std::int64_t width = extent(tensor.shape(), places.depth, tensor.rank());
  const Tensor rows = tensor.reshaped({extent(tensor.shape(), 0, places.depth), width});
  return gather(rows, 0, places.numbers.values<std::int64_t>(), {places.numbers.count(), width}).reshaped(shape);
}

/// The slices of `tensor` at `positions` along `axis`, which are in range.
template <class = void>
Tensor take_along(const Tensor& tensor, Span<std::int64_t> positions, std::size_t axis) {
  Ints shape = tensor.shape();
  shape[axis] = std::ssize(positions);
  return gather(tensor, axis, positions, shape);
}

}  // namespace pleat::kernels
