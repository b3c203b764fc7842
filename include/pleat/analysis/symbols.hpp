// Where symbols are defined and used. Those without a name only stand for unknown sizes, and are left out.
#pragma once

#include "pleat/analysis/effects.hpp"
#include "pleat/analysis/fragment.hpp"
#include "pleat/analysis/types.hpp"

namespace pleat {

/// The symbols that are defined at one point of a walk through nested regions.
class SymbolScope {
 public:
  /// True if `symbol` is defined.
  bool contains(const Atom& symbol) const { return symbols_.contains(&symbol); }
  /// Defines `symbol`, and says whether it is new.
  bool define(const Atom& symbol) {
    if (symbol.name.empty() || !symbols_.insert(&symbol).second) return false;
    order_.push_back(&symbol);
    return true;
  }
  /// The point to go back to at the end of a region.
  std::size_t mark() const { return order_.size(); }
  /// Forgets the symbols defined since `mark`.
  void release_to(std::size_t mark) {
    for (; order_.size() > mark; order_.pop_back()) symbols_.erase(order_.back());
  }

 private:
  HashSet<const Atom*> symbols_;
  Symbols order_;
};

/// True if a running program can compute `dim`: it is known, and all its symbols have names.
inline bool is_computable(Dim dim) {
  bool named = dim.is_known();
  for_each_symbol(dim, [&](const Atom& symbol) { named = named && !symbol.name.empty(); });
  return named;
}

/// Calls `action(const Atom&)` for each symbol that `node` defines unless it is defined already.
template <class Action>
void for_each_definable_symbol(const Node& node, Action&& action) {
  if (const auto* cast = node.as<MatchCast>()) for_each_lone_symbol(cast->target, action);
  if (node.as<Parameter>() != nullptr) for_each_lone_symbol(node.type, action);
  if (const Atom* symbol = symbol_named_by(node)) action(*symbol);
}

/// Calls `action(const Atom&)` for each symbol in the value of a shape literal or a scalar.
template <class Action>
void for_each_value_symbol(const Node& node, Action&& action) {
  if (const auto* shape = node.as<ShapeLiteral>()) {
    for (const Dim dim : shape->dims) for_each_symbol(dim, action);
  }
  const auto* scalar = node.as<Scalar>();
  if (const auto* dim = scalar != nullptr ? std::get_if<Dim>(&scalar->value) : nullptr) for_each_symbol(*dim, action);
}

/// Calls `action(const Atom&)` for each symbol that `node` needs in order to run: those in its value, its cast target,
/// its type arguments or its declared parameter type, but not those in an inferred type.
template <class Action>
void for_each_stated_symbol(const Node& node, Action&& action) {
  for_each_value_symbol(node, action);
  if (const auto* cast = node.as<MatchCast>()) for_each_symbol(cast->target, action);
  if (const auto* call = node.as<Call>()) for_each_symbol(call->type_arguments, action);
  if (const auto* apply = node.as<Apply>()) for_each_symbol(apply->type_arguments, action);
  if (node.as<Parameter>() != nullptr) for_each_symbol(node.type, action);
}

/// A symbol at one node.
struct SymbolMention {
  const Atom* symbol;
  NodeId node;
};

/// What `scan_symbols` finds, in program order.
struct SymbolScan {
  /// Each definition.
  std::vector<SymbolMention> definitions;
  /// Each use without an earlier definition in scope.
  std::vector<SymbolMention> undefined;
};

namespace detail {

inline void scan_in_scope(const Fragment& code, bool in_inferred_types, SymbolScope& scope, SymbolScan& scan) {
  const Module& module = code.module();
  const std::size_t outer = scope.mark();
  const auto define_at = [&](NodeId id) {
    for_each_definable_symbol(module[id], [&](const Atom& symbol) {
      if (scope.define(symbol)) scan.definitions.push_back({&symbol, id});
    });
  };
  // All parameters define before any of them uses.
  for (NodeId id = code.first(); id && module[id].as<Parameter>() != nullptr; id = code.next(id)) define_at(id);
  Type checked;
  for (NodeId id = code.first(); id; id = code.next(id)) {
    const Node& node = module[id];
    for (const RegionId inner : regions_in(node.kind)) scan_in_scope({module, inner}, in_inferred_types, scope, scan);
    define_at(id);
    const auto use = [&](const Atom& symbol) {
      if (!symbol.name.empty() && !scope.contains(symbol)) scan.undefined.push_back({&symbol, id});
    };
    for_each_stated_symbol(node, use);
    if (const auto* function = node.as<Lambda>() != nullptr ? node.type.as<FunctionType>() : nullptr) {
      // The return type of a function literal may also use what its parameters define.
      const std::size_t mark = scope.mark();
      for (const NodeId parameter : module.parameters(node.as<Lambda>()->body)) {
        for_each_definable_symbol(module[parameter], [&](const Atom& symbol) { scope.define(symbol); });
      }
      for_each_symbol(function->result, use);
      scope.release_to(mark);
    }
    if (in_inferred_types && node.type != std::exchange(checked, node.type)) for_each_symbol(node.type, use);
  }
  scope.release_to(outer);
}

inline Symbols distinct_symbols(Span<SymbolMention> mentions) {
  UniqueList<const Atom*> found;
  for (const SymbolMention& mention : mentions) found.add(mention.symbol);
  return found.items;
}

}  // namespace detail

/// The definitions of symbols in `code`, and the uses that lack one.
inline SymbolScan scan_symbols(const Fragment& code, bool in_inferred_types = true) {
  SymbolScope scope;
  SymbolScan scan;
  detail::scan_in_scope(code, in_inferred_types, scope, scan);
  return scan;
}

/// The symbols that `code` defines.
inline Symbols defined_symbols(const Fragment& code) {
  return detail::distinct_symbols(scan_symbols(code, false).definitions);
}

/// The symbols that `code` uses, in values or types, with no earlier definition.
inline Symbols free_symbols(const Fragment& code) { return detail::distinct_symbols(scan_symbols(code).undefined); }

}  // namespace pleat
