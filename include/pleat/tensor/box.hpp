// The part of a row-major tensor that a strided view of it reads.
#pragma once

#include <optional>

#include "pleat/tensor/strides.hpp"

namespace pleat::detail {

// A range on each axis of a tensor, and how the view lies in a row-major copy of those elements.
struct Box {
  Ints starts;
  Ints sizes;
  Ints view_strides;
  std::int64_t view_offset = 0;
};

// Nothing if one step of the view crosses from one axis of `whole` to another, as after a reshape that merges axes.
inline std::optional<Box> box_around(Span<std::int64_t> whole, Span<std::int64_t> shape, Span<std::int64_t> strides,
                                     std::int64_t offset) {
  const auto row_major = [](Span<std::int64_t> sizes) {
    Ints steps(sizes.size(), 1);
    for (std::size_t axis = sizes.size(); axis-- > 1;) steps[axis - 1] = steps[axis] * sizes[axis];
    return steps;
  };
  if (element_count(whole).value_or(0) == 0 || element_count(shape).value_or(0) == 0) return std::nullopt;
  const Ints units = row_major(whole);
  Ints first(whole.size());
  for (std::size_t axis = 0; axis < whole.size(); ++axis) first[axis] = offset / units[axis] % whole[axis];
  Box box{first, Ints(whole.size(), 1), Ints(shape.size(), 0)};
  Ints along(shape.size(), -1);
  for (std::size_t k = 0; k < shape.size(); ++k) {
    if (shape[k] == 1 || strides[k] == 0) continue;
    std::size_t axis = 0;
    while (units[axis] > std::abs(strides[k])) ++axis;
    const std::int64_t reach = strides[k] / units[axis] * (shape[k] - 1);
    box.starts[axis] += std::min<std::int64_t>(reach, 0);
    box.sizes[axis] += std::abs(reach);
    if (strides[k] % units[axis] != 0 || box.starts[axis] < 0 || box.starts[axis] + box.sizes[axis] > whole[axis]) {
      return std::nullopt;
    }
    along[k] = to_signed(axis);
  }
  const Ints steps = row_major(box.sizes);
  for (std::size_t k = 0; k < shape.size(); ++k) {
    if (along[k] >= 0) box.view_strides[k] = strides[k] / units[to_index(along[k])] * steps[to_index(along[k])];
  }
  for (std::size_t axis = 0; axis < whole.size(); ++axis)
    box.view_offset += (first[axis] - box.starts[axis]) * steps[axis];
  return box;
}

}  // namespace pleat::detail
