// Loops over whole blocks of elements. Their fixed length lets g++ vectorize them at -O2, with no code for a tail.
#pragma once

#include <cstdint>

namespace pleat::kernels {

/// The number of elements in a block.
inline constexpr std::int64_t block_size = 16;

/// The most elements that a loop is given at once: whole blocks, and few enough to stay in the first-level cache.
inline constexpr std::int64_t chunk_size = 512;

/// Sets `out[i] = function(in[i]...)` for `count` elements, which are whole blocks. `out` overlaps no input.
template <class Out, class Function, class... In>
[[gnu::noinline]] void transform_blocks(Out* __restrict out, std::int64_t count, Function function,
                                        const In* __restrict... in) {
  for (std::int64_t start = 0; start < count; start += block_size) {
    for (std::int64_t i = 0; i < block_size; ++i) out[start + i] = static_cast<Out>(function(in[start + i]...));
  }
}

}  // namespace pleat::kernels
