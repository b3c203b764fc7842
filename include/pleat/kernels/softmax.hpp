// Softmax along contiguous rows, one at a time, so that its steps meet in the cache.
#pragma once

#include "pleat/kernels/reduce.hpp"
#include "pleat/kernels/transcendental.hpp"

namespace pleat::kernels {
namespace detail {

// Sets `to[i]` to the exponential of `from[i]` less the greatest of them. The next row starts `ahead`.
template <class T>
[[gnu::noinline]] void shifted_exponentials(T* __restrict to, const T* __restrict from, std::int64_t length,
                                            std::int64_t ahead) {
  const T peak = simd::fold(from, length, [](auto a, auto b) { return a < b ? b : a; });
  const bool has_blocks = length >= block_size;
  for (std::int64_t next = 0; has_blocks && next < length; next += block_size) {
    // The last block overlaps the one before.
    const std::int64_t start = std::min(next, length - block_size);
    // Memory would otherwise idle while the exponentials are computed.
    __builtin_prefetch(from + start + ahead);
    __builtin_prefetch(to + start + ahead, 1);
    for (std::int64_t i = 0; i < block_size; ++i) to[start + i] = Exp::estimate(from[start + i] - peak);
  }
  if (has_blocks && Exp::trusted(simd::fold(from, length, lesser_or_nan) - peak)) return;
  for (std::int64_t i = 0; i < length; ++i) {
    const T x = from[i] - peak;
    // A masked element needs no call to come out as zero.
    if (!Exp::trusted(x)) {
      to[i] = x < -200 ? 0 : std::exp(x);
    } else if (!has_blocks) {
      to[i] = Exp::estimate(x);
    }
  }
}

}  // namespace detail

/// The softmax of each run of `length` elements of `tensor`, which holds f32 and is not empty. Absent if a result
/// would be NaN.
template <class T = float>
Tensor softmax_of_rows(const Tensor& tensor, std::int64_t length) {
  const Tensor source = tensor.dense();
  NewTensor result(DType::f32, source.shape());
  for (std::int64_t first = 0; first < source.count(); first += length) {
    T* const row = result.data<T>() + first;
    detail::shifted_exponentials(row, source.values<T>().data() + first, length,
                                 first + length < source.count() ? length : 0);
    const T total = detail::sum_of_run(row, length);
    if (std::isnan(total)) return {};
    const auto share = [scale = 1 / total](auto x) { return x * scale; };
    simd::transform(row, length, share, row);
  }
  return result;
}

}  // namespace pleat::kernels
