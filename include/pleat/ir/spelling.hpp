// How names are spelled in messages and in the text format, which docs/text-format.md describes.
#pragma once

#include "pleat/ir/subtyping.hpp"

namespace pleat {

/// The number on the first line of a `.pleat` file.
inline constexpr int text_format_version = 1;

namespace detail {

// The names of the functions in dims, by `AtomKind`.
inline constexpr std::array<std::string_view, 6> atom_names{"", "floordiv", "mod", "min", "max", "broadcast"};

// A symbol is a size, unless it is first mentioned as the value of a scalar.
inline constexpr Bounds size_bounds{0, INT64_MAX};

constexpr bool is_digit(char32_t point) { return point >= '0' && point <= '9'; }

// Editors and web pages put in the ones beyond ASCII: no-break and wide spaces, and byte-order marks.
constexpr bool is_blank(char32_t point) {
  return point == ' ' || (point >= '\t' && point <= '\r') || point == 0xa0 || (point >= 0x2000 && point <= 0x200b) ||
         point == 0x202f || point == 0x3000 || point == 0xfeff;
}

constexpr bool is_letter(char32_t point) {
  if (point >= 0x80) return !is_blank(point) && !is_control(point);
  return (point >= 'a' && point <= 'z') || (point >= 'A' && point <= 'Z') || point == '_';
}

// The bytes of the word that `text` starts with: a letter of any script, and then letters, digits and dots.
inline std::size_t word_size(std::string_view text) {
  std::size_t size = 0;
  while (size < text.size()) {
    const auto byte = static_cast<unsigned char>(text[size]);
    const auto [point, bytes] = byte < 0x80 ? Character{byte, 1} : first_character(text.substr(size));
    if (!is_letter(point) && (size == 0 || (!is_digit(point) && point != '.'))) break;
    size += bytes;
  }
  return size;
}

// A name as it is if it is one word, and else in quotes.
inline std::string identifier(std::string_view name) {
  return !name.empty() && word_size(name) == name.size() ? std::string(name) : in_quotes(name);
}

inline std::optional<DType> dtype_named(std::string_view name) {
  const auto* found = std::ranges::find(dtype_table, name, &DTypeInfo::name);
  return found != dtype_table.end() ? std::optional(static_cast<DType>(found - dtype_table.begin())) : std::nullopt;
}

// The words that start an expression other than a call. An operator with such a name is written in quotes.
inline bool is_keyword(std::string_view word) {
  constexpr std::array<std::string_view, 13> keywords{"_",      "as",     "extern",   "fn",         "force_pure",
                                                      "if",     "impure", "shape",    "match_cast", "operator",
                                                      "return", "scalar", "unchecked"};
  return std::ranges::count(keywords, word) > 0 || dtype_named(word);
}

// Forgets, when it ends, the entries that were added to `order` since it began.
template <class Order, class Forget>
class ScopeGuard {
 public:
  ScopeGuard(Order& order, Forget forget) : order_(order), mark_(order.size()), forget_(forget) {}
  ScopeGuard(const ScopeGuard&) = delete;
  ScopeGuard& operator=(const ScopeGuard&) = delete;
  ~ScopeGuard() {
    for (; order_.size() > mark_; order_.pop_back()) forget_(order_.back());
  }

 private:
  Order& order_;
  std::size_t mark_;
  Forget forget_;
};

}  // namespace detail
}  // namespace pleat
