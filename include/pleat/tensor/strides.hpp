// Shapes, strides and walking over strided elements. Strides count elements, not bytes.
#pragma once

#include <algorithm>
#include <array>
#include <optional>

#include "pleat/support/containers.hpp"
#include "pleat/support/integers.hpp"
#include "pleat/support/limits.hpp"

namespace pleat {

/// The number of elements of `shape`, or nothing if a size is negative or a limit is passed.
inline std::optional<std::int64_t> element_count(Span<std::int64_t> shape) {
  if (shape.size() > limits::rank) return std::nullopt;
  // The sizes beside a zero are bounded too, because strides multiply them.
  std::int64_t nonzero = 1;
  bool empty = false;
  for (const std::int64_t size : shape) {
    empty |= size == 0;
    if (size < 0 || __builtin_mul_overflow(nonzero, std::max<std::int64_t>(size, 1), &nonzero)) return std::nullopt;
  }
  if (nonzero > limits::elements) return std::nullopt;
  return empty ? 0 : nonzero;
}

/// The product of the sizes of axes `[first, last)` of a valid shape.
inline std::int64_t extent(Span<std::int64_t> shape, std::size_t first, std::size_t last) {
  std::int64_t product = 1;
  for (std::size_t axis = first; axis < last; ++axis) product *= shape[axis];
  return product;
}

/// The strides of a row-major tensor.
inline Ints row_major_strides(Span<std::int64_t> shape) {
  Ints strides(shape.size(), 1);
  for (std::size_t axis = shape.size(); axis > 1; --axis) strides[axis - 2] = strides[axis - 1] * shape[axis - 1];
  return strides;
}

/// One axis of a walk over `N` tensors at once.
template <std::size_t N>
struct WalkAxis {
  std::int64_t size = 1;
  std::array<std::int64_t, N> strides{};
};

/// The axes of a walk, outermost first.
template <std::size_t N>
using Walk = SmallVector<WalkAxis<N>, 6>;

/// Adds an innermost axis to `walk`, as part of the last one if it continues that. An axis of size 1 adds nothing.
template <std::size_t N>
void extend(Walk<N>& walk, const WalkAxis<N>& next) {
  if (next.size == 1) return;
  bool merges = !walk.empty();
  for (std::size_t k = 0; k < N; ++k) merges = merges && walk.back().strides[k] == next.strides[k] * next.size;
  if (merges) {
    walk.back() = {walk.back().size * next.size, next.strides};
  } else {
    walk.push_back(next);
  }
}

/// The shortest walk, of at least one axis, that visits `shape` in row-major order in `N` strided tensors.
template <std::size_t N>
[[gnu::noinline]] Walk<N> collapse(Span<std::int64_t> shape, const std::array<Span<std::int64_t>, N>& strides) {
  Walk<N> walk;
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    WalkAxis<N> next{shape[axis], {}};
    for (std::size_t k = 0; k < N; ++k) next.strides[k] = strides[k][axis];
    extend(walk, next);
  }
  if (walk.empty()) walk.emplace_back();
  return walk;
}

/// Calls `action(offsets)` at each position of `walk`, with the offset in each of the `N` tensors. To work a run at a
/// time, take the last axis off the walk first.
template <std::size_t N, class Action>
void for_each_offset(const Walk<N>& walk, Action action) {
  Ints position;
  for (const WalkAxis<N>& axis : walk) {
    if (axis.size == 0) return;
    position.push_back(0);
  }
  std::array<std::int64_t, N> offsets{};
  for (std::size_t axis = 1; axis > 0;) {
    action(std::as_const(offsets));
    for (axis = walk.size(); axis > 0; --axis) {
      const WalkAxis<N>& moving = walk[axis - 1];
      const bool wraps = ++position[axis - 1] == moving.size;
      for (std::size_t k = 0; k < N; ++k) offsets[k] += moving.strides[k] * (wraps ? 1 - moving.size : 1);
      if (!wraps) break;
      position[axis - 1] = 0;
    }
  }
}

}  // namespace pleat
