// Proofs about dims. False always means "not proved".
#pragma once

#include "pleat/symbolic/polynomial.hpp"

namespace pleat {
namespace detail {

// Where bounds do not settle it, replaces one atom by what it is known to lie between.
inline bool prove_nonnegative(Dim dim, int depth) {
  const Bounds bounds = dim.bounds();
  if (bounds.low >= 0) return true;
  if (depth == 0 || bounds.high < 0 || dim.polynomial() == nullptr) return false;
  // The newest atom is never part of another one here.
  const Term* chosen = nullptr;
  for (const Term& term : dim.polynomial()->terms) {
    const Atom& atom = *term.factors.front();
    const bool opens = atom.kind == AtomKind::min || atom.kind == AtomKind::max || atom.kind == AtomKind::broadcast ||
                       (atom.kind == AtomKind::floor_div && atom.right.literal() > 0);
    if (term.factors.size() != 1 || !opens) continue;
    if (chosen == nullptr || atom_precedes(chosen->factors.front(), &atom)) chosen = &term;
  }
  if (chosen == nullptr) return false;
  const Atom& atom = *chosen->factors.front();
  const Dim scale = chosen->coefficient;
  const bool grows = chosen->coefficient > 0;
  const Dim rest = dim - scale * atom.alone;
  if (atom.kind == AtomKind::floor_div) {
    // k * floor(x / k) lies in [x - (k - 1), x], and an integer above -1 is not negative.
    const Dim slack = atom.right - 1;
    return prove_nonnegative(rest * atom.right + scale * (grows ? atom.left - slack : atom.left) + slack, depth - 1);
  }
  const auto holds_for = [&](Dim operand) { return prove_nonnegative(rest + scale * operand, depth - 1); };
  const bool either_suffices = atom.kind == (grows ? AtomKind::max : AtomKind::min);
  return either_suffices ? holds_for(atom.left) || holds_for(atom.right)
                         : holds_for(atom.left) && holds_for(atom.right);
}

}  // namespace detail

/// True if `dim >= 0` for all values of its symbols.
inline bool provably_nonnegative(Dim dim) { return detail::prove_nonnegative(dim, 4); }

/// True if `a <= b` for all values of their symbols.
inline bool provably_at_most(Dim a, Dim b) { return a.bounds().high <= b.bounds().low || provably_nonnegative(b - a); }

/// True if `a < b` for all values of their symbols.
inline bool provably_less(Dim a, Dim b) { return a.bounds().high < b.bounds().low || provably_nonnegative(b - a - 1); }

/// True if `a != b` for all values of their symbols.
inline bool provably_different(Dim a, Dim b) { return !(a == b) && (provably_less(a, b) || provably_less(b, a)); }

/// True if the lists have the same length and each pair is proved equal.
inline bool provably_equal(Span<Dim> a, Span<Dim> b) { return std::ranges::equal(a, b, std::equal_to<>()); }

/// True if `b` is zero whenever `a` is.
inline bool zero_implies_zero(Dim a, Dim b) {
  if (b == 0 || provably_different(a, 0)) return true;
  if (a.polynomial() == nullptr) return false;
  return exact_quotient(b * detail::content_of(*a.polynomial()), a).is_known();
}

}  // namespace pleat
