// The vector types of g++ and Clang, and loops on them for what g++ does not vectorize at -O2.
#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <utility>

namespace pleat::simd {

/// The size of the widest registers that the build may use.
inline constexpr std::size_t register_bytes =
#if defined(__AVX512BW__)
    64;
#elif defined(__AVX2__)
    32;
#else
    16;
#endif

/// The number of `T` in a register.
template <class T>
inline constexpr std::int64_t lanes = register_bytes / sizeof(T);

namespace detail {

template <class T, std::size_t Bytes>
struct VectorOf {
  using Type [[gnu::vector_size(Bytes)]] = T;
};

}  // namespace detail

/// `Bytes` of `T`. Operators, `?:` included, work lane by lane.
template <class T, std::size_t Bytes = register_bytes>
using Vector = typename detail::VectorOf<T, Bytes>::Type;

/// The `V` at any address.
template <class V>
V load(const void* source) {
  V value;
  std::memcpy(&value, source, sizeof(V));
  return value;
}

/// Writes `value` to any address.
template <class V>
void store(void* target, V value) {
  std::memcpy(target, &value, sizeof(V));
}

/// Sets `out[i] = function(in[i]...)`, where `function` takes both `T` and its vectors. `out` may be one of the inputs.
template <class T, class Function, class... In>
void transform(T* out, std::int64_t count, Function function, const In*... in) {
  std::int64_t i = 0;
  for (; i + lanes<T> <= count; i += lanes<T>) store(out + i, function(load<Vector<In>>(in + i)...));
  for (; i < count; ++i) out[i] = function(in[i]...);
}

namespace detail {

template <std::size_t First, class V, std::size_t... I>
auto part_of(V vector, std::index_sequence<I...> /*lanes*/) {
  return __builtin_shufflevector(vector, vector, (First + I)...);
}

template <class T, class V, class Combine>
T fold_lanes(V vector, Combine combine) {
  if constexpr (sizeof(V) == 2 * sizeof(T)) {
    return combine(vector[0], vector[1]);
  } else {
    constexpr std::make_index_sequence<sizeof(V) / sizeof(T) / 2> half;
    return fold_lanes<T>(combine(part_of<0>(vector, half), part_of<half.size()>(vector, half)), combine);
  }
}

}  // namespace detail

/// One or more values made one by `combine`, which takes both `T` and its vectors. The order depends only on `count`.
template <class T, class Combine>
T fold(const T* values, std::int64_t count, Combine combine) {
  using V = Vector<T>;
  T total = values[0];
  std::int64_t i = 1;
  if (count >= lanes<T>) {
    V partial = load<V>(values);
    // Four vectors meet each other first, so that few steps wait for the one before.
    for (i = lanes<T>; i + 4 * lanes<T> <= count; i += 4 * lanes<T>) {
      const V low = combine(load<V>(values + i), load<V>(values + i + lanes<T>));
      const V high = combine(load<V>(values + i + 2 * lanes<T>), load<V>(values + i + 3 * lanes<T>));
      partial = combine(partial, combine(low, high));
    }
    for (; i + lanes<T> <= count; i += lanes<T>) partial = combine(partial, load<V>(values + i));
    total = detail::fold_lanes<T>(partial, combine);
  }
  for (; i < count; ++i) total = combine(total, values[i]);
  return total;
}

}  // namespace pleat::simd
