// Symbolic integers as text, in a form that does not depend on the order in which their parts were made.
#pragma once

#include "pleat/support/strings.hpp"
#include "pleat/symbolic/arithmetic.hpp"

namespace pleat::loops::detail {

// An expression as text, with the precedence of its outermost mark.
struct Spelled {
  static constexpr int sum = 4;
  static constexpr int product = 5;
  static constexpr int unary = 6;
  static constexpr int whole = 7;

  std::string text;
  int precedence = whole;

  // The text, in parentheses unless it binds at least as tightly as `least`.
  std::string within(int least) const { return precedence >= least ? text : str("(", text, ")"); }
};

class DimSpeller {
 public:
  void name(const Atom& symbol, std::string text) { atoms_[&symbol] = {std::move(text)}; }

  // Every symbol in `dim` has been named.
  Spelled spell(Dim dim) {
    if (dim.literal()) return {str(dim.offset()), dim.offset() < 0 ? Spelled::unary : Spelled::whole};
    std::vector<Summand> summands = summands_of(dim);
    std::int64_t offset = dim.offset();
    for (Summand& summand : summands) restore_remainder(summand, summands, offset);
    std::erase_if(summands, [](const Summand& summand) { return summand.coefficient == 0; });
    if (summands.size() == 1 && summands.front().coefficient == 1 && offset == 0) return summands.front().factors;
    std::string text;
    for (const bool is_negative : {false, true}) {
      for (const auto& [coefficient, factors, atom, is_remainder] : summands) {
        if ((coefficient < 0) != is_negative) continue;
        text += is_negative ? "-" : text.empty() ? "" : "+";
        if (std::abs(coefficient) != 1) text += str(std::abs(coefficient), "*");
        text +=
            factors.within(coefficient == 1 || (atom == nullptr && !is_remainder) ? Spelled::product : Spelled::whole);
      }
    }
    if (offset != 0) text += str(offset > 0 || offset == INT64_MIN ? "+" : "", offset);
    return {text, summands.size() == 1 && offset == 0 ? Spelled::product : Spelled::sum};
  }

 private:
  struct Summand {
    std::int64_t coefficient;
    Spelled factors;
    // The only factor, or null.
    const Atom* atom;
    bool is_remainder = false;
  };

  std::vector<Summand> summands_of(Dim dim) {
    std::vector<Summand> summands;
    summands.reserve(dim.polynomial()->terms.size());
    for (const Term& term : dim.polynomial()->terms) {
      const Atom* only = term.factors.size() == 1 ? term.factors.front() : nullptr;
      std::vector<std::string> factors;
      for (const Atom* factor : term.factors) factors.push_back(spell(*factor).within(Spelled::whole));
      std::ranges::sort(factors);
      summands.push_back(
          {term.coefficient, only ? spell(*only) : Spelled{joined(factors, "*"), Spelled::product}, only});
    }
    std::ranges::sort(summands, [](const Summand& a, const Summand& b) { return a.factors.text < b.factors.text; });
    return summands;
  }

  Spelled spell(const Atom& atom) {
    if (const auto found = atoms_.find(&atom); found != atoms_.end()) return found->second;
    const Spelled left = spell(atom.left);
    const Spelled right = spell(atom.right);
    if (atom.kind == AtomKind::floor_div || atom.kind == AtomKind::mod) {
      return atoms_[&atom] = divided(left, atom.kind == AtomKind::mod ? "%" : "/", right);
    }
    const char* function = atom.kind == AtomKind::min ? "min(" : atom.kind == AtomKind::max ? "max(" : "broadcast(";
    return atoms_[&atom] = {str(function, std::min(left.text, right.text), ",", std::max(left.text, right.text), ")")};
  }

  static Spelled divided(const Spelled& left, const char* mark, const Spelled& right) {
    return {str(left.within(Spelled::product), mark, right.within(Spelled::whole)), Spelled::product};
  }

  static bool divides_by_literal(const Summand& summand) {
    return summand.coefficient != 0 && summand.atom != nullptr && summand.atom->kind == AtomKind::floor_div &&
           summand.atom->right.literal();
  }

  // The normal form has `x/j-k*(x/(j*k))` for `x/j%k`, and `x-k*(x/k)` for `x%k`.
  void restore_remainder(Summand& quotient, std::vector<Summand>& all, std::int64_t& offset) {
    if (!divides_by_literal(quotient)) return;
    const Dim numerator = quotient.atom->left;
    const std::int64_t divisor = quotient.atom->right.offset();
    const auto restore = [&](std::int64_t scale, const Spelled& dividend, std::int64_t modulus) {
      quotient = {scale, divided(dividend, "%", {str(modulus)}), nullptr, true};
    };
    for (Summand& other : all) {
      if (&other == &quotient || !divides_by_literal(other) || !(other.atom->left == numerator)) continue;
      const auto [ratio, rest] = std::div(divisor, other.atom->right.offset());
      if (rest != 0 || checked_multiply(other.coefficient, -ratio) != quotient.coefficient) continue;
      return restore(std::exchange(other.coefficient, 0), other.factors, ratio);
    }
    const std::int64_t scale = -quotient.coefficient / divisor;
    const auto shift = checked_multiply(-scale, numerator.offset());
    if (quotient.coefficient % divisor != 0 || !shift || !checked_add(offset, *shift)) return;
    std::vector<Summand*> parts;
    for (const Summand& wanted : summands_of(numerator)) {
      const auto found = std::ranges::find_if(all, [&](const Summand& other) {
        return other.factors.text == wanted.factors.text &&
               checked_multiply(wanted.coefficient, scale) == other.coefficient;
      });
      if (found == all.end()) return;
      parts.push_back(&*found);
    }
    for (Summand* part : parts) part->coefficient = 0;
    offset += *shift;
    restore(scale, spell(numerator), divisor);
  }

  HashMap<const Atom*, Spelled> atoms_;
};

}  // namespace pleat::loops::detail
