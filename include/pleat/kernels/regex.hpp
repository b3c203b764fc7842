// Matching regular expressions in time linear in the text.
#pragma once

#include "pleat/kernels/regex_syntax.hpp"

namespace pleat::kernels {

/// A regular expression in RE2's syntax. It may have characters, `.`, classes in brackets, `\d`, `\s`, `\w` and their
/// opposites, `^`, `$`, `\A`, `\z`, `\b`, `\B`, unnamed groups, alternatives and repeats.
class Regex {
 public:
  /// The expression that the UTF-8 `pattern` spells; nothing if it is wrong, very large or has other syntax.
  static std::optional<Regex> compile(std::string_view pattern) {
    const auto decoded = decode_utf8(pattern);
    auto steps = decoded ? detail::RegexParser(*decoded).parse() : std::nullopt;
    return steps ? std::optional(Regex(std::move(*steps))) : std::nullopt;
  }

  /// The most steps that one character of a text takes.
  std::int64_t size() const { return std::ssize(steps_) + 1; }

  /// True if the whole of `text` matches.
  bool matches(std::u32string_view text) const {
    // All ways through the steps are followed at once, and each step is taken once for each position.
    std::vector<std::size_t> reached_at(steps_.size() + 1, SIZE_MAX);
    std::vector<std::size_t> next{0};
    std::vector<std::size_t> open;
    for (std::size_t position = 0; !next.empty(); ++position) {
      open.swap(next);
      while (!open.empty()) {
        const std::size_t at = open.back();
        open.pop_back();
        if (std::exchange(reached_at[at], position) == position || at == steps_.size()) continue;
        const detail::RegexStep& step = steps_[at];
        if (step.kind == Kind::fork || step.kind == Kind::jump) open.push_back(to_index(to_signed(at) + step.distance));
        const bool reads = step.kind == Kind::one_of || step.kind == Kind::none_of;
        if (goes_on(step, text, position)) (reads ? next : open).push_back(at + 1);
      }
    }
    return reached_at.back() == text.size();
  }

 private:
  using Kind = detail::RegexStep::Kind;

  explicit Regex(detail::RegexSteps steps) : steps_(std::move(steps)) {}

  // True if `step`, taken at `position`, leads to the step after it.
  static bool goes_on(const detail::RegexStep& step, std::u32string_view text, std::size_t position) {
    const auto is_word = [&](std::size_t i) { return i < text.size() && in_ranges(detail::word_characters, text[i]); };
    switch (step.kind) {
      case Kind::one_of:
      case Kind::none_of:
        return position < text.size() && in_ranges(step.ranges, text[position]) == (step.kind == Kind::one_of);
      case Kind::text_start: return position == 0;
      case Kind::text_end: return position == text.size();
      case Kind::word_edge:
      case Kind::no_word_edge:
        return ((position > 0 && is_word(position - 1)) != is_word(position)) == (step.kind == Kind::word_edge);
      default: return step.kind == Kind::fork;
    }
  }

  detail::RegexSteps steps_;
};

}  // namespace pleat::kernels
