// Loops on x86 instructions that a compiler does not use unasked. Each gives the same bits as the portable code.
#pragma once

#ifdef __AVX2__
#include <immintrin.h>
#endif

#include "pleat/support/simd.hpp"

namespace pleat::kernels::detail {

// From this size on, a result would not stay in the cache. Writing past the cache saves reading its memory first.
inline constexpr std::int64_t least_streamed_bytes = std::int64_t{1} << 25;

// Copies whole cache lines between aligned addresses. `finish_streaming` must follow the last call.
inline void stream(std::byte* target, const std::byte* source, std::size_t size) {
  for (std::size_t i = 0; i < size; i += simd::register_bytes) {
#if defined(__AVX512BW__)
    _mm512_stream_si512(reinterpret_cast<__m512i*>(target + i), simd::load<__m512i>(source + i));
#elif defined(__AVX2__)
    _mm256_stream_si256(reinterpret_cast<__m256i*>(target + i), simd::load<__m256i>(source + i));
#else
    std::memcpy(target + i, source + i, simd::register_bytes);
#endif
  }
}

// Orders the streamed stores before later ones, so that another thread sees them.
inline void finish_streaming() {
#ifdef __AVX2__
  _mm_sfence();
#endif
}

#if defined(__AVX2__) && defined(__F16C__)

// Drops the payloads of NaNs, as `NarrowFloat` does.
inline simd::Vector<float> with_plain_nans(simd::Vector<float> x) {
  const auto bits = simd::load<simd::Vector<std::int32_t>>(&x);
  const auto plain = (bits & INT32_MAX) > 0x7f800000 ? (bits & INT32_MIN) | 0x7fc00000 : bits;
  return simd::load<simd::Vector<float>>(&plain);
}

// The AVX-512 instructions are masked, because g++ 12 warns of its own unmasked ones.
inline void halves_to_floats(float* out, const std::uint16_t* in, std::int64_t count) {
  for (std::int64_t i = 0; i < count; i += simd::lanes<float>) {
#ifdef __AVX512BW__
    simd::store(out + i, with_plain_nans(_mm512_maskz_cvtph_ps(0xffff, simd::load<__m256i>(in + i))));
#else
    simd::store(out + i, with_plain_nans(_mm256_cvtph_ps(simd::load<__m128i>(in + i))));
#endif
  }
}

inline void floats_to_halves(std::uint16_t* out, const float* in, std::int64_t count) {
  for (std::int64_t i = 0; i < count; i += simd::lanes<float>) {
    const auto plain = with_plain_nans(simd::load<simd::Vector<float>>(in + i));
#ifdef __AVX512BW__
    simd::store(out + i, _mm512_maskz_cvtps_ph(0xffff, plain, _MM_FROUND_TO_NEAREST_INT));
#else
    simd::store(out + i, _mm256_cvtps_ph(plain, _MM_FROUND_TO_NEAREST_INT));
#endif
  }
}

#endif

}  // namespace pleat::kernels::detail
