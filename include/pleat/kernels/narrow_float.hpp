// Floating-point types of fewer than 32 bits, to and from float. The functions have no branches, so loops vectorize.
#pragma once

#include <bit>

#include "pleat/tensor/dtype.hpp"

namespace pleat::kernels {

/// Which power of two a value becomes in f8e8m0. `nearest` rounds ties up.
enum class PowerRounding : std::uint8_t { up, down, nearest };

/// How values are narrowed.
struct CastOptions {
  /// Values beyond the range of a narrow float, infinities included, become its largest instead of infinite or NaN.
  bool saturate = false;
  /// Applies to f8e8m0 only. All other types round to nearest even.
  PowerRounding rounding = PowerRounding::nearest;
};

namespace detail {

inline constexpr std::int32_t float_infinity = 0x7f800000;
inline constexpr std::int32_t float_nan = 0x7fc00000;

// `?:` would let g++ move floating-point work into a branch, which it then refuses to vectorize.
constexpr std::int32_t pick(bool condition, std::int32_t a, std::int32_t b) {
  return b ^ ((a ^ b) & -static_cast<std::int32_t>(condition));
}

}  // namespace detail

/// The codec of one narrow floating-point type.
class NarrowFloat {
 public:
  /// The codec of `dtype`, which is a narrow float other than f8e8m0.
  constexpr explicit NarrowFloat(DType dtype, bool saturate = false)
      : layout_(layout_of(dtype)),
        sign_shift_(32 - info(dtype).bits),
        sign_(1 << (info(dtype).bits - 1)),
        shift_(23 - layout_.mantissa_bits),
        rebias_((127 - layout_.bias) << 23),
        anchor_(rebias_ + ((shift_ + 1) << 23)),
        overflow_(layout_.largest + (saturate || dtype == DType::f4e2m1 ? 0 : 1)) {}

  /// The value of a code.
  constexpr float decode(std::int32_t code) const {
    using detail::pick;
    const std::int32_t magnitude = code & (sign_ - 1);
    const float subnormal = std::bit_cast<float>(anchor_ + magnitude) - std::bit_cast<float>(anchor_);
    std::int32_t bits = (magnitude << shift_) + rebias_;
    bits = pick(magnitude < (1 << layout_.mantissa_bits), std::bit_cast<std::int32_t>(subnormal), bits);
    bits = pick((magnitude > layout_.largest) | (code == layout_.nan), detail::float_nan, bits);
    bits = pick(magnitude == layout_.infinity, detail::float_infinity, bits);
    return std::bit_cast<float>(bits | ((code & sign_) << sign_shift_));
  }

  /// The code nearest to `value`, or the even one of two.
  constexpr std::int32_t encode(float value) const {
    using detail::pick;
    const auto bits = std::bit_cast<std::int32_t>(value);
    const bool is_nan = (bits & INT32_MAX) > detail::float_infinity;
    const std::int32_t magnitude = pick(is_nan, 0, bits & INT32_MAX);
    const std::int32_t rebiased = magnitude - rebias_;
    const std::int32_t normal = (rebiased + (1 << (shift_ - 1)) - 1 + ((rebiased >> shift_) & 1)) >> shift_;
    const float anchored = std::bit_cast<float>(magnitude) + std::bit_cast<float>(anchor_);
    std::int32_t code = pick(rebiased < (1 << 23), std::bit_cast<std::int32_t>(anchored) - anchor_, normal);
    code = pick(is_nan, layout_.nan & (2 * sign_ - 1), pick(code > layout_.largest, overflow_, code));
    const bool is_unsigned_zero = (code == 0) & (layout_.nan == sign_);
    return code | pick(is_unsigned_zero, 0, (bits >> 31) & sign_);
  }

 private:
  // The codes of the largest finite value, of infinity and of NaN, or -1. A NaN may take the place of -0.
  struct Layout {
    int mantissa_bits;
    int bias;
    std::int32_t largest;
    std::int32_t infinity;
    std::int32_t nan;
  };

  static constexpr Layout layout_of(DType dtype) {
    switch (dtype) {
      case DType::f16: return {10, 15, 0x7bff, 0x7c00, 0x7e00};
      case DType::bf16: return {7, 127, 0x7f7f, 0x7f80, 0x7fc0};
      case DType::f8e4m3fn: return {3, 7, 0x7e, -1, 0x7f};
      case DType::f8e4m3fnuz: return {3, 8, 0x7f, -1, 0x80};
      case DType::f8e5m2: return {2, 15, 0x7b, 0x7c, 0x7e};
      case DType::f8e5m2fnuz: return {2, 16, 0x7f, -1, 0x80};
      default: return {1, 1, 0x7, -1, -1};
    }
  }

  Layout layout_;
  int sign_shift_;
  std::int32_t sign_;
  int shift_;
  std::int32_t rebias_;
  // The bits of the float whose last place is worth one subnormal step, so that adding it rounds to such steps.
  std::int32_t anchor_;
  std::int32_t overflow_;
};

/// The value of an f8e8m0 code. The type is a bare exponent, with no sign, zero or infinity.
constexpr float decode_power(std::int32_t code) {
  return std::bit_cast<float>((code << 23) | detail::pick((code == 0) | (code == 0xff), 1 << 22, 0));
}

/// The f8e8m0 code for the magnitude of `value`.
constexpr std::int32_t encode_power(float value, CastOptions options) {
  using detail::pick;
  constexpr std::int32_t least = 1 << 22;
  constexpr std::int32_t largest = 0xfe << 23;
  const std::int32_t bits = std::bit_cast<std::int32_t>(value) & INT32_MAX;
  // The least code is a subnormal float, so the step from it is half as wide in bits.
  const std::int32_t step = pick(bits < 2 * least, least, 2 * least);
  const std::int32_t carry = pick(options.rounding == PowerRounding::up, step - 1,
                                  pick(options.rounding == PowerRounding::nearest, step / 2, 0));
  const std::int32_t clamped = pick(bits < least, least, pick(bits > largest, largest, bits));
  return pick((bits > detail::float_infinity) | ((clamped != bits) & !options.saturate), 0xff, (clamped + carry) >> 23);
}

}  // namespace pleat::kernels
