// Proofs about indices over the ranges of their iterators. Unknown, and nothing, always mean "not proved".
#pragma once

#include "pleat/loops/kernel.hpp"

namespace pleat::loops::detail {

// A box of iterators, taken to be not empty. It copies dims into a table of its own, so that kernels stay untouched,
// and into a form without remainders in which equal quotients meet.
class IndexSpace {
 public:
  // No extent uses one of the iterators.
  explicit IndexSpace(Span<Iterator> iterators) {
    for (const Iterator& iterator : iterators) note_factors(iterator.extent);
    for (const Iterator& iterator : iterators) {
      const Dim extent = assume_positive(import_size(iterator.extent));
      volume_ = volume_ * extent;
      imported_[iterator.variable.symbol()] = extent == 1 ? Dim(0) : new_iterator(extent);
    }
  }

  // Makes `symbol`, of any table, stand for a dim of this space.
  void alias(const Atom& symbol, Dim value) { imported_[&symbol] = value; }
  Dim assume_positive(Dim size) { return positives_.emplace_back(size); }

  Dim import(Dim dim) {
    return rebuilt(dim, [&](const Atom& symbol) {
      const auto [entry, is_new] = imported_.try_emplace(&symbol);
      if (is_new) entry->second = table_.symbol(symbol.name, symbol.bounds);
      return entry->second;
    });
  }

  // An empty axis would make every claim true, so it is judged as an axis of any size.
  Dim import_size(Dim size) { return size == 0 ? any_size_ : import(size); }

  bool is_below(Dim index, Dim size) { return quotient(index, size) == 0; }

  // The sizes of the box that `results` cover with each point once. It may split iterators, so ask it last.
  std::optional<Dims> image_of(Dims results) {
    for (std::size_t round = 0; round < limits::rank && split_an_iterator(results);) ++round;
    Dims sizes;
    for (const Dim result : results) sizes.push_back(size_holding(result));
    return product(sizes) == volume_ && std::ranges::all_of(sizes, &Dim::is_known) && is_injective(results)
               ? std::optional(sizes)
               : std::nullopt;
  }

 private:
  // `scale` times an atom that varies with the iterators.
  struct Part {
    const Atom* atom;
    Dim scale;
  };
  struct Sum {
    std::vector<Part> parts;
    Dim constant;
  };
  struct Range {
    Dim low;
    Dim high;
  };

  // A size that divides an extent is not 0.
  void note_factors(Dim extent) {
    if (extent.polynomial() == nullptr || extent.offset() != 0 || extent.polynomial()->terms.size() != 1) return;
    for (const Atom* factor : extent.polynomial()->terms.front().factors) {
      if (factor->kind != AtomKind::symbol || (factor->bounds.low < 0 && extent.symbol() == nullptr)) continue;
      if (!imported_.contains(factor)) imported_[factor] = table_.symbol(factor->name, {1, INT64_MAX});
    }
  }

  Dim new_iterator(Dim extent) {
    const Dim made = table_.symbol();
    extents_[made.symbol()] = extent;
    return made;
  }

  template <class Replacement>
  Dim rebuilt(Dim dim, const Replacement& replacement) {
    if (dim.polynomial() == nullptr) return dim;
    Dim sum = dim.offset();
    for (const Term& term : dim.polynomial()->terms) {
      Dim part = term.coefficient;
      for (const Atom* factor : term.factors) {
        const Dim value = factor->kind == AtomKind::symbol ? replacement(*factor)
                                                           : combined(factor->kind, rebuilt(factor->left, replacement),
                                                                      rebuilt(factor->right, replacement));
        if (!value.is_known()) return {};
        part = part * value;
      }
      sum = sum + part;
    }
    return sum;
  }

  Dim combined(AtomKind kind, Dim left, Dim right) {
    switch (kind) {
      case AtomKind::floor_div: return quotient(left, right);
      case AtomKind::mod: return left - right * quotient(left, right);
      case AtomKind::min: return minimum(left, right);
      case AtomKind::max: return maximum(left, right);
      default: return {};
    }
  }

  bool varies(Dim dim) const {
    bool found = false;
    for_each_symbol(dim, [&](const Atom& symbol) { found = found || extents_.contains(&symbol); });
    return found;
  }

  bool is_nonnegative(Dim dim) {
    if (provably_nonnegative(dim)) return true;
    if (std::ranges::any_of(positives_, [&](Dim size) { return size == dim || size == dim + 1; })) return true;
    // Bounds alone miss n * m - m, which is plain once each size counts from its least value.
    return provably_nonnegative(substitute(dim, [&](const Atom& symbol) {
      if (symbol.bounds.low != 1) return symbol.alone;
      const auto [entry, is_new] = excesses_.try_emplace(&symbol);
      if (is_new) entry->second = table_.symbol();
      return entry->second + 1;
    }));
  }

  std::optional<Sum> sum_of(Dim dim) {
    if (!dim.is_known()) return std::nullopt;
    Sum sum{{}, 0};
    for (const Term& term : pleat::detail::terms_of(dim)) {
      Part part{nullptr, term.coefficient};
      for (const Atom* factor : term.factors) {
        if (!varies(factor->alone)) {
          part.scale = part.scale * factor->alone;
        } else if (std::exchange(part.atom, factor) != nullptr) {
          return std::nullopt;
        }
      }
      const auto same = std::ranges::find(sum.parts, part.atom, &Part::atom);
      if (part.atom != nullptr && same == sum.parts.end()) {
        sum.parts.push_back(part);
      } else {
        Dim& total = part.atom == nullptr ? sum.constant : same->scale;
        total = total + part.scale;
      }
    }
    return sum;
  }

  // The atom lies between 0 and this.
  Dim top_of(const Atom& atom) {
    if (atom.kind == AtomKind::symbol) return extents_.at(&atom) - 1;
    const Range inner = atom.kind == AtomKind::floor_div ? range_of(atom.left) : Range{};
    if (!is_nonnegative(inner.low)) return {};
    const Dim whole = exact_quotient(inner.high + 1, atom.right);
    return whole.is_known() ? whole - 1 : floor_div(inner.high, atom.right);
  }

  Dim magnitude(Dim scale) { return is_nonnegative(scale) ? scale : is_nonnegative(-scale) ? -scale : Dim(); }

  Range range_of(Dim dim) {
    const auto sum = sum_of(dim);
    if (!sum) return {};
    Range range{sum->constant, sum->constant};
    for (const auto& [atom, scale] : sum->parts) {
      const Dim top = top_of(*atom);
      if (!top.is_known() || !magnitude(scale).is_known()) return {};
      Dim& end = magnitude(scale) == scale ? range.high : range.low;
      end = end + scale * top;
    }
    return range;
  }

  bool lies_below(Dim dim, Dim size) {
    const Range range = range_of(dim);
    return is_nonnegative(range.low) && is_nonnegative(size - 1 - range.high);
  }

  // `whole` and `rest` with `dim == whole * divisor + rest`, where no part of `rest` is a multiple.
  std::pair<Dim, Dim> divided(Dim dim, Dim divisor) {
    const auto sum = sum_of(dim);
    if (!sum) return {};
    const auto exactly = [&](Dim value) {
      const Dim times = exact_quotient(value, divisor);
      return times.is_known() ? times : 0;
    };
    Dim whole =
        sum->constant.literal() && divisor.literal() ? floor_div(sum->constant, divisor) : exactly(sum->constant);
    for (const auto& [atom, scale] : sum->parts) whole = whole + exactly(scale) * atom->alone;
    return {whole, dim - whole * divisor};
  }

  Dim quotient(Dim dim, Dim divisor) {
    if (varies(divisor) || !is_nonnegative(divisor - 1)) return {};
    const auto [whole, rest] = divided(dim, divisor);
    if (!rest.is_known() || lies_below(rest, divisor)) return rest.is_known() ? whole : Dim();
    if (!varies(rest)) return whole + floor_div(rest, divisor);
    const std::vector<Part> parts = sum_of(rest).value_or(Sum{}).parts;
    for (const auto& [atom, scale] : parts) {
      // (y + x / j) / k is (y * j + x) / (j * k).
      if (scale == 1 && atom->kind == AtomKind::floor_div) {
        return whole + quotient((rest - atom->alone) * atom->right + atom->left, divisor * atom->right);
      }
    }
    for (const Part& part : parts) {
      // (y * g + x) / (k * g) is y / k if x is below g.
      const bool are_literals = part.scale.literal() && divisor.literal();
      const Dim common = are_literals ? Dim(std::gcd(part.scale.offset(), divisor.offset())) : part.scale;
      const Dim reduced = exact_quotient(divisor, common);
      if (common == 1 || !reduced.is_known() || !is_nonnegative(common - 1)) continue;
      const auto [large, small] = divided(rest, common);
      if (lies_below(small, common)) return whole + quotient(large, reduced);
    }
    return whole + table_.atom(AtomKind::floor_div, rest, divisor, {});
  }

  // Writes an iterator as two digits, where that frees a quotient of the lower one.
  bool split_an_iterator(Dims& results) {
    for (const Dim result : results) {
      for (const Part& outer : sum_of(result).value_or(Sum{}).parts) {
        if (outer.atom->kind != AtomKind::floor_div) continue;
        for (const Part& part : sum_of(outer.atom->left).value_or(Sum{}).parts) {
          if (part.atom->kind != AtomKind::symbol) continue;
          const Dim low = exact_quotient(outer.atom->right, part.scale);
          const Dim high = exact_quotient(extents_.at(part.atom), low);
          if (!high.is_known() || low == 1 || high == 1 || !is_nonnegative(low - 1)) continue;
          const Dim upper = new_iterator(assume_positive(high));
          const Dim digits = upper * low + new_iterator(low);
          const auto replacement = [&](const Atom& symbol) { return &symbol == part.atom ? digits : symbol.alone; };
          for (Dim& each : results) each = rebuilt(each, replacement);
          extents_.erase(part.atom);
          return true;
        }
      }
    }
    return false;
  }

  // A size that `result` provably lies below, from 0 on.
  Dim size_holding(Dim result) {
    for (const auto& [atom, scale] : sum_of(result).value_or(Sum{}).parts) {
      if (atom->kind == AtomKind::floor_div && is_below(result, -scale)) return -scale;
    }
    const Range range = range_of(result);
    return range.low == 0 ? range.high + 1 : Dim();
  }

  // True if the value of the sum gives that of each part, as a number gives its digits.
  bool are_digits(std::vector<Part> parts) {
    while (parts.size() > 1) {
      const auto leading = std::ranges::find_if(parts, [&](const Part& part) {
        Dim room = magnitude(part.scale) - 1;
        for (const Part& other : parts)
          room = &other == &part ? room : room - magnitude(other.scale) * top_of(*other.atom);
        return is_nonnegative(room);
      });
      if (leading == parts.end()) return false;
      parts.erase(leading);
    }
    return !parts.empty() && is_nonnegative(magnitude(parts.front().scale) - 1);
  }

  // Works out, from the results, one atom after another until all iterators are known.
  bool is_injective(const Dims& results) {
    HashSet<const Atom*> known;
    const auto is_known = [&](const Part& part) {
      bool all = true;
      for_each_symbol(part.atom->alone,
                      [&](const Atom& symbol) { all &= known.contains(&symbol) || !varies(symbol.alone); });
      return all || known.contains(part.atom);
    };
    for (std::size_t before = SIZE_MAX; std::exchange(before, known.size()) != known.size();) {
      for (const Dim result : results) {
        std::vector<Part> parts = sum_of(result).value_or(Sum{}).parts;
        std::erase_if(parts, is_known);
        if (!are_digits(parts)) continue;
        for (const Part& part : parts) known.insert(part.atom);
      }
    }
    return std::ranges::all_of(extents_, [&](const auto& iterator) { return known.contains(iterator.first); });
  }

  DimTable table_;
  Dim any_size_ = table_.symbol({}, {1, INT64_MAX});
  // The number of points.
  Dim volume_ = 1;
  HashMap<const Atom*, Dim> imported_;
  // Of the iterators.
  HashMap<const Atom*, Dim> extents_;
  // For a size that is at least 1, a symbol for the size less 1.
  HashMap<const Atom*, Dim> excesses_;
  std::vector<Dim> positives_;
};

// True if no extent depends on one of the iterators.
inline bool is_box(Span<Iterator> iterators) {
  return std::ranges::none_of(iterators, [&](const Iterator& each) { return uses_any(each.extent, iterators); });
}

}  // namespace pleat::loops::detail
