// Softmax along contiguous rows, a few at a time, so that its steps meet in the cache.
#pragma once

#include "pleat/kernels/reduce.hpp"
#include "pleat/kernels/transcendental.hpp"

namespace pleat::kernels {

/// The softmax of each run of `length` elements of `tensor`, which holds f32 and is not empty. Absent if a result
/// would be NaN.
template <class Delay = void>
Tensor softmax_of_rows(const Tensor& tensor, std::int64_t length) {
  const Tensor source = tensor.dense();
  NewTensor result(DType::f32, source.shape());
  const float* const from = source.values<float>().data();
  auto* const to = result.data<float>();
  const std::int64_t band = std::max<std::int64_t>(1, 2 * chunk_size / length) * length;
  for (std::int64_t first = 0; first < source.count(); first += band) {
    NewTensor shifted(DType::f32, {std::min(band, source.count() - first)});
    for (std::int64_t row = 0; row < shifted.count(); row += length) {
      const float peak = simd::fold(from + first + row, length, [](auto a, auto b) { return a < b ? b : a; });
      const auto lowered = [=](auto x) { return x - peak; };
      simd::transform(shifted.data<float>() + row, length, lowered, from + first + row);
    }
    // Memory would otherwise idle while the exponentials are computed.
    for (std::int64_t i = first; i < first + std::min(shifted.count(), 4 * chunk_size); i += block_size) {
      __builtin_prefetch(to + i, 1);
      __builtin_prefetch(from + std::min(i + band, source.count() - 1));
    }
    const Tensor powers = kernels::apply<1>(Exp{}, {shifted}, DType::f32);
    const float* const power = powers.values<float>().data();
    for (std::int64_t row = 0; row < powers.count(); row += length) {
      const float total = detail::sum_of_run(power + row, length);
      if (std::isnan(total)) return {};
      const auto share = [scale = 1 / total](auto x) { return x * scale; };
      simd::transform(to + first + row, length, share, power + row);
    }
  }
  return result;
}

}  // namespace pleat::kernels
