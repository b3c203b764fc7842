// Converting chunks of elements between any two real or boolean types, by chaining a few simple loops.
#pragma once

#include <array>
#include <cmath>
#include <limits>

#include "pleat/kernels/blocks.hpp"
#include "pleat/kernels/carrier.hpp"
#include "pleat/kernels/intrinsics.hpp"
#include "pleat/kernels/narrow_float.hpp"

namespace pleat::kernels {
namespace detail {

// Rounds toward zero and marks an inexact result in its last bit, so that a second rounding is as good as a single one.
inline float round_to_odd(double value) {
  const auto nearest = static_cast<float>(value);
  const double error = std::abs(static_cast<double>(nearest)) - std::abs(value);
  const std::uint32_t truncated = std::bit_cast<std::uint32_t>(nearest) - (error > 0 ? 1U : 0U);
  return std::bit_cast<float>(truncated | (error > 0 || error < 0 ? 1U : 0U));
}

inline float round_to_odd(std::uint64_t value) {
  const int dropped = std::max(0, 40 - std::countl_zero(value));
  const std::uint64_t kept = value >> dropped;
  return static_cast<float>((kept | (kept << dropped != value ? 1U : 0U)) << dropped);
}

inline float round_to_odd(std::int64_t value) {
  const auto bits = static_cast<std::uint64_t>(value);
  return value < 0 ? -round_to_odd(0 - bits) : round_to_odd(bits);
}

inline float round_to_odd(std::int32_t value) { return round_to_odd(static_cast<double>(value)); }

template <class To, class From>
To truncate(From value) {
  constexpr auto low = static_cast<From>(std::numeric_limits<To>::min());
  constexpr auto past = static_cast<From>((std::numeric_limits<To>::max() >> 1) + 1) * 2;
  // A mask, not a branch, lets the loop vectorize.
  using Bits = std::conditional_t<sizeof(From) == 4, std::int32_t, std::int64_t>;
  const Bits kept = -static_cast<Bits>((value >= low) & (value < past));
  return static_cast<To>(std::bit_cast<From>(std::bit_cast<Bits>(value) & kept));
}

}  // namespace detail

/// Room for a chunk of elements of any type but strings.
struct alignas(64) Chunk {
  std::array<std::byte, chunk_size * 16> bytes;
};

/// Converts elements as `cast` describes. The parameter only delays instantiation.
template <class = void>
class Converter {
 public:
  /// Turns the identity, which a converter starts as, into a conversion between real or boolean types.
  void plan(DType from, DType to, CastOptions options = {}) {
    from_ = from;
    to_ = to;
    options_ = options;
    for (DType reached = from; reached != to;) reached = add_step(reached);
  }

  /// True if there is nothing to do, and the converter may not be called.
  bool is_identity() const { return step_count_ == 0; }

  /// Converts `count` elements: whole blocks, and a chunk at most.
  void operator()(void* out, const void* in, std::int64_t count) const {
    if (step_count_ == 1) return steps_[0](out, in, count, *this);
    std::array<Chunk, 2> scratch;
    for (std::size_t i = 0; i < step_count_; ++i) {
      void* next = i + 1 == step_count_ ? out : &scratch[i % 2];
      steps_[i](next, in, count, *this);
      in = next;
    }
  }

 private:
  using Step = void (*)(void*, const void*, std::int64_t, const Converter&);

  void push(Step step) { steps_[step_count_++] = step; }

  // `Make` gives the function for one element, which holds its settings by value so that they stay in registers.
  template <class To, class From, class Make>
  DType add(DType reached, Make /*make*/) {
    push([](void* out, const void* in, std::int64_t count, const Converter& self) {
      transform_blocks(static_cast<To*>(out), count, Make{}(self), static_cast<const From*>(in));
    });
    return reached;
  }

  template <class To, class From, class Function>
  DType add_plain(DType reached, Function /*function*/) {
    return add<To, From>(reached, [](const Converter&) { return Function{}; });
  }

  template <class To, class From>
  DType add_cast(DType reached = dtype_of<To>) {
    return add_plain<To, From>(reached, [](From x) { return x; });
  }

  DType add_step(DType from) {
    switch (from) {
      case DType::f32: return is_narrow_float(to_) ? add_encoding() : add_step_from<float>();
      case DType::f64: return add_step_from<double>();
      case DType::i32: return add_step_from<std::int32_t>();
      case DType::i64: return add_step_from<std::int64_t>();
      case DType::u64: return add_step_from<std::uint64_t>();
      case DType::u32: return add_cast<std::int64_t, std::uint32_t>();
      case DType::i16: return add_cast<std::int32_t, std::int16_t>();
      case DType::u16: return add_cast<std::int32_t, std::uint16_t>();
      case DType::boolean:
        return add_plain<std::int32_t, std::uint8_t>(DType::i32, [](std::uint8_t x) { return x != 0; });
      default: break;
    }
    if (is_floating(from)) return add_decoding();
    return info(from).kind == DTypeKind::signed_integer ? add_widening<std::int8_t>() : add_widening<std::uint8_t>();
  }

  // Quantized weights take the short way.
  template <class Byte>
  DType add_widening() {
    return to_ == DType::f32 ? add_cast<float, Byte>() : add_cast<std::int32_t, Byte>();
  }

  template <class From>
  DType add_step_from() {
    if (to_ == DType::boolean) return add_plain<std::uint8_t, From>(to_, [](From x) { return x != 0; });
    if (to_ == DType::f64) return add_cast<double, From>();
    if constexpr (!std::is_same_v<From, float>) {
      if (to_ == DType::f32 || (is_floating(to_) && element_size(from_) <= 2)) return add_cast<float, From>();
      if (is_floating(to_)) return add_plain<float, From>(DType::f32, [](From x) { return detail::round_to_odd(x); });
    }
    if constexpr (std::is_floating_point_v<From>) {
      if (to_ == DType::u64) return add_truncation<std::uint64_t, From>();
      if (to_ == DType::i64 || to_ == DType::u32) return add_truncation<std::int64_t, From>();
      return add_truncation<std::int32_t, From>();
    } else {
      if (element_size(to_) == 8) return add_cast<std::uint64_t, From>(to_);
      if (element_size(to_) == 4) return add_cast<std::uint32_t, From>(to_);
      if constexpr (sizeof(From) == 8) return add_cast<std::int32_t, From>();
      return element_size(to_) == 2 ? add_cast<std::uint16_t, std::int32_t>(to_) : add_wrap_to_byte();
    }
  }

  template <class To, class From>
  DType add_truncation() {
    return add_plain<To, From>(dtype_of<To>, [](From x) { return detail::truncate<To>(x); });
  }

  DType add_wrap_to_byte() {
    return add<std::uint8_t, std::int32_t>(to_, [](const Converter& self) {
      const int mask = (1 << info(self.to_).bits) - 1;
      const int sign = info(self.to_).kind == DTypeKind::signed_integer ? mask / 2 + 1 : 0;
      return [=](std::int32_t x) { return ((x & mask) ^ sign) - sign; };
    });
  }

  DType add_decoding() {
#if defined(__AVX2__) && defined(__F16C__)
    if (from_ == DType::f16) {
      push([](void* out, const void* in, std::int64_t count, const Converter&) {
        detail::halves_to_floats(static_cast<float*>(out), static_cast<const std::uint16_t*>(in), count);
      });
      return DType::f32;
    }
#endif
    if (from_ == DType::f8e8m0) {
      return add_plain<float, std::uint8_t>(DType::f32, [](std::int32_t code) { return decode_power(code); });
    }
    const auto make = [](const Converter& self) {
      return [codec = NarrowFloat(self.from_)](std::int32_t code) { return codec.decode(code); };
    };
    return element_size(from_) == 2 ? add<float, std::uint16_t>(DType::f32, make)
                                    : add<float, std::uint8_t>(DType::f32, make);
  }

  DType add_encoding() {
#if defined(__AVX2__) && defined(__F16C__)
    if (to_ == DType::f16 && !options_.saturate) {
      push([](void* out, const void* in, std::int64_t count, const Converter&) {
        detail::floats_to_halves(static_cast<std::uint16_t*>(out), static_cast<const float*>(in), count);
      });
      return to_;
    }
#endif
    if (to_ == DType::f8e8m0) {
      return add<std::uint8_t, float>(to_, [](const Converter& self) {
        return [options = self.options_](float x) { return encode_power(x, options); };
      });
    }
    const auto make = [](const Converter& self) {
      return [codec = NarrowFloat(self.to_, self.options_.saturate)](float x) { return codec.encode(x); };
    };
    return element_size(to_) == 2 ? add<std::uint16_t, float>(to_, make) : add<std::uint8_t, float>(to_, make);
  }

  DType from_ = DType::unknown;
  DType to_ = DType::unknown;
  CastOptions options_;
  // The longest chains widen, change between float and integer, and narrow.
  std::array<Step, 3> steps_{};
  std::size_t step_count_ = 0;
};

}  // namespace pleat::kernels
