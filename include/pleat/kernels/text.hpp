// Reading the text in tensors of strings.
#pragma once

#include <charconv>

#include "pleat/kernels/cast.hpp"
#include "pleat/support/numbers.hpp"
#include "pleat/tensor/elements.hpp"

namespace pleat::kernels {

/// True if `point` is in one of `ranges`, which are pairs of a first and a last code point.
inline bool in_ranges(std::u32string_view ranges, char32_t point) {
  for (std::size_t i = 0; i < ranges.size(); i += 2) {
    if (ranges[i] <= point && point <= ranges[i + 1]) return true;
  }
  return false;
}

/// The size of `strings` if each were as long as the longest, and had an end mark. It is clamped to the type's range.
inline std::int64_t text_size(const Tensor& strings) {
  if (strings.count() == 0) return 0;
  const Tensor distinct = without_repeats(strings).dense();
  std::size_t longest = 0;
  for (const std::string& text : distinct.values<std::string>()) longest = std::max(longest, text.size());
  return saturating_multiply(strings.count(), to_signed(longest) + 1);
}

namespace detail {

// Every string as a `T`; absent if one is not a number of that type as a whole.
template <class T>
Tensor parsed(const Tensor& strings) {
  const Tensor dense = strings.dense();
  NewTensor numbers(dtype_of<T>, dense.shape());
  T* next = numbers.data<T>();
  for (std::string_view text : dense.values<std::string>()) {
    if (text.starts_with('+') && !text.starts_with("+-")) text.remove_prefix(1);
    if (read_number(text, *next++) != std::errc()) return {};
  }
  return numbers;
}

}  // namespace detail

/// The numbers that `strings` spell, as `dtype`, for which `is_number` holds. Declines text that is no such number, an
/// integer out of range, and a float that depends on how often it is rounded.
template <class = void>
Result<Tensor> parse_numbers(const Tensor& strings, DType dtype) {
  const Tensor wide =
      is_floating(dtype)
          ? detail::parsed<double>(strings)
          : with_integer_carrier(dtype, [&]<class T>(std::type_identity<T>) { return detail::parsed<T>(strings); });
  if (!wide) return decline("a string is not a number of type ", dtype);
  Tensor result = cast(wide, dtype);
  const bool is_certain = is_floating(dtype) ? identical(result, cast(cast(wide, carrier_of(dtype)), dtype))
                                             : identical(wide, cast(result, wide.dtype()));
  if (!is_certain) return decline("a number has no specified value in ", dtype);
  return result;
}

/// The decimal digits of each of `integers`.
template <class = void>
Tensor spell_integers(const Tensor& integers) {
  NewTensor strings(DType::string, integers.shape());
  with_integer_carrier(integers.dtype(), [&]<class T>(std::type_identity<T>) {
    const Tensor dense = cast(integers, dtype_of<T>).dense();
    std::ranges::transform(dense.values<T>(), strings.data<std::string>(),
                           [](T value) { return std::to_string(value); });
  });
  return strings;
}

}  // namespace pleat::kernels
