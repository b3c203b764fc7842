// Ring operations on dims: sums, products and exact division.
#pragma once

#include <numeric>

#include "pleat/symbolic/dim.hpp"

namespace pleat {
namespace detail {

inline bool atom_precedes(const Atom* a, const Atom* b) { return a->serial < b->serial; }

inline bool term_precedes(const Term& a, const Term& b) {
  if (a.factors.size() != b.factors.size()) return a.factors.size() > b.factors.size();
  return std::ranges::lexicographical_compare(a.factors, b.factors, atom_precedes);
}

// All terms of a known dim; the constant one has no factors.
inline Terms terms_of(Dim dim) {
  Terms terms;
  if (dim.polynomial() != nullptr) terms.assign(dim.polynomial()->terms.begin(), dim.polynomial()->terms.end());
  if (dim.offset() != 0) terms.push_back({dim.offset(), {}});
  return terms;
}

inline DimTable& table_of(Dim a, Dim b = {}) { return *(a.polynomial() != nullptr ? a : b).polynomial()->table; }

inline Dim normalized(DimTable& table, Terms terms) {
  std::ranges::sort(terms, term_precedes);
  Terms merged;
  for (const Term& term : terms) {
    if (merged.empty() || merged.back().factors != term.factors) {
      merged.push_back({0, term.factors});
    }
    const auto sum = checked_add(merged.back().coefficient, term.coefficient);
    // The least integer has no negation, so no coefficient may be it.
    if (!sum || *sum == INT64_MIN) return {};
    merged.back().coefficient = *sum;
    if (*sum == 0) merged.pop_back();
  }
  const bool has_constant = !merged.empty() && merged.back().factors.empty();
  const std::int64_t offset = has_constant ? merged.back().coefficient : 0;
  if (has_constant) merged.pop_back();
  return table.sum(merged, offset);
}

// The greatest common divisor of the coefficients, the constant term left out.
inline std::int64_t content_of(const Polynomial& polynomial) {
  std::int64_t divisor = 0;
  for (const Term& term : polynomial.terms) divisor = std::gcd(divisor, term.coefficient);
  return divisor;
}

}  // namespace detail

/// The sum.
inline Dim operator+(Dim a, Dim b) {
  if (!a.is_known() || !b.is_known()) return {};
  if (a.polynomial() == nullptr || b.polynomial() == nullptr) {
    const auto offset = checked_add(a.offset(), b.offset());
    return offset ? Dim(a.polynomial() != nullptr ? a.polynomial() : b.polynomial(), *offset) : Dim();
  }
  Terms terms = detail::terms_of(a);
  for (const Term& term : detail::terms_of(b)) terms.push_back(term);
  return detail::normalized(detail::table_of(a), std::move(terms));
}

/// The product. Zero times an unknown dim is zero.
inline Dim operator*(Dim a, Dim b) {
  if (a == 0 || b == 1) return a;
  if (b == 0 || a == 1) return b;
  if (!a.is_known() || !b.is_known()) return {};
  if (a.literal() && b.literal()) {
    const auto product = checked_multiply(a.offset(), b.offset());
    return product ? Dim(*product) : Dim();
  }
  Terms terms;
  const Terms right = detail::terms_of(b);
  for (const Term& x : detail::terms_of(a)) {
    for (const Term& y : right) {
      const auto coefficient = checked_multiply(x.coefficient, y.coefficient);
      if (!coefficient) return {};
      Term& term = terms.emplace_back(Term{*coefficient, {}});
      std::ranges::merge(x.factors, y.factors, std::back_inserter(term.factors), detail::atom_precedes);
    }
  }
  return detail::normalized(detail::table_of(a, b), std::move(terms));
}

/// The negation.
inline Dim operator-(Dim a) { return a * -1; }

/// The difference.
inline Dim operator-(Dim a, Dim b) { return a == b ? Dim(0) : a + -b; }

/// The product of all `dims`; 1 for none.
inline Dim product(Span<Dim> dims) { return std::accumulate(dims.begin(), dims.end(), Dim(1), std::multiplies<>{}); }

/// The sum of `dims`. It adds halves, so that a long run of equal ones makes few partial sums.
inline Dim total(Span<Dim> dims) {
  if (dims.size() < 2) return dims.empty() ? Dim(0) : dims.front();
  return total(dims.first(dims.size() / 2)) + total(dims.subspan(dims.size() / 2));
}

/// The polynomial `q` with integer coefficients for which `a == q * b`; unknown if there is none.
inline Dim exact_quotient(Dim a, Dim b) {
  if (!a.is_known() || !b.is_known() || b == 0) return {};
  const Term divisor = detail::terms_of(b).front();
  Dim quotient = 0;
  for (std::size_t step = 0; step < limits::dim_size && a.is_known(); ++step) {
    if (a == 0) return quotient;
    const Term lead = detail::terms_of(a).front();
    Term part{0, {}};
    std::ranges::set_difference(lead.factors, divisor.factors, std::back_inserter(part.factors), detail::atom_precedes);
    if (part.factors.size() + divisor.factors.size() != lead.factors.size()) break;
    if (lead.coefficient == INT64_MIN || lead.coefficient % divisor.coefficient != 0) break;
    part.coefficient = lead.coefficient / divisor.coefficient;
    const Dim piece = part.factors.empty() ? Dim(part.coefficient) : detail::table_of(a).sum({part}, 0);
    quotient = quotient + piece;
    a = a - piece * b;
  }
  return {};
}

}  // namespace pleat
