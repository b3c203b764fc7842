// Copying elements between two strided layouts.
#pragma once

#include <algorithm>

#include "pleat/tensor/dtype.hpp"
#include "pleat/tensor/strides.hpp"

namespace pleat::detail {

template <class T>
void copy_run(T* target, const T* source, WalkAxis<2> run) {
  const auto [target_step, source_step] = run.strides;
  if (target_step == 1 && source_step == 1) {
    std::copy_n(source, run.size, target);
  } else if (target_step == 1 && source_step == 0) {
    std::fill_n(target, run.size, T(*source));
  } else {
    for (std::int64_t i = 0; i < run.size; ++i) target[i * target_step] = source[i * source_step];
  }
}

// A transposition, through a tile that is read and written in whole cache lines.
template <class T>
void copy_tiled(T* target, const T* source, WalkAxis<2> rows, WalkAxis<2> columns) {
  constexpr std::int64_t side = sizeof(T) > 8 ? 8 : 32;
  std::array<T, side * side> storage{};
  T* const tile = storage.data();
  for (std::int64_t row = 0; row < rows.size; row += side) {
    const std::int64_t height = std::min(side, rows.size - row);
    for (std::int64_t column = 0; column < columns.size; column += side) {
      const std::int64_t width = std::min(side, columns.size - column);
      for (std::int64_t j = 0; j < width; ++j) {
        const T* from = source + row + (column + j) * columns.strides[1];
        for (std::int64_t i = 0; i < height; ++i) tile[i * side + j] = from[i];
      }
      for (std::int64_t i = 0; i < height; ++i) {
        std::copy_n(tile + i * side, width, target + (row + i) * rows.strides[0] + column);
      }
    }
  }
}

// The walk's first tensor is the target and its second the source.
inline void copy_strided(DType dtype, void* target, const void* source, Walk<2> walk) {
  const WalkAxis<2> run = walk.back();
  walk.pop_back();
  std::optional<WalkAxis<2>> rows;
  if (run.strides[0] == 1 && run.strides[1] > 1 && run.size >= 8) {
    const auto found = std::find_if(walk.begin(), walk.end(),
                                    [](const WalkAxis<2>& axis) { return axis.strides[1] == 1 && axis.size >= 8; });
    if (found != walk.end()) {
      rows = *found;
      walk.erase(found);
    }
  }
  with_width(dtype, [&]<class T>(std::type_identity<T>) {
    for_each_offset(walk, [&](const std::array<std::int64_t, 2>& offsets) {
      T* to = static_cast<T*>(target) + offsets[0];
      const T* from = static_cast<const T*>(source) + offsets[1];
      rows ? copy_tiled(to, from, *rows, run) : copy_run(to, from, run);
    });
  });
}

}  // namespace pleat::detail
