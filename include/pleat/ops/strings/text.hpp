// Operators on strings: StringConcat, StringSplit, StringNormalizer and RegexFullMatch.
#pragma once

#include "pleat/kernels/regex.hpp"
#include "pleat/ops/operand_checks.hpp"
#include "pleat/ops/tracked_arithmetic.hpp"

namespace pleat::onnx {

/// Appends each string of the second operand to that of the first.
struct StringConcat {
  static constexpr Signature signature{
      .name = "StringConcat", .versions = since(20), .inputs = {2}, .elementwise = true};

  static Type infer(Inference& in) {
    require_element_type(in, 0, DType::string);
    require_element_type(in, 1, DType::string);
    return broadcast_type(in, 2, DType::string);
  }

  static std::int64_t work(const Evaluation& in) {
    const auto size = [&](std::size_t i) { return kernels::text_size(in[i].broadcast_to(in.shape())); };
    return saturating_add(size(0), size(1));
  }

  template <class = void>
  Evaluated evaluate(const Evaluation& in) const {
    NewTensor joined = NewTensor::copy_of(in[0].broadcast_to(in.shape()));
    const Tensor tails = in[1].broadcast_to(in.shape()).dense();
    auto* next = joined.data<std::string>();
    for (const std::string& tail : tails.values<std::string>()) *next++ += tail;
    return joined;
  }
};

/// Splits each string at a delimiter, or at runs of spaces. Gives the pieces, padded with empty ones, and their number.
struct StringSplit {
  static constexpr Signature signature{
      .name = "StringSplit", .versions = since(20), .outputs = {2}, .data_dependent = true};
  std::string delimiter{};
  std::int64_t maxsplit = -1;
  static constexpr auto fields(auto list) {
    return list(field("delimiter", &StringSplit::delimiter), field("maxsplit", &StringSplit::maxsplit));
  }

  static Type infer(Inference& in) {
    require_element_type(in, 0, DType::string);
    auto dims = to<Dims>(in[0].dims());
    dims.push_back({});
    const Type pieces = in[0].has_rank() ? in.types().tensor(DType::string, dims) : in.types().tensor(DType::string);
    return in.results({pieces, in.types().like(in[0], DType::i64)});
  }

  static std::int64_t work(const Evaluation& in) { return kernels::text_size(in[0]); }

  template <class = void>
  Evaluated evaluate(const Evaluation& in) const {
    const Tensor strings = in[0].dense();
    std::vector<std::vector<std::string_view>> rows;
    Ints counts;
    for (const std::string& text : strings.values<std::string>()) {
      if (delimiter.empty() && has_other_white_space(text)) return decline("runtimes disagree on what white space is");
      if (!delimiter.empty() && text.empty()) return decline("runtimes disagree on the pieces of an empty string");
      counts.push_back(std::ssize(rows.emplace_back(split(text))));
    }
    Ints shape = strings.shape();
    shape.push_back(counts.empty() ? 0 : std::ranges::max(counts));
    NewTensor pieces(DType::string, shape);
    for (std::size_t i = 0; i < rows.size(); ++i) {
      std::ranges::copy(rows[i], pieces.data<std::string>() + to_signed(i) * shape.back());
    }
    return Tensors{pieces, Tensor::of<std::int64_t>(strings.shape(), counts)};
  }

 private:
  static bool has_other_white_space(std::string_view text) {
    constexpr std::u32string_view ranges =
        U"\t\r\x1c\x1f\x85\x85\xa0\xa0\x1680\x1680\x2000\x200a\x2028\x2029\x202f\x202f\x205f\x205f\x3000\x3000";
    const auto points = decode_utf8(text);
    return !points || std::ranges::any_of(*points, [&](char32_t point) { return kernels::in_ranges(ranges, point); });
  }

  std::vector<std::string_view> split(std::string_view rest) const {
    const std::string_view separator = delimiter.empty() ? " " : std::string_view(delimiter);
    std::vector<std::string_view> pieces;
    while (delimiter.empty() && rest.ends_with(' ')) rest.remove_suffix(1);
    if (rest.empty()) return pieces;
    while (true) {
      while (delimiter.empty() && rest.starts_with(' ')) rest.remove_prefix(1);
      const std::size_t end = std::ssize(pieces) == maxsplit ? std::string_view::npos : rest.find(separator);
      pieces.push_back(rest.substr(0, end));
      if (end == std::string_view::npos) return pieces;
      rest.remove_prefix(end + separator.size());
    }
  }
};

/// Drops stop words from a row of strings, and changes the case of the others. If none is left, one empty string is.
struct StringNormalizer {
  static constexpr Signature signature{.name = "StringNormalizer", .versions = since(10), .data_dependent = true};
  std::string case_change_action = "NONE";
  std::int64_t is_case_sensitive = 0;
  std::string locale = "en_US";
  std::vector<std::string> stopwords{};
  static constexpr auto fields(auto list) {
    return list(field("case_change_action", &StringNormalizer::case_change_action),
                field("is_case_sensitive", &StringNormalizer::is_case_sensitive),
                field("locale", &StringNormalizer::locale), field("stopwords", &StringNormalizer::stopwords));
  }

  Type infer(Inference& in) const {
    require_element_type(in, 0, DType::string);
    if (!in[0].has_rank()) return in.types().tensor(DType::string);
    if (in[0].rank() != 1 && in[0].rank() != 2) return in.invalid("the operand is not a row");
    const Dim given = in[0].dims().back();
    const Dim kept = stopwords.empty() && provably_less(0, given) ? given : Dim();
    if (in[0].rank() == 1) return in.types().tensor(DType::string, {kept});
    return in.types().tensor(DType::string, {unify(in, in[0][0], 1), kept});
  }

  static std::int64_t work(const Evaluation& in) { return kernels::text_size(in[0]); }

  template <class = void>
  Evaluated evaluate(const Evaluation& in) const {
    const auto change = named_case<Case>(case_change_action, {"NONE", "LOWER", "UPPER"});
    if (!change || !is_flag(is_case_sensitive)) return decline("an attribute has an unknown value");
    if (in[0].count() == 0) return decline("the result for an empty row is not specified");
    const Tensor strings = in[0].dense();
    const Case compared = is_case_sensitive == 1 || stopwords.empty() ? Case::kept : Case::lower;
    const bool is_plain = has_ascii_cases() && is_ascii(strings.values<std::string>()) && is_ascii(stopwords);
    if ((compared != Case::kept || change != Case::kept) && !is_plain) return decline("the case depends on the locale");

    HashSet<std::string> dropped;
    for (const std::string& word : stopwords) dropped.insert(in_case(compared, word));
    std::vector<std::string> kept;
    for (const std::string& word : strings.values<std::string>()) {
      if (!dropped.contains(in_case(compared, word))) kept.push_back(in_case(*change, word));
    }
    if (kept.empty()) kept.emplace_back();
    Ints shape = strings.shape();
    shape.back() = std::ssize(kept);
    return Tensor::of<std::string>(shape, kept);
  }

 private:
  enum class Case : std::uint8_t { kept, lower, upper };

  // Not every locale has: in Turkish, the capital of `i` has a dot.
  bool has_ascii_cases() const {
    const std::string_view language = std::string_view(locale).substr(0, locale.find_first_of("_-."));
    return language == "en" || language == "C" || language == "POSIX";
  }

  static bool is_ascii(Span<std::string> words) {
    const auto is_plain = [](char c) { return static_cast<unsigned char>(c) < 0x80; };
    return std::ranges::all_of(words, [&](const std::string& word) { return std::ranges::all_of(word, is_plain); });
  }

  static std::string in_case(Case wanted, std::string word) {
    for (char& c : word) {
      if (wanted == Case::lower && c >= 'A' && c <= 'Z') c = static_cast<char>(c - 'A' + 'a');
      if (wanted == Case::upper && c >= 'a' && c <= 'z') c = static_cast<char>(c - 'a' + 'A');
    }
    return word;
  }
};

/// True for each string that matches a pattern as a whole. Only what `kernels::Regex` reads is evaluated.
struct RegexFullMatch {
  static constexpr Signature signature{.name = "RegexFullMatch", .versions = since(20)};
  std::optional<std::string> pattern{};
  static constexpr auto fields(auto list) { return list(field("pattern", &RegexFullMatch::pattern)); }

  static Type infer(Inference& in) {
    require_element_type(in, 0, DType::string);
    return in.types().like(in[0], DType::boolean);
  }

  std::int64_t work(const Evaluation& in) const {
    const auto regex = compiled();
    return regex ? saturating_multiply(regex->size(), kernels::text_size(in[0])) : 0;
  }

  template <class = void>
  Evaluated evaluate(const Evaluation& in) const {
    const auto regex = compiled();
    if (!regex) return decline("the pattern is wrong, too large, or has syntax that pleat does not read");
    const Tensor strings = in[0].dense();
    NewTensor matches(DType::boolean, strings.shape());
    auto* next = matches.data<bool>();
    for (const std::string& text : strings.values<std::string>()) {
      const auto points = decode_utf8(text);
      if (!points) return decline("a string is not UTF-8");
      *next++ = regex->matches(*points);
    }
    return matches;
  }

 private:
  std::optional<kernels::Regex> compiled() const { return pattern ? kernels::Regex::compile(*pattern) : std::nullopt; }
};

}  // namespace pleat::onnx
