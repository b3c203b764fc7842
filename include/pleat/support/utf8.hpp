// Reading and writing UTF-8.
#pragma once

#include <array>
#include <bit>
#include <optional>
#include <string>
#include <string_view>

namespace pleat {

/// The greatest code point.
inline constexpr char32_t last_code_point = 0x10ffff;

/// One character of a text.
struct Character {
  char32_t point = 0;
  /// The bytes that it takes; 0 if they are not valid UTF-8.
  std::size_t size = 0;
};

/// The character that the non-empty `text` starts with.
constexpr Character first_character(std::string_view text) {
  constexpr std::array<char32_t, 5> least_of_length{0, 0, 0x80, 0x800, 0x10000};
  const auto lead = static_cast<unsigned char>(text.front());
  const auto ones = static_cast<std::size_t>(std::countl_one(lead));
  if (ones == 0) return {lead, 1};
  if (ones == 1 || ones > 4 || ones > text.size()) return {};
  char32_t point = lead & (0x7fU >> ones);
  for (const char next : text.substr(1, ones - 1)) {
    if ((next & 0xc0) != 0x80) return {};
    point = (point << 6) | (static_cast<unsigned char>(next) & 0x3fU);
  }
  const bool is_surrogate = point >= 0xd800 && point <= 0xdfff;
  return point < least_of_length[ones] || point > last_code_point || is_surrogate ? Character()
                                                                                  : Character{point, ones};
}

/// The code points of `text`; nothing unless it is valid UTF-8.
inline std::optional<std::u32string> decode_utf8(std::string_view text) {
  std::u32string decoded;
  while (!text.empty()) {
    const Character next = first_character(text);
    if (next.size == 0) return std::nullopt;
    decoded.push_back(next.point);
    text.remove_prefix(next.size);
  }
  return decoded;
}

/// Appends a code point, which is at most `last_code_point`.
inline void append_utf8(std::string& text, char32_t point) {
  const int following = point < 0x80 ? 0 : point < 0x800 ? 1 : point < 0x10000 ? 2 : 3;
  text += static_cast<char>((following > 0 ? 0xff80U >> following : 0) | (point >> (6 * following)));
  for (int i = following - 1; i >= 0; --i) text += static_cast<char>(0x80U | ((point >> (6 * i)) & 0x3fU));
}

/// True for characters that do not show as themselves: controls, line separators and marks of writing direction.
constexpr bool is_control(char32_t point) {
  return point < 0x20 || (point >= 0x7f && point < 0xa0) || (point >= 0x2028 && point <= 0x202e) ||
         (point >= 0x2066 && point <= 0x2069);
}

}  // namespace pleat
