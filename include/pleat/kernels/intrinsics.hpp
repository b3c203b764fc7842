// Loops on x86 instructions that a compiler does not use unasked. Each gives the same bits as the portable code.
#pragma once

#ifdef __AVX2__
#include <immintrin.h>
#endif

#include "pleat/support/simd.hpp"

namespace pleat::kernels::detail {

#if defined(__AVX2__) && defined(__F16C__)

// Drops the payloads of NaNs, as `NarrowFloat` does.
inline __m256 with_plain_nans(__m256 x) {
  using Bits = simd::Vector<std::int32_t, sizeof(x)>;
  const auto bits = simd::load<Bits>(&x);
  const Bits plain = (bits & INT32_MAX) > 0x7f800000 ? (bits & INT32_MIN) | 0x7fc00000 : bits;
  return simd::load<__m256>(&plain);
}

inline void halves_to_floats(float* out, const std::uint16_t* in, std::int64_t count) {
  for (std::int64_t i = 0; i < count; i += 8) {
    simd::store(out + i, with_plain_nans(_mm256_cvtph_ps(simd::load<__m128i>(in + i))));
  }
}

inline void floats_to_halves(std::uint16_t* out, const float* in, std::int64_t count) {
  for (std::int64_t i = 0; i < count; i += 8) {
    simd::store(out + i, _mm256_cvtps_ph(with_plain_nans(simd::load<__m256>(in + i)), _MM_FROUND_TO_NEAREST_INT));
  }
}

#endif

}  // namespace pleat::kernels::detail
