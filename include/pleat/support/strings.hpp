// Building messages from mixed parts.
#pragma once

#include <array>
#include <charconv>
#include <initializer_list>
#include <string>
#include <string_view>
#include <type_traits>

#include "pleat/support/utf8.hpp"

namespace pleat {
namespace detail {

// One part of a message with its type erased, so that each message adds little code.
class Part {
 public:
  Part(const char* text) : value_(text), append_(append_characters) {}
  template <class T>
  Part(const T& value) : value_(&value), append_(append_value<T>) {}

  void append_to(std::string& text) const { append_(text, value_); }

 private:
  static void append_characters(std::string& text, const void* value) { text += static_cast<const char*>(value); }

  template <class T>
  static void append_value(std::string& text, const void* value) {
    const T& part = *static_cast<const T*>(value);
    if constexpr (std::is_same_v<T, char>) {
      text += part;
    } else if constexpr (std::is_arithmetic_v<T>) {
      std::array<char, 32> digits{};
      text.append(digits.data(), std::to_chars(digits.data(), digits.data() + digits.size(), part).ptr);
    } else if constexpr (std::is_convertible_v<const T&, std::string_view>) {
      text += std::string_view(part);
    } else {
      text += to_string(part);
    }
  }

  const void* value_;
  void (*append_)(std::string&, const void*);
};

[[gnu::noinline]] inline std::string concatenated(std::initializer_list<Part> parts) {
  std::string text;
  for (const Part& part : parts) part.append_to(text);
  return text;
}

}  // namespace detail

/// Concatenates text, numbers and anything that has a `to_string`.
template <class... Parts>
std::string str(const Parts&... parts) {
  return detail::concatenated({detail::Part(parts)...});
}

/// Writes `show(item)` for each item, with `separator` between them.
template <class Range, class Show>
std::string joined(const Range& items, std::string_view separator, Show show) {
  std::string text;
  std::string_view gap;
  for (const auto& item : items) {
    text += gap;
    detail::Part(show(item)).append_to(text);
    gap = separator;
  }
  return text;
}

/// Writes each item, with `separator` between them.
template <class Range>
std::string joined(const Range& items, std::string_view separator = ",") {
  return joined(items, separator, [](const auto& item) { return item; });
}

/// Escapes backslashes, double quotes, control characters and bytes that are not UTF-8, so that users' text stays on
/// one line and inert.
inline std::string escaped(std::string_view text) {
  constexpr std::string_view hex = "0123456789abcdef";
  std::string out;
  while (!text.empty()) {
    const auto [point, size] = first_character(text);
    const bool is_shown = size > 0 && !is_control(point);
    const auto code = static_cast<unsigned char>(text.front());
    if (point == '"' || point == '\\') out += '\\';
    is_shown ? out += text.substr(0, size) : out += {'\\', 'x', hex[code >> 4U], hex[code & 15U]};
    text.remove_prefix(is_shown ? size : 1);
  }
  return out;
}

/// `text`, escaped and between double quotes.
inline std::string in_quotes(std::string_view text) { return '"' + escaped(text) + '"'; }

}  // namespace pleat
