// The matrix product.
#pragma once

#include "pleat/kernels/eigen.hpp"

#include "pleat/kernels/carrier.hpp"
#include "pleat/tensor/tensor.hpp"

namespace pleat::kernels {

/// A row-major matrix whose rows start `pitch` elements apart.
template <class T>
struct MatrixView {
  T* data;
  std::int64_t rows;
  std::int64_t columns;
  std::int64_t pitch = columns;
};

/// Calls `action(std::type_identity<T>{})` with the type in which elements of the carrier `dtype` are multiplied and
/// added. For integers it is unsigned, so that they wrap around.
template <class Action>
decltype(auto) with_ring(DType dtype, Action action) {
  if (is_floating(dtype)) return with_float_carrier(dtype, action);
  return action(std::type_identity<std::uint64_t>{});
}

namespace detail {

// Sets `product` in tiles of four rows and `sizeof...(I) / 4` vectors `V`, whose sums stay in registers. At least one
// fits. The last tile of a row or column overlaps the one before.
template <class V, class T, std::size_t... I>
void set_tiles(MatrixView<T> product, MatrixView<const T> a, MatrixView<const T> b, std::index_sequence<I...> /*sums*/) {
  constexpr std::int64_t lanes = sizeof(V) / sizeof(T);
  constexpr std::int64_t width = lanes * to_signed(sizeof...(I) / 4);
  for (std::int64_t i = 0; i < product.rows; i += 4) {
    const std::int64_t row = std::min(i, product.rows - 4);
    for (std::int64_t j = 0; j < product.columns; j += width) {
      const std::int64_t column = std::min(j, product.columns - width);
      V sums[sizeof...(I)] = {};  // NOLINT(modernize-avoid-c-arrays): a template argument drops vector attributes
      for (std::int64_t k = 0; k < a.columns; ++k) {
        const T* const factors = a.data + row * a.pitch + k;
        const T* const terms = b.data + k * b.pitch + column;
        ((sums[I] += factors[to_signed(I % 4) * a.pitch] * simd::load<V>(terms + I / 4 * lanes)), ...);
      }
      T* const corner = product.data + row * product.pitch + column;
      (simd::store(corner + to_signed(I % 4) * product.pitch + I / 4 * lanes, sums[I]), ...);
    }
  }
}

// Sets `product` if `b` is so small that Eigen's packing of it would not pay, and a tile fits.
template <class T>
bool set_small_product(MatrixView<T> product, MatrixView<const T> a, MatrixView<const T> b) {
  constexpr std::int64_t first_level_cache = (std::int64_t{1} << 15) / sizeof(T);
  constexpr std::int64_t narrow = 16 / sizeof(T);
  if (product.rows < 4 || product.columns < narrow || b.rows * b.pitch > first_level_cache) return false;
  if (product.columns >= 2 * simd::lanes<T>) {
    set_tiles<simd::Vector<T>>(product, a, b, std::make_index_sequence<8>{});
  } else if (product.columns < simd::lanes<T>) {
    set_tiles<simd::Vector<T, 16>>(product, a, b, std::make_index_sequence<4>{});
  } else {
    return false;
  }
  return true;
}

}  // namespace detail

/// Sets `product` to that of `a` and `b`, which are not empty and which it does not overlap.
template <class T>
[[gnu::noinline]] void set_product(MatrixView<T> product, MatrixView<const T> a, MatrixView<const T> b) {
  if constexpr (std::is_same_v<T, float>) {
    if (detail::set_small_product(product, a, b)) return;
  }
  // Clearing it here finds it in the cache afterwards.
  const std::int64_t runs = product.pitch == product.columns ? 1 : product.rows;
  const std::size_t bytes = to_index(product.rows / runs * product.columns) * sizeof(T);
  for (std::int64_t run = 0; run < runs; ++run) std::memset(product.data + run * product.pitch, 0, bytes);
  if constexpr (std::is_floating_point_v<T>) {
    using Matrix = Eigen::Matrix<T, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;
    using Pitch = Eigen::OuterStride<>;
    using Operand = Eigen::Map<const Matrix, Eigen::Unaligned, Pitch>;
    // Below this, setting up Eigen's product takes longer than the loop.
    constexpr std::int64_t small = 512;
    if (a.rows * a.columns * b.columns > small) {
      Eigen::Map<Matrix, Eigen::Unaligned, Pitch>(product.data, product.rows, product.columns, Pitch(product.pitch)).noalias() +=
          Operand(a.data, a.rows, a.columns, Pitch(a.pitch)) * Operand(b.data, b.rows, b.columns, Pitch(b.pitch));
      return;
    }
  }
  for (std::int64_t i = 0; i < a.rows; ++i) {
    T* const sums = product.data + i * product.pitch;
    for (std::int64_t k = 0; k < a.columns; ++k) {
      const auto step = [factor = a.data[i * a.pitch + k]](auto total, auto term) { return total + factor * term; };
      simd::transform(sums, b.columns, step, sums, b.data + k * b.pitch);
    }
  }
}

/// The products of the matrices in the last two axes of `a` and `b`, whose other axes broadcast to `batch`. Both hold
/// the same carrier type.
template <class = void>
Tensor matmul(const Tensor& a, const Tensor& b, Span<std::int64_t> batch) {
  const std::int64_t rows = a.shape()[a.rank() - 2];
  const std::int64_t depth = a.shape().back();
  const std::int64_t columns = b.shape().back();
  const auto batched = [&](std::int64_t height, std::int64_t width) {
    Ints shape;
    std::int64_t* next = shape.extend(batch.size() + 2);
    for (const std::int64_t size : batch) *next++ = size;
    next[0] = height;
    next[1] = width;
    return shape;
  };
  if (a.count() == 0 || b.count() == 0) return NewTensor::zeros(a.dtype(), batched(rows, columns));
  NewTensor result(a.dtype(), batched(rows, columns));

  const Tensor left = a.dense();
  const Tensor right = b.dense();
  const auto stride = [&](const Tensor& operand, std::size_t back) {
    const bool moves = back <= operand.rank() && operand.shape()[operand.rank() - back] != 1;
    return moves ? operand.strides()[operand.rank() - back] : 0;
  };
  Walk<3> walk;
  for (std::size_t axis = 0; axis < batch.size(); ++axis) {
    const std::size_t back = result.rank() - axis;
    extend(walk, {batch[axis], {result.strides()[axis], stride(left, back), stride(right, back)}});
  }
  // Neighbouring matrices of `a` that meet the same one of `b` make one taller matrix.
  std::int64_t height = rows;
  if (!walk.empty() && walk.back().strides[2] == 0) {
    height *= walk.back().size;
    walk.pop_back();
  }
  with_ring(a.dtype(), [&]<class T>(std::type_identity<T>) {
    const T* const from_left = left.values<T>().data();
    const T* const from_right = right.values<T>().data();
    for_each_offset(walk, [&](const std::array<std::int64_t, 3>& at) {
      set_product<T>({result.data<T>() + at[0], height, columns}, {from_left + at[1], height, depth},
                     {from_right + at[2], depth, columns});
    });
  });
  return result;
}

}  // namespace pleat::kernels
