// Cutting a large tensor into slabs that fit a cache.
#pragma once

#include "pleat/support/function_ref.hpp"
#include "pleat/tensor/tensor.hpp"

namespace pleat {

/// Calls `action` with views that hold all elements of `tensor` in row-major order. If it can be read in parts, each
/// is small, so that the whole never needs to be in memory.
inline void for_each_slab(const Tensor& tensor, FunctionRef<void(const Tensor&)> action) {
  constexpr std::int64_t usual_bytes = std::int64_t{1} << 18;
  constexpr std::int64_t most_bytes = std::int64_t{1} << 23;
  // Fewer rows of a transposed matrix would leave most of each cache line unread.
  constexpr std::int64_t least_rows = 32;
  const std::int64_t bytes = packed_size(tensor.dtype(), tensor.count());
  if (bytes <= usual_bytes || is_sub_byte(tensor.dtype()) || !tensor.is_divisible()) return action(tensor);
  std::size_t axis = 0;
  while (tensor.shape()[axis] == 1) ++axis;
  const std::int64_t length = tensor.shape()[axis];
  const std::int64_t row = bytes / length;
  const std::int64_t rows =
      std::max(usual_bytes / row / least_rows * least_rows, std::min(least_rows, most_bytes / row));
  for (std::int64_t start = 0; start < length; start += std::max<std::int64_t>(rows, 1)) {
    rows > 0 ? action(tensor.sliced(axis, start, std::min(rows, length - start)))
             : for_each_slab(tensor.sliced(axis, start, 1), action);
  }
}

}  // namespace pleat
