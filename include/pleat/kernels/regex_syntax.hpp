// Compiling the common part of RE2's syntax into the steps of a nondeterministic automaton.
#pragma once

#include "pleat/kernels/text.hpp"

namespace pleat::kernels::detail {

// Code points, as pairs of a first and a last one.
using CodeRanges = std::u32string;

inline constexpr std::u32string_view word_characters = U"09AZ__az";

struct RegexStep {
  enum class Kind : std::uint8_t { one_of, none_of, fork, jump, text_start, text_end, word_edge, no_word_edge };
  Kind kind;
  // Where a jump or the second way of a fork leads. It is relative, so that steps can be copied.
  std::int64_t distance = 0;
  CodeRanges ranges{};
};

using RegexSteps = std::vector<RegexStep>;

class RegexParser {
 public:
  explicit RegexParser(std::u32string_view pattern) : rest_(pattern) {}

  // Nothing if the pattern is wrong, too large, or outside the subset.
  std::optional<RegexSteps> parse() {
    RegexSteps steps = alternatives(0);
    return failed_ || !rest_.empty() ? std::nullopt : std::optional(std::move(steps));
  }

 private:
  using Kind = RegexStep::Kind;
  static constexpr std::int64_t most_repeats = 1000;
  static constexpr std::int64_t most_steps = 10000;
  static constexpr std::int64_t endless = -1;

  void require(bool condition) {
    if (condition) return;
    failed_ = true;
    rest_ = {};
  }

  bool next_is_one_of(std::u32string_view points) const {
    return !rest_.empty() && points.find(rest_.front()) != std::u32string_view::npos;
  }

  bool accept(std::u32string_view text) {
    if (!rest_.starts_with(text)) return false;
    rest_.remove_prefix(text.size());
    return true;
  }

  char32_t take() {
    require(!rest_.empty());
    if (failed_) return 0;
    return std::exchange(rest_, rest_.substr(1)).front();
  }

  void append(RegexSteps& steps, const RegexSteps& more) {
    require(std::ssize(steps) + std::ssize(more) <= most_steps);
    if (!failed_) steps.insert(steps.end(), more.begin(), more.end());
  }

  RegexSteps alternatives(int depth) {
    require(depth <= limits::nesting);
    RegexSteps steps;
    std::vector<std::size_t> exits;
    RegexSteps branch = sequence(depth);
    for (; accept(U"|"); branch = sequence(depth)) {
      steps.push_back({Kind::fork, std::ssize(branch) + 2});
      append(steps, branch);
      exits.push_back(steps.size());
      steps.push_back({Kind::jump});
    }
    append(steps, branch);
    for (const std::size_t exit : exits) steps[exit].distance = to_signed(steps.size() - exit);
    return steps;
  }

  RegexSteps sequence(int depth) {
    RegexSteps steps;
    while (!rest_.empty() && !next_is_one_of(U"|)")) append(steps, with_repeats(atom(depth)));
    return steps;
  }

  RegexSteps with_repeats(const RegexSteps& item) {
    if (accept(U"*")) return repeated(item, 0, endless);
    if (accept(U"+")) return repeated(item, 1, endless);
    if (accept(U"?")) return repeated(item, 0, 1);
    if (!accept(U"{")) return item;
    const std::int64_t least = count();
    std::int64_t most = least;
    if (accept(U",")) most = next_is_one_of(U"}") ? endless : count();
    require(accept(U"}") && (most == endless || least <= most));
    return repeated(item, least, most);
  }

  RegexSteps repeated(const RegexSteps& item, std::int64_t least, std::int64_t most) {
    // Whether a repeat is lazy has no bearing on a full match.
    accept(U"?");
    RegexSteps steps;
    for (std::int64_t i = 0; i < (most == endless ? std::max<std::int64_t>(least, 1) : most); ++i) {
      if (i >= least) steps.push_back({Kind::fork, std::ssize(item) + 1});
      append(steps, item);
    }
    if (most == endless) steps.push_back({Kind::fork, -std::ssize(item)});
    // Skipping a starred item skips its way back too.
    if (most == endless && least == 0) ++steps.front().distance;
    return steps;
  }

  std::int64_t count() {
    constexpr std::u32string_view digits = U"0123456789";
    if (accept(U"0")) return 0;
    require(next_is_one_of(digits));
    std::int64_t value = 0;
    while (next_is_one_of(digits)) {
      value = 10 * value + (take() - U'0');
      require(value <= most_repeats);
    }
    return value;
  }

  RegexSteps atom(int depth) {
    if (accept(U"(?:") || accept(U"(")) {
      RegexSteps steps = alternatives(depth + 1);
      require(accept(U")"));
      return steps;
    }
    if (accept(U"^") || accept(U"\\A")) return {{Kind::text_start}};
    if (accept(U"$") || accept(U"\\z")) return {{Kind::text_end}};
    if (accept(U"\\b")) return {{Kind::word_edge}};
    if (accept(U"\\B")) return {{Kind::no_word_edge}};
    if (accept(U".")) return {{Kind::none_of, 0, U"\n\n"}};
    if (accept(U"[^")) return {{Kind::none_of, 0, bracketed()}};
    if (accept(U"[")) return {{Kind::one_of, 0, bracketed()}};
    require(!next_is_one_of(U"*+?{"));
    const CodeRanges named = named_class();
    return {{Kind::one_of, 0, named.empty() ? CodeRanges(2, character()) : named}};
  }

  CodeRanges bracketed() {
    CodeRanges ranges;
    while (!failed_ && (ranges.empty() || !accept(U"]"))) {
      require(!rest_.starts_with(U"[:") && std::ssize(ranges) < most_repeats);
      const CodeRanges named = named_class();
      ranges += named;
      if (!named.empty()) continue;
      const char32_t first = character();
      const char32_t last = !rest_.starts_with(U"-]") && accept(U"-") ? character() : first;
      require(first <= last);
      ranges += {first, last};
    }
    return ranges;
  }

  // Empty if no class is named here.
  CodeRanges named_class() {
    if (accept(U"\\d")) return U"09";
    if (accept(U"\\s")) return U"\t\n\f\r  ";
    if (accept(U"\\w")) return CodeRanges(word_characters);
    if (accept(U"\\D")) return all_but(U"09");
    if (accept(U"\\S")) return all_but(U"\t\n\f\r  ");
    return accept(U"\\W") ? all_but(word_characters) : CodeRanges();
  }

  static CodeRanges all_but(std::u32string_view ascending) {
    CodeRanges ranges(1, 0);
    for (std::size_t i = 0; i < ascending.size(); i += 2) ranges += {ascending[i] - 1, ascending[i + 1] + 1};
    return ranges + last_code_point;
  }

  char32_t character() {
    if (!accept(U"\\")) return take();
    const char32_t escaped = take();
    const std::size_t control = std::u32string_view(U"afnrtv").find(escaped);
    if (control != std::u32string_view::npos) return std::u32string_view(U"\a\f\n\r\t\v")[control];
    require(escaped < 0x80 && !in_ranges(U"09AZaz", escaped));
    return escaped;
  }

  std::u32string_view rest_;
  bool failed_ = false;
};

}  // namespace pleat::kernels::detail
