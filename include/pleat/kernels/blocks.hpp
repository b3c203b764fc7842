// Loops over whole blocks of elements. Their fixed length lets g++ vectorize them at -O2, with no code for a tail.
#pragma once

#include <cstdint>
#include <type_traits>

#include "pleat/support/simd.hpp"

namespace pleat::kernels {

/// The number of elements in a block.
inline constexpr std::int64_t block_size = 16;

/// The most elements that a loop is given at once: whole blocks, and few enough to stay in the first-level cache.
inline constexpr std::int64_t chunk_size = 512;

/// Sets `out[i] = function(in[i]...)` for `count` elements, which are whole blocks. `out` overlaps no input.
template <class Out, class Function, class... In>
[[gnu::noinline]] void transform_blocks(Out* __restrict out, std::int64_t count, Function function,
                                        const In* __restrict... in) {
  std::int64_t start = 0;
  // A block of bytes is too short for wide registers, and g++ then narrows the other operands' too. Only floats are
  // common enough to pay for a second loop.
  constexpr bool has_bytes = sizeof(Out) == 1 || ((sizeof(In) == 1) || ...);
  constexpr bool has_floats = std::is_same_v<Out, float> || (std::is_same_v<In, float> || ...);
  if constexpr (constexpr std::int64_t wide = simd::lanes<char>; has_bytes && has_floats && wide > block_size) {
    for (; start + wide <= count; start += wide) {
      for (std::int64_t i = 0; i < wide; ++i) out[start + i] = static_cast<Out>(function(in[start + i]...));
    }
  }
  for (; start < count; start += block_size) {
    // NOLINTNEXTLINE(bugprone-signed-char-misuse): an int8_t is a number
    for (std::int64_t i = 0; i < block_size; ++i) out[start + i] = static_cast<Out>(function(in[start + i]...));
  }
}

}  // namespace pleat::kernels
