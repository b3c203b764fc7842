// Division, modulo, min, max and broadcasting of dims, simplified as far as proofs allow.
#pragma once

#include "pleat/symbolic/proofs.hpp"

namespace pleat {

inline Dim floor_div(Dim a, Dim b);
inline Dim maximum(Dim a, Dim b);

namespace detail {

inline Dim commutative_atom(AtomKind kind, Dim a, Dim b, Bounds bounds) {
  const auto order = [](Dim dim) {
    return std::pair(dim.polynomial() != nullptr ? dim.polynomial()->serial : SIZE_MAX, dim.offset());
  };
  if (order(b) < order(a)) std::swap(a, b);
  return table_of(a, b).atom(kind, a, b, bounds);
}

// floor(a / k) for a symbolic `a` and k > 1.
inline Dim floor_div_by_literal(Dim a, std::int64_t k) {
  Terms whole;
  Terms rest;
  for (const Term& term : a.polynomial()->terms) {
    if (term.coefficient % k == 0) {
      whole.push_back({term.coefficient / k, term.factors});
    } else {
      rest.push_back(term);
    }
  }
  DimTable& table = table_of(a);
  const Dim quotient = table.sum(whole, floor_quotient(a.offset(), k));
  if (rest.empty()) return quotient;
  std::int64_t common = k;
  for (const Term& term : rest) common = std::gcd(common, term.coefficient);
  for (Term& term : rest) term.coefficient /= common;
  const std::int64_t offset = (a.offset() % k + (a.offset() % k < 0 ? k : 0)) / common;
  k /= common;
  const Dim numerator = table.sum(rest, offset);
  // floor((floor(x / j) + c) / k) = floor((x + c * j) / (j * k))
  const Atom* inner = table.sum(rest, 0).atom();
  if (inner != nullptr && inner->kind == AtomKind::floor_div && inner->right.literal() > 0) {
    return quotient + floor_div(inner->left + inner->right * offset, inner->right * k);
  }
  const auto [low, high] = numerator.bounds();
  const Bounds bounds{low == INT64_MIN ? low : floor_quotient(low, k),
                      high == INT64_MAX ? high : floor_quotient(high, k)};
  return quotient +
         (bounds.low == bounds.high ? Dim(bounds.low) : table.atom(AtomKind::floor_div, numerator, k, bounds));
}

// True if broadcasting `size` against `other` can only give `size`, or fail.
inline bool absorbs(Dim size, Dim other) {
  if (size == other || other == 1 || size.bounds().low > 1 || size == 0) return true;
  const Atom* outer = size.atom();
  if (outer != nullptr && outer->kind == AtomKind::broadcast &&
      (absorbs(outer->left, other) || absorbs(outer->right, other))) {
    return true;
  }
  // Where min(size, c) is not size, c is 1, or both are above 1 and differ.
  const Atom* inner = other.atom();
  if (inner != nullptr && inner->kind == AtomKind::min) return inner->left == size && inner->right.bounds().low > 0;
  // The last element of an axis has the size min(size, 1) too, written as size - max(size - 1, 0).
  return inner == nullptr && other.polynomial() != nullptr && size.polynomial() != nullptr &&
         size - other == maximum(size - 1, 0);
}

}  // namespace detail

/// `a / b` rounded down, for the values of the symbols at which `b` is not zero.
inline Dim floor_div(Dim a, Dim b) {
  if (!a.is_known() || !b.is_known() || b == 0) return {};
  if (b == 1) return a;
  if (b.literal() && b.offset() < 0) return floor_div(-a, -b);
  if (a.literal() && b.literal()) return floor_quotient(a.offset(), b.offset());
  if (b.literal()) return detail::floor_div_by_literal(a, b.offset());
  // Dividing by the literal part last also settles 6 * n * m / (4 * n).
  const std::int64_t content = b.offset() == 0 ? detail::content_of(*b.polynomial()) : 1;
  if (const Dim quotient = exact_quotient(a, exact_quotient(b, content)); quotient.is_known()) {
    return floor_div(quotient, content);
  }
  const bool natural = provably_nonnegative(a) && provably_nonnegative(b);
  return detail::table_of(b).atom(AtomKind::floor_div, a, b, natural ? Bounds{0, a.bounds().high} : Bounds{});
}

/// `a / b` rounded up, for a positive `b`.
inline Dim ceil_div(Dim a, Dim b) { return floor_div(a + (b - 1), b); }

/// The remainder of `floor_div`, which has the sign of `b`.
inline Dim floor_mod(Dim a, Dim b) {
  if (!a.is_known() || !b.is_known()) return {};
  if (b.literal()) return a - b * floor_div(a, b);
  if (exact_quotient(a, b).is_known()) return 0;
  return detail::table_of(b).atom(AtomKind::mod, a, b, provably_nonnegative(b) ? Bounds{0, b.bounds().high} : Bounds{});
}

/// The lesser of the two.
inline Dim minimum(Dim a, Dim b) {
  if (!a.is_known() || !b.is_known()) return {};
  if (provably_at_most(a, b)) return a;
  if (provably_at_most(b, a)) return b;
  return detail::commutative_atom(
      AtomKind::min, a, b, {std::min(a.bounds().low, b.bounds().low), std::min(a.bounds().high, b.bounds().high)});
}

/// The greater of the two.
inline Dim maximum(Dim a, Dim b) {
  if (!a.is_known() || !b.is_known()) return {};
  if (provably_at_most(a, b)) return b;
  if (provably_at_most(b, a)) return a;
  return detail::commutative_atom(
      AtomKind::max, a, b, {std::max(a.bounds().low, b.bounds().low), std::max(a.bounds().high, b.bounds().high)});
}

/// The size that `a` and `b` broadcast to, wherever they do. Either may be 1, so this is often neither.
inline Dim broadcast(Dim a, Dim b) {
  if (b.literal() && !a.literal()) std::swap(a, b);
  if (detail::absorbs(a, b)) return a;
  if (detail::absorbs(b, a)) return b;
  if (!a.is_known() || !b.is_known() || (a.literal() && b.literal())) return {};
  const std::int64_t low = std::max<std::int64_t>(0, std::min(a.bounds().low, b.bounds().low));
  return detail::commutative_atom(AtomKind::broadcast, a, b, {low, std::max(a.bounds().high, b.bounds().high)});
}

/// `dim` with each symbol replaced by `replacement(const Atom&)`, simplified.
template <class Replacement>
Dim substitute(Dim dim, Replacement&& replacement) {
  if (dim.polynomial() == nullptr) return dim;
  const auto value_of = [&](const Atom& atom) -> Dim {
    if (atom.kind == AtomKind::symbol) return replacement(atom);
    const Dim left = substitute(atom.left, replacement);
    const Dim right = substitute(atom.right, replacement);
    switch (atom.kind) {
      case AtomKind::floor_div: return floor_div(left, right);
      case AtomKind::mod: return floor_mod(left, right);
      case AtomKind::min: return minimum(left, right);
      case AtomKind::max: return maximum(left, right);
      default: return broadcast(left, right);
    }
  };
  Dim sum = dim.offset();
  for (const Term& term : dim.polynomial()->terms) {
    Dim part = term.coefficient;
    for (const Atom* factor : term.factors) part = part * value_of(*factor);
    sum = sum + part;
  }
  return sum;
}

}  // namespace pleat
