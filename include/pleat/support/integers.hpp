// Integer arithmetic that neither overflows nor depends on signs.
#pragma once

#include <cstdint>
#include <optional>

namespace pleat {

/// `a + b`, or nothing if it overflows.
constexpr std::optional<std::int64_t> checked_add(std::int64_t a, std::int64_t b) {
  std::int64_t sum = 0;
  return __builtin_add_overflow(a, b, &sum) ? std::nullopt : std::optional(sum);
}

/// `a * b`, or nothing if it overflows.
constexpr std::optional<std::int64_t> checked_multiply(std::int64_t a, std::int64_t b) {
  std::int64_t product = 0;
  return __builtin_mul_overflow(a, b, &product) ? std::nullopt : std::optional(product);
}

/// `a + b`, clamped to the range of the type.
constexpr std::int64_t saturating_add(std::int64_t a, std::int64_t b) {
  return checked_add(a, b).value_or(a < 0 ? INT64_MIN : INT64_MAX);
}

/// `a * b`, clamped to the range of the type.
constexpr std::int64_t saturating_multiply(std::int64_t a, std::int64_t b) {
  return checked_multiply(a, b).value_or((a < 0) != (b < 0) ? INT64_MIN : INT64_MAX);
}

/// `a / b` rounded down. The quotient must exist and fit.
constexpr std::int64_t floor_quotient(std::int64_t a, std::int64_t b) {
  return a / b - (a % b != 0 && (a < 0) != (b < 0) ? 1 : 0);
}

/// `value` as a subscript. It must not be negative.
constexpr std::size_t to_index(std::int64_t value) { return static_cast<std::size_t>(value); }

/// A size or subscript as a signed integer.
constexpr std::int64_t to_signed(std::size_t value) { return static_cast<std::int64_t>(value); }

/// The position that `index` names among `size` items, counting from the end if negative; nothing if out of range.
constexpr std::optional<std::size_t> wrap_index(std::int64_t index, std::size_t size) {
  if (index < -to_signed(size) || index >= to_signed(size)) return std::nullopt;
  return to_index(index < 0 ? index + to_signed(size) : index);
}

}  // namespace pleat
