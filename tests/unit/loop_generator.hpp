// Seeded random loop kernels, as text. Their inputs should hold small whole numbers, so that sums are exact.
#pragma once

#include <functional>
#include <random>

#include "pleat/support/containers.hpp"
#include "pleat/support/integers.hpp"
#include "pleat/support/strings.hpp"

namespace loop_generator {

using pleat::joined;
using pleat::str;

/// Draws that are the same with every standard library.
class Dice {
 public:
  explicit Dice(unsigned seed) : random_(seed) {}

  std::int64_t below(std::int64_t count) { return static_cast<std::int64_t>(random_() % pleat::to_index(count)); }
  bool one_in(std::int64_t count) { return below(count) == 0; }
  template <class T>
  T pick(const std::vector<T>& items) {
    return items[pleat::to_index(below(std::ssize(items)))];
  }
  template <class T>
  void shuffle(std::vector<T>& items) {
    for (std::size_t i = items.size(); i > 1; --i)
      std::swap(items[i - 1], items[pleat::to_index(below(pleat::to_signed(i)))]);
  }

 private:
  std::mt19937 random_;
};

/// An index that lies below `size`.
struct Index {
  std::string text;
  std::int64_t size = 1;
};

/// Parts are joined in braces, which evaluate from left to right under every compiler.
inline std::string cat(std::initializer_list<std::string> parts) { return joined(parts, ""); }

class Generator {
 public:
  /// The number of parameters that are inputs, once `kernel` has been called.
  std::size_t input_count = 0;

  explicit Generator(unsigned seed) : dice_(seed) {}

  std::string kernel() {
    dtype_ = dice_.pick<std::string>({"f32", "f32", "f32", "f64", "f16", "i32", "i64", "i8", "u8", "u64"});
    std::string body;
    for (std::int64_t count = 1 + dice_.below(3); count > 0; --count) body += nest(2000) + "\n";
    input_count = inputs_.size();
    for (const Output& output : outputs_) inputs_.push_back(declaration(output.name, dtype_, output.indices));
    return str("(", joined(inputs_, ", "), ") {\n", body, "}");
  }

 private:
  struct Output {
    std::string name;
    std::vector<Index> indices;
  };

  bool is_real() const { return dtype_.front() == 'f'; }

  static std::string declaration(const std::string& name, const std::string& dtype, const std::vector<Index>& indices) {
    return str(name, ": ", dtype, "[", joined(indices, ",", [](const Index& index) { return index.size; }), "]");
  }
  static std::string element(const std::string& name, const std::vector<Index>& indices) {
    return str(name, "[", joined(indices, ",", [](const Index& index) { return index.text; }), "]");
  }

  std::string input(const std::string& dtype, const std::vector<Index>& indices) {
    const std::string name = str("A", inputs_.size());
    inputs_.push_back(declaration(name, dtype, indices));
    return element(name, indices);
  }

  // Most of the iterators, in some order, and now and then disguised.
  std::vector<Index> indices_over(std::vector<Index> iterators, std::int64_t one_left_out_in) {
    std::erase_if(iterators, [&](const Index&) { return dice_.one_in(one_left_out_in); });
    if (dice_.one_in(3)) dice_.shuffle(iterators);
    std::vector<Index> indices;
    for (const auto& [i, size] : iterators) {
      const Index last = indices.empty() ? Index{"0"} : indices.back();
      switch (dice_.below(24)) {
        case 0: indices.push_back({str(size - 1, "-", i), size}); break;
        case 1: indices.push_back({str("2*", i, "+1"), 2 * size}); break;
        case 2: indices.insert(indices.end(), {{i + "/3", size / 3 + 1}, {i + "%3", 3}}); break;
        case 3: indices.push_back({str("min(", i, ",2)"), 3}); break;
        case 4: indices.push_back({str("i64(abs(", input("i32", {{i, size}}), "))"), 4}); break;
        case 5:
        case 6:
        case 7: {
          const std::int64_t step = dice_.one_in(2) ? size : 1;
          indices.resize(std::max<std::size_t>(indices.size(), 1));
          indices.back() = {str("(", last.text, ")*", step, "+", i), (last.size - 1) * step + size};
          break;
        }
        default: indices.push_back({i, size});
      }
    }
    return indices;
  }

  // An element of a buffer that the kernel writes, at or near the one that the current store names.
  std::string earlier_result() {
    Output output = dice_.one_in(2) ? outputs_.back() : dice_.pick(outputs_);
    const bool is_current = output.name == outputs_.back().name;
    std::string guard = "true";
    for (Index& index : output.indices) {
      if (!is_current || dice_.one_in(8)) {
        index.text = str("(", dice_.pick(scope_).text, ")%", index.size);
      } else if (dice_.one_in(3)) {
        index.text += dice_.one_in(2) ? "-1" : "+1";
        if (!dice_.one_in(12)) guard += str(" && ", index.text, " >= 0 && ", index.text, " < ", index.size);
      }
    }
    return guard == "true" ? element(output.name, output.indices)
                           : str("select(", guard, ", ", element(output.name, output.indices), ", 1)");
  }

  std::string leaf() {
    if (dice_.one_in(10)) return cat({dtype_, "(", dice_.pick(scope_).text, " % 4)"});
    if (dice_.one_in(10)) return cat({dtype_, "(", str(dice_.below(4)), ")"});
    if (may_read_results_ && dice_.one_in(3)) return earlier_result();
    if (!dice_.one_in(8)) return input(dtype_, indices_over(scope_, 3));
    const auto other = dice_.pick<std::string>({"i8", "i32", "bool", "i16"});
    return cat({dtype_, "(", input(other, indices_over(scope_, 3)), ")"});
  }

  std::string condition() {
    if (dice_.one_in(4))
      return cat({"(", condition(), dice_.pick<std::string>({" && ", " || ", " && !"}), condition(), ")"});
    if (dice_.one_in(3)) return cat({"(", dice_.pick(scope_).text, " < 2)"});
    return cat({"(", leaf(), dice_.pick<std::string>({" < ", " <= ", " > ", " >= ", " == ", " != "}), leaf(), ")"});
  }

  std::string value(int depth) {
    if (depth == 0) return leaf();
    const auto inner = [&] { return value(static_cast<int>(dice_.below(depth))); };
    const std::string name = str("v", names_++);
    switch (dice_.below(is_real() ? 8 : 11)) {
      case 0: return cat({"select(", condition(), ", ", inner(), ", ", inner(), ")"});
      case 1: return cat({dice_.pick<std::string>({"min(", "max("}), inner(), ", ", inner(), ")"});
      case 2: return cat({dice_.pick<std::string>({"abs(", "-("}), inner(), ")"});
      case 3: return cat({"(let ", name, " = ", inner(), " in ", name, " - ", name, " * ", leaf(), ")"});
      case 8:
        return cat({"(let ", name, " = ", inner(), " in select(", name, " != 0, ", inner(),
                    dice_.pick<std::string>({" / ", " % "}), name, ", 2))"});
      case 9: return cat({"(", inner(), dice_.pick<std::string>({" / ", " % "}), dice_.one_in(6) ? leaf() : "3", ")"});
      case 10:
        return cat({dice_.pick<std::string>({"bit_and(", "bit_or(", "bit_xor(", "shift_left(", "shift_right("}),
                    inner(), ", ", inner(), ")"});
      default: return cat({"(", inner(), dice_.pick<std::string>({" + ", " - ", " * "}), inner(), ")"});
    }
  }

  std::string stores(const std::vector<Index>& spatial, bool may_init) {
    outputs_.push_back({str("C", outputs_.size()), indices_over(spatial, 12)});
    const std::string target = element(outputs_.back().name, outputs_.back().indices);
    const bool accumulates = spatial.size() < scope_.size() ? !dice_.one_in(6) : dice_.one_in(6);
    may_read_results_ = !is_real() || (!accumulates && dice_.one_in(2));
    std::string text =
        may_init && accumulates && !dice_.one_in(4) ? cat({"init { ", target, " = ", value(0), " } "}) : "";
    may_read_results_ = may_read_results_ && dice_.one_in(2);
    const std::string term = dice_.one_in(3) ? cat({leaf(), " * ", leaf()}) : value(static_cast<int>(dice_.below(3)));
    const std::vector<std::string> forms{str(target, " + ", term), str(target, " + ", term), str(term, " + ", target),
                                         str("max(", target, ", ", term, ")"), str("min(", term, ", ", target, ")")};
    text += str(target, " = ", accumulates ? dice_.pick(forms) : term, "\n");
    return dice_.one_in(6) ? text + stores(spatial, false) : text;
  }

  // A block or a loop of at most `room` points.
  std::string nest(std::int64_t room) {
    const std::vector<Index> outer = scope_;
    std::vector<Index> spatial = outer;
    std::vector<std::string> heads;
    const bool is_loop = dice_.one_in(5);
    for (std::int64_t count = is_loop ? 1 : 1 + dice_.below(4); count > 0; --count) {
      const Index iterator{str("i", names_++),
                           std::min(room, dice_.pick<std::int64_t>({1, 2, 3, 4, 7, 16, 17, 33, 1100}))};
      room /= iterator.size;
      const bool reduces = !is_loop && dice_.one_in(3);
      const std::string extent = !scope_.empty() && dice_.one_in(12)
                                     ? str("min(", scope_.back().text, ", ", iterator.size, ")")
                                     : str(iterator.size);
      heads.push_back(str(reduces ? "reduce " : "", iterator.text, ": ", extent));
      scope_.push_back(iterator);
      if (!reduces && !dice_.one_in(16)) spatial.push_back(iterator);
    }
    const bool has_stores = !is_loop || dice_.one_in(2);
    std::string body = has_stores ? stores(spatial, !is_loop) : "";
    if (!has_stores || dice_.one_in(10)) body += nest(room);
    scope_ = outer;
    return str(is_loop ? "for " : "block (", joined(heads, ", "), is_loop ? " {" : ") {", body, "}");
  }

  Dice dice_;
  std::string dtype_;
  std::vector<std::string> inputs_;
  std::vector<Output> outputs_;
  std::vector<Index> scope_;
  bool may_read_results_ = false;
  int names_ = 0;
};

}  // namespace loop_generator
