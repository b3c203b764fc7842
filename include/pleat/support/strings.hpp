// Building messages from mixed parts.
#pragma once

#include <array>
#include <charconv>
#include <string>
#include <string_view>
#include <type_traits>

namespace pleat {
namespace detail {

template <class Part>
void append_part(std::string& text, const Part& part) {
  if constexpr (std::is_same_v<Part, char>) {
    text += part;
  } else if constexpr (std::is_arithmetic_v<Part>) {
    std::array<char, 32> digits{};
    text.append(digits.data(), std::to_chars(digits.data(), digits.data() + digits.size(), part).ptr);
  } else if constexpr (std::is_convertible_v<const Part&, std::string_view>) {
    text += std::string_view(part);
  } else {
    text += to_string(part);
  }
}

}  // namespace detail

/// Concatenates text, numbers and anything that has a `to_string`.
template <class... Parts>
std::string str(const Parts&... parts) {
  std::string text;
  (detail::append_part(text, parts), ...);
  return text;
}

/// Writes `show(item)` for each item, with `separator` between them.
template <class Range, class Show>
std::string joined(const Range& items, std::string_view separator, Show show) {
  std::string text;
  std::string_view gap;
  for (const auto& item : items) {
    text += gap;
    detail::append_part(text, show(item));
    gap = separator;
  }
  return text;
}

/// Writes each item, with `separator` between them.
template <class Range>
std::string joined(const Range& items, std::string_view separator = ",") {
  return joined(items, separator, [](const auto& item) { return item; });
}

/// Escapes backslashes, double quotes and control characters, so that users' text stays on one line and inert.
inline std::string escaped(std::string_view text) {
  constexpr std::string_view hex = "0123456789abcdef";
  std::string out;
  for (const char c : text) {
    const auto code = static_cast<unsigned char>(c);
    if (code < 0x20 || code == 0x7f) {
      out += {'\\', 'x', hex[code >> 4U], hex[code & 15U]};
    } else {
      if (c == '"' || c == '\\') out += '\\';
      out += c;
    }
  }
  return out;
}

/// `text`, escaped and between double quotes.
inline std::string in_quotes(std::string_view text) { return '"' + escaped(text) + '"'; }

}  // namespace pleat
