// Mutations that keep an input's structure, so that most results get past the reader.
#pragma once

#include <algorithm>
#include <array>
#include <cctype>
#include <map>
#include <protozero/buffer_string.hpp>
#include <protozero/pbf_reader.hpp>
#include <random>
#include <string>
#include <vector>

extern "C" std::size_t LLVMFuzzerMutate(std::uint8_t* data, std::size_t size, std::size_t max_size);

namespace fuzz {

/// What both mutators need: chance, libFuzzer's own mutations, and pieces of the inputs seen so far.
class Mutator {
 public:
  /// Makes the next choices follow from `value`.
  void seed(unsigned value) { random_.seed(value); }
  /// A number from 0 to `count - 1`.
  std::size_t below(std::size_t count) { return random_() % count; }

  /// One of libFuzzer's mutations.
  static std::string scrambled(std::string bytes, std::size_t room) {
    const std::size_t size = bytes.size();
    bytes.resize(std::max<std::size_t>(1, size + room));
    bytes.resize(LLVMFuzzerMutate(reinterpret_cast<std::uint8_t*>(bytes.data()), size, bytes.size()));
    return bytes;
  }

 protected:
  std::int64_t edge_integer() {
    constexpr auto large = std::to_array<std::int64_t>(
        {64, 65, 255, 1 << 16, INT32_MAX, INT32_MIN, 1LL << 32, 1LL << 47, 1LL << 62, INT64_MAX, INT64_MIN});
    return below(4) == 0 ? large[below(large.size())] : static_cast<std::int64_t>(below(below(2) == 0 ? 6 : 30)) - 2;
  }

  void remember(std::size_t role, std::string_view piece) {
    std::vector<std::string>& pieces = seen_[role];
    if (piece.size() > 600) return;
    (pieces.size() < 2000 ? pieces.emplace_back() : pieces[below(pieces.size())]) = piece;
  }
  // A piece that had this role in some input.
  std::string recalled(std::size_t role) {
    const std::vector<std::string>& pieces = seen_[role];
    return pieces.empty() ? "" : pieces[below(pieces.size())];
  }

  // Removes, repeats, moves or replaces the piece at `at`, or adds one before it.
  void rearrange(std::vector<std::string>& pieces, std::size_t at, std::size_t role) {
    switch (below(6)) {
      case 0: pieces[at].clear(); break;
      case 1: pieces[below(pieces.size())] += std::string(pieces[at]); break;
      case 2: std::swap(pieces[at], pieces[below(pieces.size())]); break;
      case 3: pieces[at].insert(0, recalled(role)); break;
      default: pieces[at] = recalled(role);
    }
  }

  static std::string joined(const std::vector<std::string>& pieces) {
    std::string all;
    for (const std::string& piece : pieces) all += piece;
    return all;
  }

 private:
  std::mt19937 random_{std::random_device()()};
  std::map<std::size_t, std::vector<std::string>> seen_;
};

/// Changes one field of a protobuf message, at any depth, and corrects the lengths around it. It knows no schema: what
/// parses as a message is taken for one.
class MessageMutator : public Mutator {
 public:
  /// `message` with one change.
  std::string mutated(std::string_view message) {
    words_.clear();
    learn(message, 0, 0);
    return mutated(message, 0);
  }

 private:
  struct Field {
    std::uint32_t number;
    protozero::pbf_wire_type type;
    std::string_view content;
    std::string_view encoded;
  };

  // None if it is not a message.
  static std::vector<Field> fields_of(std::string_view message) try {
    std::vector<Field> fields;
    protozero::pbf_reader reader(message.data(), message.size());
    for (const char* start = message.data(); reader.next(); start = reader.data().data()) {
      Field field{reader.tag(), reader.wire_type(), {}, {}};
      if (field.type == protozero::pbf_wire_type::length_delimited) {
        const protozero::data_view view = reader.get_view();
        field.content = {view.data(), view.size()};
      } else {
        reader.skip();
      }
      field.encoded = {start, reader.data().data()};
      fields.push_back(field);
    }
    return fields;
  } catch (const protozero::exception&) {
    return {};
  }

  static std::size_t role_of(std::size_t parent, const Field& field) { return parent * 64 + field.number % 64; }
  static bool is_word(std::string_view bytes) {
    return std::ranges::all_of(bytes, [](char c) { return c >= ' ' && c <= '~'; });
  }

  void learn(std::string_view message, std::size_t parent, int depth) {
    for (const Field& field : fields_of(message)) {
      if (below(4) == 0) remember(role_of(parent, field), field.encoded);
      if (field.type != protozero::pbf_wire_type::length_delimited) continue;
      if (is_word(field.content)) {
        words_.push_back(field.content);
      } else if (depth < 30) {
        learn(field.content, field.number, depth + 1);
      }
    }
  }

  std::string mutated(std::string_view message, std::size_t parent) {
    const std::vector<Field> fields = fields_of(message);
    if (fields.empty()) return mutated_data(std::string(message));
    std::vector<std::string> pieces(fields.size());
    std::ranges::transform(fields, pieces.begin(), &Field::encoded);
    // Large fields hold most of what there is to change.
    std::size_t at = below(fields.size());
    if (below(4) > 0) {
      const char* const byte = &message[below(message.size())];
      for (at = 0; at + 1 < fields.size() && fields[at + 1].encoded.data() <= byte;) ++at;
    }
    const Field& field = fields[at];
    const bool has_parts = !is_word(field.content);
    if (below(has_parts ? (parent == 0 ? 30 : 6) : 3) == 0) {
      rearrange(pieces, at, role_of(parent, field));
    } else if (below(30) == 0) {
      pieces[at] += recalled(parent * 64 + below(26));
    } else {
      pieces[at] = with_new_content(field);
    }
    return joined(pieces);
  }

  std::string with_new_content(const Field& field) {
    std::string out;
    protozero::add_varint_to_buffer(&out, protozero::tag_and_type(field.number, field.type));
    if (field.type == protozero::pbf_wire_type::varint) {
      protozero::add_varint_to_buffer(&out, static_cast<std::uint64_t>(edge_integer()));
      return out;
    }
    if (field.type != protozero::pbf_wire_type::length_delimited) {
      return out + mutated_data(std::string(field.encoded.substr(out.size())));
    }
    const std::string content = !is_word(field.content)           ? mutated(field.content, field.number)
                                : below(4) > 0 && !words_.empty() ? std::string(words_[below(words_.size())])
                                                                  : scrambled(std::string(field.content), 8);
    protozero::add_varint_to_buffer(&out, content.size());
    return out + content;
  }

  // Elements, whose size must stay.
  std::string mutated_data(std::string data) {
    const std::int64_t value = edge_integer();
    if (data.size() >= sizeof value && below(2) == 0) {
      return data.replace(below(data.size() / sizeof value) * sizeof value, sizeof value,
                          reinterpret_cast<const char*>(&value), sizeof value);
    }
    std::string changed = scrambled(data, 0);
    changed.resize(data.size());
    return changed;
  }

  std::vector<std::string_view> words_;
};

/// Changes one line or one token of a text.
class TextMutator : public Mutator {
 public:
  /// `text` with one change.
  std::string mutated(std::string_view text) {
    if (below(6) == 0) return with_phrase(std::string(text));
    if (below(20) == 0) return without_types(text);
    const bool by_line = below(4) == 0;
    std::vector<std::string> pieces = by_line ? lines_of(text) : tokens_of(text);
    if (pieces.size() < 2) return scrambled(std::string(text), 20);
    // A token's role is given by its own kind and that of the next: `Add(`, `f32[`.
    const auto role = [&](std::size_t i) {
      return by_line ? 0 : kind_of(pieces[i]) * 256 + (i + 1 < pieces.size() ? kind_of(pieces[i + 1]) : 0);
    };
    for (std::size_t i = below(4); i < pieces.size(); i += 4) remember(role(i), pieces[i]);
    std::size_t at = 1 + below(pieces.size() - 1);
    for (int tries = 0; tries < 4 && !by_line && pieces[at].size() == 1 && kind_of(pieces[at]) != '0'; ++tries) {
      at = 1 + below(pieces.size() - 1);
    }
    const std::size_t kind = by_line ? 0 : kind_of(pieces[at]);
    if (kind == '0' && below(4) > 0) {
      pieces[at] = std::to_string(edge_integer());
    } else if (!by_line && below(kind == '%' ? 8 : 2) > 0) {
      std::vector<std::size_t> alike;
      for (std::size_t i = 0; i < pieces.size(); ++i) {
        if (kind == '%' || kind == '@' ? kind_of(pieces[i]) == kind : role(i) == role(at)) alike.push_back(i);
      }
      pieces[at] = pieces[alike[below(alike.size())]];
    } else if (!by_line && below(4) > 0) {
      pieces[at] = recalled(role(at));
    } else {
      rearrange(pieces, at, role(at));
    }
    return joined(pieces);
  }

 private:
  // Adds something that few seeds have, at a place where the grammar allows it.
  std::string with_phrase(std::string text) {
    constexpr auto phrases =
        std::to_array<std::pair<std::string_view, std::string_view>>({{" = ", "unchecked "},
                                                                      {"\n  ", "pinned "},
                                                                      {"\n  ", "_ = unchecked "},
                                                                      {")", "#0"},
                                                                      {")", "#2"},
                                                                      {")", "[1]"},
                                                                      {")", "(%x)"},
                                                                      {")", " !1"},
                                                                      {"(", "_, "},
                                                                      {"(", "(), "},
                                                                      {"(", "@main, "},
                                                                      {"(", "shape(n), "},
                                                                      {"(", "scalar(1), "},
                                                                      {"(", "operator(Neg), "},
                                                                      {"(", "f32[2]{unavailable}, "},
                                                                      {": ", "Any, %x: "},
                                                                      {"[", "?,"},
                                                                      {"[", "n*n,"},
                                                                      {"[", "0,"},
                                                                      {"\n", "impure "},
                                                                      {"\n", "force_pure "},
                                                                      {"\n", "pinned "},
                                                                      {"<", "axis=$a:int, "}});
    const auto& [before, phrase] = phrases[below(phrases.size())];
    const std::size_t at = text.find(before, below(text.size() + 1));
    if (at != std::string::npos) text.insert(at + before.size(), phrase);
    return text;
  }

  // A stated type would reject most changes to the binding, and so would inference.
  static std::string without_types(std::string_view text) {
    std::vector<std::string> lines = lines_of(text);
    for (std::string& line : lines) {
      const std::size_t equals = line.find(" = ");
      const std::size_t start = line.find_first_not_of(' ');
      if (equals == std::string::npos || line[start] != '%' || line.find("unchecked") != std::string::npos) continue;
      const std::size_t colon = line.find(", %") < equals ? equals : std::min(line.find(':'), equals);
      line.replace(colon, equals + 3 - colon, " = unchecked ");
    }
    return joined(lines);
  }

  static bool is_in_word(char c) { return std::isalnum(static_cast<unsigned char>(c)) != 0 || c == '_' || c == '.'; }

  static std::size_t kind_of(std::string_view token) {
    const char first = token.front();
    return first >= '0' && first <= '9' ? '0' : is_in_word(first) ? 'a' : static_cast<unsigned char>(first);
  }

  static std::vector<std::string> lines_of(std::string_view text) {
    std::vector<std::string> lines;
    for (; !text.empty(); text.remove_prefix(lines.back().size())) {
      lines.emplace_back(text.substr(0, std::min(text.find('\n'), text.size()) + 1));
    }
    return lines;
  }

  static std::vector<std::string> tokens_of(std::string_view text) {
    std::vector<std::string> tokens;
    for (; !text.empty(); text.remove_prefix(tokens.back().size())) {
      std::size_t size = 1;
      if (text.front() == '"') size = std::min(text.find('"', 1), text.size()) + 1;
      if (text.front() == '%' || text.front() == '@' || is_in_word(text.front())) {
        while (size < text.size() && is_in_word(text[size])) ++size;
      }
      tokens.emplace_back(text.substr(0, size));
    }
    return tokens;
  }
};

}  // namespace fuzz
