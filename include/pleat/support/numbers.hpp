// Reading numbers from text, whatever the locale and the standard library.
#pragma once

#include <algorithm>
#include <charconv>
#include <cmath>
#include <cstdint>
#include <cstdlib>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>

namespace pleat {
namespace detail {

inline std::string_view take_digits(std::string_view& text) {
  const std::string_view digits = text.substr(0, text.find_first_not_of("0123456789"));
  text.remove_prefix(digits.size());
  return digits;
}

inline bool take_one_of(std::string_view& text, std::string_view characters) {
  const bool found = !text.empty() && characters.find(text.front()) != std::string_view::npos;
  if (found) text.remove_prefix(1);
  return found;
}

// `strtod` depends on the locale only by its decimal point, so it gets the same number without one.
template <class T>
std::errc read_real_with_strtod(std::string_view text, T& value) {
  std::string plain = take_one_of(text, "-") ? "-" : "";
  const bool is_word = text.find_first_of("iInN") == 0;
  if (is_word) {
    plain += std::exchange(text, {});
  } else {
    const std::string_view whole = take_digits(text);
    const std::string_view fraction = take_one_of(text, ".") ? take_digits(text) : "";
    std::int64_t exponent = 0;
    if (take_one_of(text, "eE")) {
      const int sign = text.starts_with('-') ? -1 : 1;
      take_one_of(text, "+-");
      const std::string_view digits = take_digits(text);
      if (digits.empty()) return std::errc::invalid_argument;
      for (const char digit : digits) exponent = std::min(exponent * 10 + (digit - '0'), std::int64_t{1} << 40);
      exponent *= sign;
    }
    plain.append(whole).append(fraction).append("e").append(std::to_string(exponent - std::ssize(fraction)));
  }
  char* end = nullptr;
  const auto read =
      static_cast<T>(std::is_same_v<T, float> ? std::strtof(plain.c_str(), &end) : std::strtod(plain.c_str(), &end));
  if (!text.empty() || end != plain.data() + plain.size()) return std::errc::invalid_argument;
  const bool vanished = read == 0 && plain[plain.find_first_not_of("-0")] != 'e';
  if (!is_word && (std::isinf(read) || vanished)) return std::errc::result_out_of_range;
  value = read;
  return {};
}

}  // namespace detail

/// Reads all of `text` as `std::from_chars` does, which libc++ 19 lacks for `float` and `double`.
template <class T>
std::errc read_number(std::string_view text, T& value) {
  const char* const begin = text.data();
  const char* const end = begin + text.size();
  if constexpr (requires { std::from_chars(begin, end, value); }) {
    const auto [stop, problem] = std::from_chars(begin, end, value);
    return stop == end ? problem : std::errc::invalid_argument;
  } else {
    return detail::read_real_with_strtod(text, value);
  }
}

}  // namespace pleat
