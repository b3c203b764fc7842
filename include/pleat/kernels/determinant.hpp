// The determinant.
#pragma once

#include <cmath>

#include "pleat/tensor/tensor.hpp"

namespace pleat::kernels {
namespace detail {

// Gaussian elimination with partial pivoting, which overwrites the row-major matrix.
template <class Real>
Real eliminate(Real* matrix, std::int64_t size) {
  const auto row = [&](std::int64_t i) { return matrix + i * size; };
  Real product = 1;
  for (std::int64_t k = 0; k < size; ++k) {
    std::int64_t pivot = k;
    for (std::int64_t i = k + 1; i < size; ++i) {
      if (std::abs(row(i)[k]) > std::abs(row(pivot)[k])) pivot = i;
    }
    if (row(pivot)[k] == 0) return 0;
    if (pivot != k) std::swap_ranges(row(k), row(k + 1), row(pivot));
    product *= pivot != k ? -row(k)[k] : row(k)[k];
    for (std::int64_t i = k + 1; i < size; ++i) {
      const Real factor = row(i)[k] / row(k)[k];
      for (std::int64_t j = k + 1; j < size; ++j) row(i)[j] -= factor * row(k)[j];
    }
  }
  return product;
}

}  // namespace detail

/// The determinants of the square matrices in the last two axes of `matrices`, which holds `Real`s.
template <class Real = double>
Tensor determinants(const Tensor& matrices) {
  const std::int64_t size = matrices.shape().back();
  NewTensor scratch = NewTensor::copy_of(matrices);
  NewTensor result(dtype_of<Real>, Span<std::int64_t>(matrices.shape()).first(matrices.rank() - 2));
  for (std::int64_t i = 0; i < result.count(); ++i) {
    result.data<Real>()[i] = detail::eliminate(scratch.data<Real>() + i * size * size, size);
  }
  return result;
}

}  // namespace pleat::kernels
