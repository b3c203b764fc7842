// Seeing through aliases, tuples and match-casts.
#pragma once

#include "pleat/ir/kernel_function.hpp"
#include "pleat/rewrite/copier.hpp"

namespace pleat {

PLEAT_DECL void substitute_in(Rewriter& rewriter, NodeId id, const SymbolValues& values) {
  const auto change_dim = [&](Dim dim) { return substitute(dim, values, Others::stay); };
  const auto change_type = [&](Type type) {
    return substitute(rewriter.types(), type, values, Others::stay, Functions::enter);
  };
  const Node& node = rewriter.module()[id];
  if (auto kind = map_stated(node.kind, change_dim, change_type)) rewriter.restate(id, std::move(*kind));
  if (node.as<Global>() == nullptr) rewriter.retype(id, change_type(node.type));
}

namespace detail {

// The node that an alias, a projection of a tuple, or a tuple of all of another's projections stands for; or none.
inline NodeId plain_value(const Module& module, NodeId id) {
  const NodeId first = module.operand(id, 0);
  if (module[id].as<Alias>() != nullptr) return first;
  if (const auto* projection = module[id].as<Projection>()) {
    return module[first].as<Tuple>() != nullptr ? module.operand(first, projection->index) : NodeId();
  }
  if (module[id].as<Tuple>() == nullptr || !first || module[first].as<Projection>() == nullptr) return {};
  const NodeId whole = module.operand(first, 0);
  if (fields_of(module[whole].type).size() != module.operand_count(id)) return {};
  for (std::size_t i = 0; i < module.operand_count(id); ++i) {
    const auto* projection = module[module.operand(id, i)].as<Projection>();
    if (!projection || projection->index != i || module.operand(module.operand(id, i), 0) != whole) return {};
  }
  // A kernel's inputs must stay written as a tuple.
  return std::ranges::any_of(module.users(id), [&](NodeId user) { return is_kernel_call(module, user); }) ? NodeId()
                                                                                                          : whole;
}

inline bool see_through(Rewriter& rewriter, NodeId id) {
  const NodeId value = plain_value(rewriter.module(), id);
  if (value) rewriter.replace(id, value);
  return static_cast<bool>(value);
}

// Walks a function once, in order, and replaces each symbol that a match-cast defines from a known dim.
class CastResolver {
 public:
  CastResolver(Rewriter& rewriter, CastMode mode) : rewriter_(rewriter), module_(rewriter.module()), mode_(mode) {}

  void run(RegionId body) {
    bool has_casts = false;
    for_each_node(module_, body, [&](NodeId id) {
      has_casts |= module_[id].as<MatchCast>() != nullptr;
      if (mode_ == CastMode::folding || module_[id].as<Scalar>() == nullptr) return;
      for_each_value_symbol(module_[id], [&](const Atom& symbol) { scalars_.insert(&symbol); });
    });
    if (has_casts) walk(body);
  }

 private:
  void walk(RegionId region) {
    const std::size_t outer = scope_.mark();
    Symbols fixed;
    for (const NodeId id : module_.nodes(region)) {
      const Node& node = module_[id];
      if (node.as<MatchCast>() != nullptr) {
        resolve(id, fixed);
        continue;
      }
      if (!values_.empty()) substitute_in(rewriter_, id, node.as<Scalar>() != nullptr ? removed_ : values_);
      for (const RegionId inner : regions_in(node.kind)) walk(inner);
      if (!module_[id].pinned && see_through(rewriter_, id)) continue;
      rewriter_.refresh(id);
      for_each_definable_symbol(node, [&](const Atom& symbol) { scope_.define(symbol); });
    }
    scope_.release_to(outer);
    for (const Atom* symbol : fixed) {
      for (SymbolValues* values : {&values_, &removed_}) {
        values->dims.erase(symbol);
        values->shapes.erase(symbol);
      }
    }
  }

  bool is_in_scope(Dim dim) const {
    bool defined = dim.is_known();
    for_each_symbol(dim, [&](const Atom& symbol) { defined = defined && scope_.contains(symbol); });
    return defined;
  }

  // Gives values to the symbols that the cast defines, and says whether one of them must stay defined all the same.
  bool fix_symbols(Type target, Type actual, Symbols& fixed) {
    SymbolValues found;
    match_symbols(target, substitute(rewriter_.types(), actual, values_, Others::stay), found);
    bool is_needed = false;
    for_each_lone_symbol(target, [&](const Atom& symbol) {
      if (symbol.name.empty() || scope_.contains(symbol) || values_.contains(&symbol)) return;
      const bool is_dim = found.dims.contains(&symbol) && is_in_scope(found.dims.at(&symbol));
      const bool is_shape = found.shapes.contains(&symbol) &&
                            std::ranges::all_of(found.shapes.at(&symbol), [&](Dim dim) { return is_in_scope(dim); });
      is_needed |= scalars_.contains(&symbol) || !(is_dim || is_shape);
      if (is_dim || is_shape) fixed.push_back(&symbol);
      for (SymbolValues* values : {&values_, &removed_}) {
        if (is_dim) values->dims[&symbol] = found.dims.at(&symbol);
        if (is_shape) values->shapes[&symbol] = found.shapes.at(&symbol);
        if (scalars_.contains(&symbol)) break;
      }
    });
    return is_needed;
  }

  void resolve(NodeId id, Symbols& fixed) {
    TypeTable& types = rewriter_.types();
    const NodeId operand = module_.operand(id, 0);
    const Type stated = module_[id].as<MatchCast>()->target;
    const bool is_needed = fix_symbols(stated, module_[operand].type, fixed) || module_[id].pinned;
    const Type target = substitute(types, stated, values_, Others::stay);
    const Type actual = substitute(types, module_[operand].type, values_, Others::stay);
    const Coverage fit = coverage(types, target, actual);
    if (fit == Coverage::disjoint && mode_ == CastMode::strict && !module_[module_.region_of(id)].owner) {
      fail("the match_cast ", in_quotes(module_[id].name), " contradicts what is known of its operand");
    }
    if (fit == Coverage::covers && !is_needed) return rewriter_.replace(id, operand);
    // The cast runs first, so what follows may rely on either type.
    if (fit == Coverage::covers || (module_[operand].as<Constant>() != nullptr && fit != Coverage::disjoint)) {
      rewriter_.forward(id, operand);
    }
    substitute_in(rewriter_, id, removed_);
    for_each_definable_symbol(module_[id], [&](const Atom& symbol) { scope_.define(symbol); });
  }

  Rewriter& rewriter_;
  const Module& module_;
  CastMode mode_;
  SymbolScope scope_;
  HashSet<const Atom*> scalars_;
  // What each fixed symbol is, and the same for those whose definition goes.
  SymbolValues values_;
  SymbolValues removed_;
};

inline void resolve_casts(Rewriter& rewriter, CastMode mode) {
  for (const FunctionId id : rewriter.functions()) {
    if (rewriter.module()[id].body) CastResolver(rewriter, mode).run(rewriter.module()[id].body);
  }
}

PLEAT_DECL void install_canonicalize(RuleTable& table, CastMode mode) {
  const auto casts_changed = std::make_shared<bool>(false);
  table.add("canonicalize", [casts_changed](Rewriter& rewriter, NodeId id) {
    *casts_changed |= rewriter.module()[id].as<MatchCast>() != nullptr;
    return see_through(rewriter, id);
  });
  table.add_when_idle([casts_changed, mode](Rewriter& rewriter) {
    const std::int64_t edits = rewriter.edits();
    if (std::exchange(*casts_changed, false)) resolve_casts(rewriter, mode);
    if (rewriter.edits() != edits) ++rewriter.report().fired["canonicalize"];
  });
}

}  // namespace detail
}  // namespace pleat
