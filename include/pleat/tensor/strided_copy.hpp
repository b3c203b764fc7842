// Copying elements between two strided layouts.
#pragma once

#include <algorithm>

#include "pleat/tensor/dtype.hpp"
#include "pleat/tensor/transposition.hpp"

namespace pleat::detail {

// The unsigned integer of as many bytes as `T`, which has at most 8.
template <class T>
using BitsOf = std::conditional_t<(sizeof(T) > 2), std::conditional_t<sizeof(T) == 4, std::uint32_t, std::uint64_t>,
                                  std::conditional_t<sizeof(T) == 1, std::uint8_t, std::uint16_t>>;

template <class T>
void copy_run(T* target, const T* source, WalkAxis<2> run) {
  const auto [target_step, source_step] = run.strides;
  std::int64_t done = 0;
  if constexpr (std::is_trivial_v<T>) {
    if (target_step == 1 && source_step == 1 && run.size > 4) {
      std::memcpy(target, source, to_index(run.size) * sizeof(T));
      return;
    }
    if constexpr (sizeof(T) <= 8) {
      if (target_step == 1 && source_step == 0 && run.size >= simd::lanes<T>) {
        const auto repeated = simd::Vector<BitsOf<T>>{} + simd::load<BitsOf<T>>(source);
        for (; done + simd::lanes<T> <= run.size; done += simd::lanes<T>) simd::store(target + done, repeated);
      }
    }
  }
  for (; done < run.size; ++done) target[done * target_step] = source[done * source_step];
}

// Copies the elements along two axes.
using PlaneCopy = void (*)(std::byte* target, const std::byte* source, WalkAxis<2> rows, WalkAxis<2> columns);

template <class T>
void copy_rows(std::byte* target, const std::byte* source, WalkAxis<2> rows, WalkAxis<2> columns) {
  for (std::int64_t row = 0; row < rows.size; ++row) {
    copy_run(reinterpret_cast<T*>(target) + row * rows.strides[0],
             reinterpret_cast<const T*>(source) + row * rows.strides[1], columns);
  }
}

// Null if no square fits a matrix whose shorter side is `length`.
template <class T>
PlaneCopy transposition_of(std::int64_t length) {
  return length >= Square<T>::side ? copy_transposed<T> : nullptr;
}

template <class = void>
PlaneCopy transposition_for(DType dtype, std::int64_t length) {
  switch (dtype == DType::string ? 0 : element_size(dtype)) {
    case 1: return transposition_of<std::uint8_t>(length);
    case 2: return transposition_of<std::uint16_t>(length);
    case 4: return transposition_of<std::uint32_t>(length);
    case 8: return transposition_of<std::uint64_t>(length);
    default: return nullptr;
  }
}

inline PlaneCopy row_copy_for(DType dtype) {
  return with_width(dtype, []<class T>(std::type_identity<T>) -> PlaneCopy { return copy_rows<T>; });
}

// The walk's first tensor is the target and its second the source.
inline void copy_strided(DType dtype, std::byte* target, const std::byte* source, Walk<2> walk) {
  const WalkAxis<2> columns = walk.back();
  walk.pop_back();
  if (walk.empty()) walk.emplace_back();
  PlaneCopy copy = nullptr;
  for (std::size_t axis = 0; axis < walk.size() && columns.strides[0] == 1 && columns.strides[1] > 1; ++axis) {
    if (walk[axis].strides[1] != 1 || copy != nullptr) continue;
    copy = transposition_for(dtype, std::min(walk[axis].size, columns.size));
    std::swap(walk[axis], walk.back());
  }
  if (copy == nullptr) copy = row_copy_for(dtype);
  const WalkAxis<2> rows = walk.back();
  walk.pop_back();
  if (walk.empty()) return copy(target, source, rows, columns);
  const std::int64_t width = to_signed(element_size(dtype));
  for_each_offset(walk, [&](const std::array<std::int64_t, 2>& offsets) {
    copy(target + offsets[0] * width, source + offsets[1] * width, rows, columns);
  });
}

// The first `strides` are the target's.
inline void copy_strided(DType dtype, std::byte* target, const std::byte* source, Span<std::int64_t> shape,
                         const std::array<Span<std::int64_t>, 2>& strides) {
  const auto axis = [&](std::size_t i) { return WalkAxis<2>{shape[i], {strides[0][i], strides[1][i]}}; };
  // Planning the walk takes longer than copying a small vector or matrix as it is.
  if (shape.size() == 1) return row_copy_for(dtype)(target, source, {}, axis(0));
  if (shape.size() == 2 && shape[0] * shape[1] <= 64) return row_copy_for(dtype)(target, source, axis(0), axis(1));
  copy_strided(dtype, target, source, collapse<2>(shape, strides));
}

}  // namespace pleat::detail
