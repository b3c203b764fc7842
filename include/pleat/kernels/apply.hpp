// Applying a function object to tensors in the carrier of their element type.
#pragma once

#include <concepts>

#include "pleat/kernels/cast.hpp"

namespace pleat::kernels {
namespace detail {

template <class T, std::size_t>
using Repeat = T;

template <class T, class Function, std::size_t... K>
ElementLoop loop_in(const Function& function, std::index_sequence<K...> /*operands*/) {
  if constexpr (std::is_same_v<T, float> && requires { function.float_loop(); }) {
    return function.float_loop();
  } else if constexpr (std::is_invocable_v<Function, Repeat<T, K>...>) {
    return loop_of<Repeat<T, K>...>(function);
  } else {
    return {};
  }
}

template <class Function, class Operands>
ElementLoop loop_for(const Function& function, DType from, [[maybe_unused]] DType to, Operands operands) {
  if constexpr (requires { Function::is_modular; }) {
    if (from == DType::i32 && to == DType::i32) return loop_in<std::int32_t>(function, operands);
  }
  switch (from == DType::f32 ? from : carrier_of(from)) {
    case DType::f32: return loop_in<float>(function, operands);
    case DType::f64: return loop_in<double>(function, operands);
    case DType::u64: return loop_in<std::uint64_t>(function, operands);
    default: return loop_in<std::int64_t>(function, operands);
  }
}

}  // namespace detail

/// `function` of the elements of `Count` operands, computed in the carrier of the first and cast to `dtype`. The
/// function's constraints must admit that carrier. It may offer a `float_loop()` that is faster than calls to it.
/// One that has `is_modular` needs no wider type for integers.
template <std::size_t Count, class Function>
Tensor apply(const Function& function, Span<Tensor> operands, DType dtype) {
  const ElementLoop loop = detail::loop_for(function, operands[0].dtype(), dtype, std::make_index_sequence<Count>{});
  if (loop.run == nullptr) fail("this kernel does not take ", operands[0].dtype());
  return map_elements(loop, operands, dtype);
}

/// Combines one or more operands from left to right with a binary `function`, and casts only the end result to `dtype`.
template <class Function>
Tensor accumulate(const Function& function, Span<Tensor> operands, DType dtype) {
  Tensor total = operands[0];
  for (std::size_t i = 1; i < operands.size(); ++i) {
    total = kernels::apply<2>(function, {total, operands[i]}, i + 1 < operands.size() ? carrier_of(dtype) : dtype);
  }
  return cast(total, dtype);
}

/// True if any element of a boolean tensor is.
inline bool any_true(const Tensor& flags) {
  const Tensor dense = without_repeats(flags).dense();
  const auto bytes = dense.values<char>();
  // All bytes are zero if the first is and each equals the next, which memcmp checks fast.
  return !bytes.empty() && (bytes[0] != 0 || std::memcmp(bytes.data(), bytes.data() + 1, bytes.size() - 1) != 0);
}

/// True if `predicate` holds anywhere, applied as by `apply`.
template <std::size_t Count, class Predicate>
bool holds_anywhere(const Predicate& predicate, Span<Tensor> operands) {
  const ElementLoop loop =
      detail::loop_for(predicate, operands[0].dtype(), DType::boolean, std::make_index_sequence<Count>{});
  if (loop.writes != DType::boolean) fail("this test does not take ", operands[0].dtype());
  return any_element(loop, operands);
}

}  // namespace pleat::kernels
