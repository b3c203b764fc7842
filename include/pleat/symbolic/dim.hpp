// Symbolic integers in normal form, and the table that interns them.
#pragma once

#include <algorithm>
#include <deque>
#include <optional>
#include <string>

#include "pleat/support/containers.hpp"
#include "pleat/support/integers.hpp"
#include "pleat/support/limits.hpp"

namespace pleat {

/// The range of an integer. The least and greatest `int64_t` stand for no bound.
struct Bounds {
  std::int64_t low = INT64_MIN;
  std::int64_t high = INT64_MAX;
};

class DimTable;
struct Atom;
struct Polynomial;

/// An integer that is a literal, a polynomial over symbols, or unknown (the default). Arithmetic is exact: a result
/// that overflows or passes `limits::dim_size` is unknown. A symbolic dim lives as long as its `DimTable`.
class Dim {
 public:
  /// The unknown dim.
  constexpr Dim() = default;
  /// A literal.
  constexpr Dim(std::int64_t value) : offset_(value), known_(true) {}
  /// `polynomial + offset`.
  constexpr Dim(const Polynomial* polynomial, std::int64_t offset)
      : polynomial_(polynomial), offset_(offset), known_(true) {}

  /// True for literals and expressions.
  constexpr bool is_known() const { return known_; }
  /// The value, if this is a literal.
  constexpr std::optional<std::int64_t> literal() const {
    return known_ && polynomial_ == nullptr ? std::optional(offset_) : std::nullopt;
  }
  /// The symbolic part, or null.
  constexpr const Polynomial* polynomial() const { return polynomial_; }
  /// The constant term.
  constexpr std::int64_t offset() const { return offset_; }
  /// The atom, if this is one atom standing alone; else null.
  const Atom* atom() const;
  /// The symbol, if this is one symbol standing alone; else null.
  const Atom* symbol() const;
  /// A range that holds the value.
  Bounds bounds() const;

  /// True if the two are proved equal. An unknown dim equals nothing, itself included.
  friend constexpr bool operator==(Dim a, Dim b) { return a.known_ && identical(a, b); }
  /// Refused, because "not proved equal" is not "different". See `provably_different`.
  friend bool operator!=(Dim, Dim) = delete;
  /// True if both are the same expression or both unknown.
  friend constexpr bool identical(Dim a, Dim b) {
    return a.known_ == b.known_ && a.polynomial_ == b.polynomial_ && a.offset_ == b.offset_;
  }
  /// A hash that agrees with `identical`.
  friend std::size_t hash_value(Dim dim) {
    return reinterpret_cast<std::uintptr_t>(dim.polynomial_) * 31 + to_index(dim.offset_) * 2 + (dim.known_ ? 1 : 0);
  }

 private:
  const Polynomial* polynomial_ = nullptr;
  std::int64_t offset_ = 0;
  bool known_ = false;
};

/// A shape, or the elements of a small tensor.
using Dims = SmallVector<Dim, 4>;

/// What an atom computes. `broadcast` is the size that two sizes broadcast to.
enum class AtomKind : std::uint8_t { symbol, floor_div, mod, min, max, broadcast };

/// A factor that polynomials cannot look into. A symbol has identity, and its name is a label. One without a name
/// only stands for an unknown size in types: a program cannot compute with it.
struct Atom {
  AtomKind kind = AtomKind::symbol;
  Dim left;
  Dim right;
  std::string name;
  Bounds bounds;
  /// The rank in creation order, which makes the normal form the same on every run.
  std::size_t serial = 0;
  /// The number of symbols and operations inside.
  std::size_t size = 1;
  /// This atom as a dim.
  Dim alone;
};

/// A coefficient times a product of atoms, which are sorted by serial and may repeat.
struct Term {
  std::int64_t coefficient = 1;
  SmallVector<const Atom*, 3> factors;

  /// Equal terms have the same coefficient and factors.
  friend bool operator==(const Term&, const Term&) = default;
  /// A hash that agrees with equality.
  friend std::size_t hash_value(const Term& term) { return hash_of(term.coefficient, term.factors); }
};

/// A sum of terms.
using Terms = SmallVector<Term, 4>;

/// An interned, non-empty sum of non-constant terms, highest first in graded lexicographic order.
struct Polynomial {
  DimTable* table = nullptr;
  std::vector<Term> terms;
  Bounds bounds;
  /// The rank in creation order.
  std::size_t serial = 0;
  /// The number of symbols and operations inside.
  std::size_t size = 0;
};

namespace detail {

inline Bounds add_bounds(Bounds a, Bounds b) {
  return {a.low == INT64_MIN || b.low == INT64_MIN ? INT64_MIN : saturating_add(a.low, b.low),
          a.high == INT64_MAX || b.high == INT64_MAX ? INT64_MAX : saturating_add(a.high, b.high)};
}

inline Bounds multiply_bounds(Bounds a, Bounds b) {
  const auto times = [](std::int64_t x, std::int64_t y) {
    const std::int64_t product = saturating_multiply(x, y);
    return product == -INT64_MAX ? INT64_MIN : product;
  };
  const auto [low, high] =
      std::minmax({times(a.low, b.low), times(a.low, b.high), times(a.high, b.low), times(a.high, b.high)});
  return {low, high};
}

inline std::size_t size_of(Dim dim) { return dim.polynomial() != nullptr ? dim.polynomial()->size : 0; }

}  // namespace detail

/// Owns symbols and interns expressions, so that equal normal forms are the same pointer.
class DimTable {
 public:
  /// An empty table.
  DimTable() = default;
  /// Dims point into the table, so it stays in place.
  DimTable(const DimTable&) = delete;
  /// Dims point into the table, so it stays in place.
  DimTable& operator=(const DimTable&) = delete;

  /// A new symbol, distinct from all others whatever its name. By default it is a size: 0 or more.
  Dim symbol(std::string name = {}, Bounds bounds = {0, INT64_MAX}) {
    return add_atom(AtomKind::symbol, {}, {}, std::move(name), bounds);
  }

  /// The atom `kind(left, right)`, not simplified. The functions of arithmetic.hpp are the usual way to one.
  Dim atom(AtomKind kind, Dim left, Dim right, Bounds bounds) {
    if (detail::size_of(left) + detail::size_of(right) >= limits::dim_size) return {};
    const auto key = std::tuple(kind, left, right);
    if (const auto found = known_atoms_.find(key); found != known_atoms_.end()) return found->second;
    return known_atoms_[key] = add_atom(kind, left, right, {}, bounds);
  }

  /// The sum of `terms`, which are already in normal form, and `offset`.
  Dim sum(Span<Term> terms, std::int64_t offset) {
    if (terms.empty()) return offset;
    if (const auto found = known_sums_.find(Key{terms}); found != known_sums_.end()) return {found->second, offset};
    Polynomial made{this, to<std::vector<Term>>(terms), {0, 0}, polynomials_.size(), 0};
    for (const Term& term : terms) {
      Bounds product{term.coefficient, term.coefficient};
      for (const Atom* factor : term.factors) {
        product = detail::multiply_bounds(product, factor->bounds);
        made.size += factor->size;
      }
      made.bounds = detail::add_bounds(made.bounds, product);
    }
    if (made.size > limits::dim_size) return {};
    const Polynomial& kept = polynomials_.emplace_back(std::move(made));
    known_sums_.emplace(Key{kept.terms}, &kept);
    return {&kept, offset};
  }

 private:
  struct Key {
    Span<Term> terms;
    friend bool operator==(Key a, Key b) { return std::ranges::equal(a.terms, b.terms); }
    friend std::size_t hash_value(Key key) { return boost::hash_range(key.terms.begin(), key.terms.end()); }
  };

  Dim add_atom(AtomKind kind, Dim left, Dim right, std::string name, Bounds bounds) {
    const std::size_t size = 1 + detail::size_of(left) + detail::size_of(right);
    Atom& made = atoms_.emplace_back(Atom{kind, left, right, std::move(name), bounds, atoms_.size(), size, {}});
    return made.alone = sum({Term{1, {&made}}}, 0);
  }

  std::deque<Atom> atoms_;
  std::deque<Polynomial> polynomials_;
  HashMap<std::tuple<AtomKind, Dim, Dim>, Dim> known_atoms_;
  HashMap<Key, const Polynomial*> known_sums_;
};

inline const Atom* Dim::atom() const {
  if (polynomial_ == nullptr || offset_ != 0 || polynomial_->terms.size() != 1) return nullptr;
  const Term& term = polynomial_->terms.front();
  return term.coefficient == 1 && term.factors.size() == 1 ? term.factors.front() : nullptr;
}

inline const Atom* Dim::symbol() const {
  const Atom* lone = atom();
  return lone != nullptr && lone->kind == AtomKind::symbol ? lone : nullptr;
}

inline Bounds Dim::bounds() const {
  if (!known_) return {};
  const Bounds constant{offset_, offset_};
  return polynomial_ != nullptr ? detail::add_bounds(polynomial_->bounds, constant) : constant;
}

/// Calls `action(const Atom&)` for each occurrence of a symbol in `dim`.
template <class Action>
void for_each_symbol(Dim dim, Action&& action) {
  if (dim.polynomial() == nullptr) return;
  for (const Term& term : dim.polynomial()->terms) {
    for (const Atom* factor : term.factors) {
      if (factor->kind == AtomKind::symbol) action(*factor);
      for_each_symbol(factor->left, action);
      for_each_symbol(factor->right, action);
    }
  }
}

/// The values of `dims`, if all are literals.
inline std::optional<Ints> literals(Span<Dim> dims) {
  Ints values;
  for (const Dim dim : dims) {
    if (!dim.literal()) return std::nullopt;
    values.push_back(dim.offset());
  }
  return values;
}

}  // namespace pleat
