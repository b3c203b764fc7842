// Transposing a matrix in vector registers.
#pragma once

#include <algorithm>
#include <utility>

#include "pleat/support/memory.hpp"
#include "pleat/support/simd.hpp"
#include "pleat/tensor/strides.hpp"

namespace pleat::detail {

// Transposes squares whose rows are vectors of the unsigned integer `T`.
template <class T>
struct Square {
  static constexpr std::int64_t side = std::min<std::int64_t>(16, simd::lanes<T>);
  using Row = simd::Vector<T, side * sizeof(T)>;

  // Alternates the elements of `a` and `b`, from `First` on.
  template <std::size_t First, std::size_t... I>
  static Row interleaved(Row a, Row b, std::index_sequence<I...> /*lanes*/) {
    return __builtin_shufflevector(a, b, (First + I / 2 + I % 2 * side)...);
  }

  // Interleaving the upper half of the rows with the lower one rotates the bits of each element's number by one place.
  // After log2(side) rounds those of the row and the column have changed places.
  template <std::int64_t Done = 1, std::size_t... I>
  [[gnu::always_inline]] static void finish(std::byte* target, std::int64_t pitch, std::index_sequence<I...> all,
                                            decltype(void(I), Row{})... row) {
    if constexpr (Done == side) {
      (simd::store(target + to_signed(I) * pitch, row), ...);
    } else {
      const Row rows[] = {row...};  // NOLINT(modernize-avoid-c-arrays): a template argument drops vector attributes
      finish<2 * Done>(target, pitch, all, interleaved<I % 2 * side / 2>(rows[I / 2], rows[I / 2 + side / 2], all)...);
    }
  }

  template <std::size_t... I>
  static void copy(std::byte* target, std::int64_t target_pitch, const std::byte* source, std::int64_t source_pitch,
                   std::index_sequence<I...> all) {
    finish(target, target_pitch, all, simd::load<Row>(source + to_signed(I) * source_pitch)...);
  }
};

// The source is contiguous along `rows` and the target along `columns`. Both are at least `Square<T>::side` long.
template <class T>
void copy_transposed(std::byte* target, const std::byte* source, const WalkAxis<2>& rows, const WalkAxis<2>& columns) {
  constexpr std::int64_t width = sizeof(T);
  constexpr std::int64_t side = Square<T>::side;
  // A strip of the source has few enough lines for the processor to prefetch along each.
  constexpr std::int64_t strip = 64;
  const std::int64_t target_pitch = rows.strides[0] * width;
  const std::int64_t source_pitch = columns.strides[1] * width;
  // The processor would only begin to follow such a row at its end.
  const bool has_short_rows = rows.size * width <= 2048;
  for (std::int64_t left = 0; left < columns.size; left += strip) {
    for (std::int64_t i = 0; i < rows.size; i += side) {
      for (std::int64_t j = left; j < std::min(left + strip, columns.size); j += side) {
        // The last square of a row or column overlaps the one before.
        const std::int64_t row = std::min(i, rows.size - side);
        const std::int64_t column = std::min(j, columns.size - side);
        if (has_short_rows && column + strip + side <= columns.size) {
          const std::byte* const later = source + (column + strip) * source_pitch + row * width;
          for (std::int64_t k = 0; k < side; ++k) fetch_ahead(later + k * source_pitch);
        }
        Square<T>::copy(target + row * target_pitch + column * width, target_pitch,
                        source + column * source_pitch + row * width, source_pitch, std::make_index_sequence<side>{});
      }
    }
  }
}

}  // namespace pleat::detail
