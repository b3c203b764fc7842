// The tokens of the text format, and the first error met in it.
#pragma once

#include <charconv>

#include "pleat/ir/origin.hpp"
#include "pleat/ir/spelling.hpp"
#include "pleat/support/numbers.hpp"

namespace pleat::detail {

struct Token {
  enum class Kind : std::uint8_t { end, word, number, string, mark };

  Kind kind = Kind::end;
  // A string keeps its quotes and escapes.
  std::string_view text;
  std::uint32_t line = 1;
  // In characters.
  std::uint32_t column = 1;
};

// After an error every token is the end, so a parser needs no exceptions: it returns defaults and its loops stop.
class Lexer {
 public:
  Lexer(std::string_view text, std::string_view file) : text_(text), file_(file), token_{{}, text.substr(0, 0)} {
    if (text.starts_with("\xff\xfe") || text.starts_with("\xfe\xff") || text.substr(0, 2).find('\0') < 2) {
      error("the file is not UTF-8 text; if it is UTF-16, save it as UTF-8");
    }
    if (text.starts_with("\xef\xbb\xbf")) token_.text = (text_ = text.substr(3)).substr(0, 0);
    next();
  }

  const Token& peek() const { return token_; }
  void seek(const Token& token) { token_ = failed() ? token_ : token; }
  SourcePosition position_of(const Token& token) const { return {file_, token.line, token.column}; }

  bool failed() const { return !error_.empty(); }
  Failure failure() const { return {error_}; }

  template <class... Parts>
  void error_at(const Token& token, const Parts&... parts) {
    if (!failed()) complain(token, str(parts...));
  }

  template <class... Parts>
  void error(const Parts&... parts) {
    error_at(token_, parts...);
  }

  void expected(std::string_view what) {
    const bool is_short = token_.kind != Token::Kind::string && token_.text.size() < 60;
    error("expected ", what, ", but found ",
          token_.kind == Token::Kind::end ? "the end of the file"
          : is_short                      ? in_quotes(token_.text)
                                          : "a string");
  }

  // Returns the present token and moves on.
  Token next() {
    const Token taken = token_;
    if (failed()) return taken;
    skip(token_.text.size());
    skip_blanks();
    const std::string_view rest = remaining();
    const auto [kind, size] = rest.empty() ? std::pair(Token::Kind::end, std::size_t{0}) : classify(rest);
    if (!failed()) token_ = {kind, rest.substr(0, size), token_.line, token_.column};
    return taken;
  }

  bool at(Token::Kind kind) const { return token_.kind == kind; }
  bool at(std::string_view text) const {
    return token_.text.size() == text.size() && (text.size() == 1 ? token_.text[0] == text[0] : token_.text == text);
  }

  bool accept(std::string_view text) { return at(text) && (next(), true); }

  void expect(std::string_view text) {
    if (!accept(text)) expected(in_quotes(text));
  }

  // Reads items that are separated by commas, and then `close`.
  template <class ReadItem>
  void list(std::string_view close, ReadItem read_item) {
    while (!failed() && !accept(close)) {
      read_item();
      if (!at(close) && !accept(",")) expected(str("\",\" or ", in_quotes(close)));
    }
  }

  // Runs `read()` one level deeper, within the limit on nesting.
  template <class Read>
  auto nested(Read read) {
    if (++depth_ > 4 * limits::nesting) error("this is nested more than ", 4 * limits::nesting, " deep");
    auto value = failed() ? decltype(read())() : read();
    --depth_;
    return value;
  }

  // A number of type `T`. `sign` is a minus that has been read already.
  template <class T>
  T number(bool sign = false) {
    const Token first = token_;
    const std::string digits = str(sign || accept("-") ? "-" : "", token_.text);
    T value{};
    const std::errc problem = read_number(digits, value);
    if (problem == std::errc::result_out_of_range) error_at(first, "the number is out of range");
    if (problem != std::errc()) expected(std::is_integral_v<T> ? "an integer" : "a number");
    next();
    return value;
  }

  std::int64_t integer() { return number<std::int64_t>(); }

  std::string string() {
    if (!at(Token::Kind::string)) expected("a string in double quotes");
    std::string value;
    std::string_view rest = failed() ? "" : token_.text.substr(1, token_.text.size() - 2);
    while (!rest.empty() && !failed()) {
      const std::size_t size = rest.front() == '\\' ? unescape(rest, value) : first_character(rest).size;
      if (size == 0) error(not_utf8);
      if (rest.front() != '\\') value += rest.substr(0, size);
      rest.remove_prefix(size);
    }
    next();
    return value;
  }

  // A word or a string.
  std::string name() {
    if (!at(Token::Kind::word) && !at(Token::Kind::string)) expected("a name");
    return at(Token::Kind::string) ? string() : std::string(next().text);
  }

  // A name and its spelling, which also tells apart `x'1` and `x`. A number stands for no name.
  std::pair<std::string, std::string> label() {
    if (at(Token::Kind::number)) return {"", str(integer())};
    std::string hint = name();
    std::string spelling = identifier(hint);
    if (accept("'")) spelling += str('\'', integer());
    return {std::move(hint), std::move(spelling)};
  }

 private:
  static constexpr const char* not_utf8 = "this is not UTF-8; save the file as UTF-8";

  std::string_view remaining() const { return {token_.text.begin(), text_.end()}; }

  static std::size_t count_characters(std::string_view text) {
    return to_index(std::ranges::count_if(text, [](char c) { return (c & 0xc0) != 0x80; }));
  }

  void skip(std::size_t size) {
    token_.column +=
        static_cast<std::uint32_t>(size == 1 ? 1 : count_characters({token_.text.begin(), token_.text.begin() + size}));
    token_.text = {token_.text.begin() + size, token_.text.begin() + size};
  }

  void skip_blanks() {
    for (std::string_view rest = remaining(); !rest.empty(); rest = remaining()) {
      if (rest.front() > ' ' && rest.front() != '/' && (rest.front() & 0x80) == 0) return;
      const auto [point, size] = first_character(rest);
      if (!is_blank(point) && !rest.starts_with("//")) return;
      skip(point == '/' ? std::min(rest.find_first_of("\r\n"), rest.size()) : size);
      if (point == '\n' || (point == '\r' && !rest.starts_with("\r\n")))
        std::tie(token_.line, token_.column) = std::pair(token_.line + 1, 1);
    }
  }

  static std::size_t number_size(std::string_view text) {
    std::size_t size = 1;
    const auto continues = [&](char c) {
      return is_digit(static_cast<unsigned char>(c)) || c == '.' || c == 'e' || c == 'E' ||
             ((c == '+' || c == '-') && (text[size - 1] == 'e' || text[size - 1] == 'E'));
    };
    while (size < text.size() && continues(text[size])) ++size;
    return size;
  }

  std::size_t string_size(std::string_view text) {
    std::size_t close = 0;
    while ((close = text.find('"', close + 1)) != std::string_view::npos) {
      const std::size_t backslashes = close - 1 - text.find_last_not_of('\\', close - 1);
      if (backslashes % 2 == 0) break;
    }
    const std::string_view inside = text.substr(0, close);
    if (close == std::string_view::npos || std::min(inside.find('\n'), inside.find('\r')) < close) {
      error("the string does not end on its line");
    }
    return close + 1;
  }

  std::pair<Token::Kind, std::size_t> classify(std::string_view text) {
    if (const std::size_t size = word_size(text); size > 0) return {Token::Kind::word, size};
    if (is_digit(static_cast<unsigned char>(text.front()))) return {Token::Kind::number, number_size(text)};
    if (text.front() == '"') return {Token::Kind::string, string_size(text)};
    const std::size_t size = first_character(text).size;
    if (size == 0) error(not_utf8);
    return {Token::Kind::mark, text.starts_with("->") || text.starts_with("::") ? 2 : size};
  }

  // Appends what the escape at the start of `text` stands for, and returns its size.
  std::size_t unescape(std::string_view text, std::string& value) {
    constexpr std::string_view letters = "\\\"nrt";
    if (const std::size_t found = letters.find(text[1]); found < letters.size()) {
      value += std::string_view("\\\"\n\r\t")[found];
      return 2;
    }
    std::uint8_t code = 0;
    if (text[1] != 'x' || text.size() < 4 || std::from_chars(&text[2], &text[2] + 2, code, 16).ptr != &text[2] + 2) {
      error(R"(the string has an escape other than \\, \", \n, \r, \t and \xNN)");
      return 1;
    }
    value += static_cast<char>(code);
    return 4;
  }

  // Shows the line, or the part of a long one around the token, and a caret under the token.
  void complain(const Token& token, const std::string& message) {
    constexpr std::size_t reach = 120;
    const auto inert = [](std::string_view text) {
      std::string shown;
      while (!text.empty()) {
        const auto [point, size] = first_character(text);
        shown += point == '\t' ? " " : size == 0 || is_control(point) ? "?" : text.substr(0, size);
        text.remove_prefix(std::max<std::size_t>(size, 1));
      }
      return shown;
    };
    const std::size_t offset = to_index(token.text.data() - text_.data());
    const std::string_view head = text_.substr(offset - std::min(offset, reach), std::min(offset, reach));
    const std::string_view tail = text_.substr(offset, reach);
    const std::string before = inert(head.substr(head.find_last_of("\r\n") + 1));
    error_ =
        str(escaped(file_), ":", token.line, ":", token.column, ": ", message, "\n", before,
            inert(tail.substr(0, tail.find_first_of("\r\n"))), "\n", std::string(count_characters(before), ' '), "^");
    token_ = {Token::Kind::end, text_.substr(text_.size())};
  }

  std::string_view text_;
  std::string_view file_;
  Token token_;
  std::string error_;
  int depth_ = 0;
};

}  // namespace pleat::detail
