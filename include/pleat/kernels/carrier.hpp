// Carriers: the few C++ types in which the arithmetic of all element types is done.
#pragma once

#include "pleat/tensor/dtype.hpp"

namespace pleat::kernels {

/// True for the floating-point types of fewer than 32 bits.
constexpr bool is_narrow_float(DType dtype) { return is_floating(dtype) && info(dtype).bits < 32; }

/// The type that `dtype` is computed in: f32, f64, i64 or u64. Unknown for bool, strings and complex numbers.
constexpr DType carrier_of(DType dtype) {
  if (dtype == DType::f64 || dtype == DType::u64) return dtype;
  return is_floating(dtype) ? DType::f32 : is_integer(dtype) ? DType::i64 : DType::unknown;
}

/// Calls `action(std::type_identity<T>{})` with the carrier of `dtype`, which must be a floating-point type.
template <class Action>
decltype(auto) with_float_carrier(DType dtype, Action action) {
  if (dtype == DType::f64) return action(std::type_identity<double>{});
  return action(std::type_identity<float>{});
}

/// Calls `action(std::type_identity<T>{})` with the carrier of `dtype`, which must be an integer type.
template <class Action>
decltype(auto) with_integer_carrier(DType dtype, Action action) {
  if (dtype == DType::u64) return action(std::type_identity<std::uint64_t>{});
  return action(std::type_identity<std::int64_t>{});
}

/// Calls `action(std::type_identity<T>{})` with the carrier of `dtype`, which must have one.
template <class Action>
decltype(auto) with_carrier(DType dtype, Action action) {
  if (is_floating(dtype)) return with_float_carrier(dtype, action);
  return with_integer_carrier(dtype, action);
}

}  // namespace pleat::kernels
