// Classifying the blocks of a kernel.
#pragma once

namespace pleat::loops {

PLEAT_DECL std::string to_string(PatternKind kind) {
  constexpr std::array<const char*, 9> names{
      "elementwise", "broadcast", "injective", "reduction", "output_fusable", "", "", "tuple", "opaque"};
  return names[static_cast<std::size_t>(kind)];
}

namespace detail {

class PatternFinder {
 public:
  PatternKind kind = PatternKind::elementwise;

  explicit PatternFinder(const Kernel& kernel) : kernel_(kernel) {
    Contents outside;
    collect(kernel.body(), outside);
    if (!outside.stores.empty() || outside.is_opaque) kind = PatternKind::opaque;
  }

 private:
  using Symbols = HashSet<const Atom*>;

  // What stands in a block, and not in a block inside it.
  struct Contents {
    std::vector<const Store*> stores;
    std::vector<Expr> loads;
    bool is_opaque = false;
  };

  void collect(const Sequence& statements, Contents& contents) {
    for (const Statement& statement : statements) {
      visit(
          statement,
          [&](const Store& store) {
            contents.stores.push_back(&store);
            for_each_part(store, [&](const Expr& part) {
              if (part.as<Load>() != nullptr) contents.loads.push_back(part);
              contents.is_opaque |= part.as<Address>() != nullptr;
            });
          },
          [&](const Invoke&) { contents.is_opaque = true; },
          [&](const Loop& loop) {
            iterators_.insert(loop.iterator.variable.symbol());
            collect(loop.body, contents);
          },
          [&](const Block& block) { add(block); });
    }
  }

  void add(const Block& block) {
    for (const Iterator& iterator : block.iterators) iterators_.insert(iterator.variable.symbol());
    Contents contents;
    collect(block.body, contents);
    const auto differs = [&](const Store* store) {
      return !identical(store->target.operands(), contents.stores.front()->target.operands());
    };
    if (contents.is_opaque || contents.stores.empty() || std::ranges::any_of(contents.stores, differs)) {
      kind = PatternKind::opaque;
      return;
    }
    PatternKind own = PatternKind::elementwise;
    bool has_elementwise = false;
    for (const Expr& load : contents.loads) {
      const PatternKind each = class_of(load, contents.stores.front()->target.operands());
      has_elementwise |= each == PatternKind::elementwise;
      own = std::max(own, each);
    }
    if (own == PatternKind::broadcast && has_elementwise) own = PatternKind::elementwise;
    if (own == PatternKind::opaque) {
      own = class_of_reduction(block, contents);
    } else if (kind == PatternKind::reduction && writes_parameter(contents)) {
      own = PatternKind::output_fusable;
    }
    kind = std::max(kind, own);
  }

  bool writes_parameter(const Contents& contents) const {
    return std::ranges::any_of(contents.stores, [&](const Store* store) {
      return std::ranges::find(kernel_.scratch(), store->buffer()) == kernel_.scratch().end();
    });
  }

  // Sizes and scalar parameters are constants here.
  Symbols iterators_in(Span<Expr> indices) const {
    Symbols found;
    const auto note = [&](const Atom& symbol) {
      if (iterators_.contains(&symbol)) found.insert(&symbol);
    };
    for (const Expr& index : indices)
      for_each_part(index, [&](const Expr& part) { for_each_symbol(part.index(), note); });
    return found;
  }

  static bool includes(const Symbols& all, const Symbols& some) {
    return std::ranges::all_of(some, [&](const Atom* symbol) { return all.contains(symbol); });
  }

  PatternKind class_of(const Expr& load, Span<Expr> stored) const {
    if (identical(load.operands(), stored)) return PatternKind::elementwise;
    auto next = stored.begin();
    bool is_subsequence = true;
    for (std::size_t axis = 0; axis < load.operands().size() && is_subsequence; ++axis) {
      if (load.as<Load>()->buffer->shape[axis] == 1 && load[axis].index() == 0) continue;
      next = std::find_if(next, stored.end(), [&](const Expr& index) { return identical(index, load[axis]); });
      is_subsequence = next != stored.end();
      if (is_subsequence) ++next;
    }
    if (is_subsequence) return PatternKind::broadcast;
    const auto is_plain = [&](const Expr& index) { return iterators_.contains(index.index().symbol()); };
    return std::ranges::all_of(stored, is_plain) && includes(iterators_in(stored), iterators_in(load.operands()))
               ? PatternKind::injective
               : PatternKind::opaque;
  }

  PatternKind class_of_reduction(const Block& block, const Contents& contents) const {
    Symbols reducing;
    for (const Iterator& iterator : block.iterators) {
      if (iterator.kind == IteratorKind::reducing) reducing.insert(iterator.variable.symbol());
    }
    if (reducing.empty()) return PatternKind::opaque;
    if (contents.stores.size() == 1 && is_product_sum(*contents.stores.front())) return PatternKind::output_fusable;
    for (const Expr& load : contents.loads) {
      for (const Expr& index : load.operands()) {
        const auto is_reducing = [&](const Atom* symbol) { return reducing.contains(symbol); };
        if (index.index().symbol() == nullptr && std::ranges::any_of(iterators_in({index}), is_reducing)) {
          return PatternKind::output_fusable;
        }
      }
    }
    return PatternKind::reduction;
  }

  static Expr uncast(const Expr& expr) { return expr.as<Cast>() != nullptr ? uncast(expr[0]) : expr; }

  bool is_product_sum(const Store& store) const {
    const Expr sum = uncast(store.value);
    if (!sum.is(Primitive::add)) return false;
    const std::size_t total = identical(uncast(sum[0]), store.target) ? 0 : 1;
    const Expr term = uncast(sum[1 - total]);
    const auto is_reused = [&](const Expr& factor) {
      const Expr load = uncast(factor);
      return load.as<Load>() != nullptr &&
             !includes(iterators_in(load.operands()), iterators_in(store.target.operands()));
    };
    return identical(uncast(sum[total]), store.target) && term.is(Primitive::multiply) &&
           std::ranges::all_of(term.operands(), is_reused);
  }

  const Kernel& kernel_;
  Symbols iterators_;
};

}  // namespace detail

PLEAT_DECL PatternKind pattern_kind(const Kernel& kernel) { return detail::PatternFinder(kernel).kind; }

}  // namespace pleat::loops
