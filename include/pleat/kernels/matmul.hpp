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

/// Adds the product of `a` and `b` to `sum`, which overlaps neither.
template <class T>
[[gnu::noinline]] void add_product(MatrixView<T> sum, MatrixView<const T> a, MatrixView<const T> b) {
  if constexpr (std::is_floating_point_v<T>) {
    using Matrix = Eigen::Matrix<T, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;
    using Pitch = Eigen::OuterStride<>;
    using Operand = Eigen::Map<const Matrix, Eigen::Unaligned, Pitch>;
    // Below this, setting up Eigen's product takes longer than the loop.
    constexpr std::int64_t small = 512;
    if (a.rows * a.columns * b.columns > small) {
      Eigen::Map<Matrix, Eigen::Unaligned, Pitch>(sum.data, sum.rows, sum.columns, Pitch(sum.pitch)).noalias() +=
          Operand(a.data, a.rows, a.columns, Pitch(a.pitch)) * Operand(b.data, b.rows, b.columns, Pitch(b.pitch));
      return;
    }
  }
  for (std::int64_t i = 0; i < a.rows; ++i) {
    for (std::int64_t k = 0; k < a.columns; ++k) {
      const auto step = [factor = a.data[i * a.pitch + k]](auto total, auto term) { return total + factor * term; };
      simd::transform(sum.data + i * sum.pitch, b.columns, step, sum.data + i * sum.pitch, b.data + k * b.pitch);
    }
  }
}

/// Sets `product` to that of `a` and `b`. Clearing it here finds it in the cache afterwards.
template <class T>
void set_product(MatrixView<T> product, MatrixView<const T> a, MatrixView<const T> b) {
  const std::int64_t runs = product.pitch == product.columns ? 1 : product.rows;
  const std::size_t bytes = to_index(product.rows / runs * product.columns) * sizeof(T);
  for (std::int64_t run = 0; run < runs; ++run) std::memset(product.data + run * product.pitch, 0, bytes);
  add_product(product, a, b);
}

/// The products of the matrices in the last two axes of `a` and `b`, whose other axes broadcast to `batch`. Both hold
/// the same carrier type.
template <class = void>
Tensor matmul(const Tensor& a, const Tensor& b, Span<std::int64_t> batch) {
  const std::int64_t rows = a.shape()[a.rank() - 2];
  const std::int64_t depth = a.shape().back();
  const std::int64_t columns = b.shape().back();
  const auto batched = [&](std::int64_t height, std::int64_t width) {
    auto shape = to<Ints>(batch);
    shape.push_back(height);
    shape.push_back(width);
    return shape;
  };
  if (a.count() == 0 || b.count() == 0) return NewTensor::zeros(a.dtype(), batched(rows, columns));
  NewTensor result(a.dtype(), batched(rows, columns));

  const Tensor left = a.dense();
  const Tensor right = b.dense();
  const auto batch_strides = [&](const Tensor& operand) {
    Ints strides(batch.size(), 0);
    for (std::size_t axis = 0; axis + 2 < operand.rank(); ++axis) {
      if (operand.shape()[axis] != 1) strides[batch.size() + 2 - operand.rank() + axis] = operand.strides()[axis];
    }
    return strides;
  };
  Walk<3> walk = collapse<3>(batch, {result.strides(), batch_strides(left), batch_strides(right)});
  // Neighbouring matrices of `a` that meet the same one of `b` make one taller matrix.
  const bool stacks = walk.back().strides[2] == 0;
  const std::int64_t height = stacks ? rows * std::exchange(walk.back().size, 1) : rows;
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
