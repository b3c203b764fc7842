// The walks that find what some code binds and reads.
#pragma once

namespace pleat {
namespace detail {

// Calls `action(Variable)` for what a node reads, left to right, looking through inline leaves.
template <class Action>
void for_each_read(const Module& module, NodeId id, Action&& action) {
  for (NodeIds pending = {id}; !pending.empty();) {
    const NodeId next = pending.back();
    pending.pop_back();
    if (!next) continue;
    if (std::exchange(id, {}) != next && !is_inline_leaf(module, next)) {
      action(Variable(next));
      continue;
    }
    for_each_value_symbol(module[next], [&](const Atom& symbol) { action(Variable(&symbol)); });
    for (std::size_t i = module.operand_count(next); i > 0; --i) pending.push_back(module.operand(next, i - 1));
  }
}

inline bool is_variable(const Module& module, NodeId id) {
  return module[id].as<Return>() == nullptr && !is_inline_leaf(module, id);
}

inline bool is_plain_binding(const Module& module, NodeId id) {
  return is_variable(module, id) && !module[id].as<Parameter>() && !module[id].as<MatchCast>();
}

}  // namespace detail

PLEAT_DECL Variables variables_of(const Fragment& code) {
  const Module& module = code.module();
  UniqueList<Variable> all;
  UniqueList<Variable> bound;
  const auto bind = [&](Variable variable) {
    all.add(variable);
    bound.add(variable);
  };
  for_each_node(code, [&](NodeId id) {
    if (is_inline_leaf(module, id) && module.use_count(id) > 0 && code.next(code.first())) return;
    if (detail::is_variable(module, id)) bind(id);
    for_each_definable_symbol(module[id], [&](const Atom& symbol) {
      if (!symbol.name.empty()) bind(&symbol);
    });
    detail::for_each_read(module, id, [&](Variable read) { all.add(read); });
  });
  Variables found{bound.items, {}, all.items};
  std::ranges::copy_if(all.items, std::back_inserter(found.free), [&](Variable v) { return !bound.contains(v); });
  return found;
}

PLEAT_DECL std::vector<Variable> used_variables(const Fragment& code) {
  UniqueList<Variable> used;
  for_each_node(code, [&](NodeId id) { detail::for_each_read(code.module(), id, [&](Variable v) { used.add(v); }); });
  return used.items;
}

PLEAT_DECL std::vector<NodeId> plain_bindings(const Fragment& code) {
  std::vector<NodeId> found;
  for_each_node(code, [&](NodeId id) {
    if (detail::is_plain_binding(code.module(), id)) found.push_back(id);
  });
  return found;
}

PLEAT_DECL NodeId bound_value(const Module& module, NodeId id) {
  return module[id].as<MatchCast>() || module[id].as<Alias>() ? module.operand(id, 0) : id;
}

PLEAT_DECL HashMap<std::string_view, std::vector<NodeId>> bindings_by_name(const Fragment& code) {
  HashMap<std::string_view, std::vector<NodeId>> found;
  for (NodeId id = code.first(); id; id = code.next(id)) {
    const Node& node = code.module()[id];
    if (detail::is_variable(code.module(), id) && node.as<Parameter>() == nullptr) found[node.name].push_back(id);
  }
  return found;
}

PLEAT_DECL UseDef uses_of(const Fragment& code) {
  const Module& module = code.module();
  UseDef found;
  UniqueList<Variable> outputs;
  HashSet<std::pair<Variable, NodeId>> noted;
  for_each_node(code, [&](NodeId id) {
    const Node& node = module[id];
    if (is_inline_leaf(module, id)) return;
    if (node.as<Return>() == nullptr) found.users.try_emplace(id);
    const NodeId owner = module[module.region_of(id)].owner;
    const bool in_branch = owner && module[owner].as<Lambda>() == nullptr && !node.as<Parameter>();
    const NodeId user = detail::is_plain_binding(module, id) ? id : in_branch ? owner : NodeId();
    const auto use = [&](Variable variable) {
      std::vector<NodeId>& users = found.users[variable];
      if (user && noted.emplace(variable, user).second) users.push_back(user);
    };
    detail::for_each_read(module, id, [&](Variable variable) {
      const auto* value = std::get_if<NodeId>(&variable);
      if (value != nullptr && !is_visible(module, *value, id)) {
        fail(in_quotes(module[*value].name), " is used before it is defined");
      }
      use(variable);
      if (!user) outputs.add(variable);
    });
    for_each_symbol(node.type, [&](const Atom& symbol) {
      if (!symbol.name.empty()) use(&symbol);
    });
  });
  found.outputs = std::move(outputs.items);
  return found;
}

PLEAT_DECL NodeId find_impure_call(const Fragment& code, NodeId own) {
  const Module& module = code.module();
  const auto* own_global = own ? module[own].as<Global>() : nullptr;
  if (own && !own_global && is_inline_leaf(module, own)) fail("a function's own name must be a variable or a global");
  const auto is_own = [&](NodeId callee) {
    const auto* global = module[callee].as<Global>();
    return callee == own || (global && own_global && global->function == own_global->function);
  };
  for (NodeId id = code.first(); id; id = code.next(id)) {
    if (module[id].as<Lambda>() != nullptr) continue;
    const bool is_ignored = module[id].as<Apply>() != nullptr && is_own(module.operand(id, 0));
    if (own_effect_of(module, id) == Effect::impure && !is_ignored) return id;
    for (const RegionId inner : regions_in(module[id].kind)) {
      if (const NodeId found = find_impure_call({module, inner}, own)) return found;
    }
  }
  return {};
}

PLEAT_DECL std::vector<NodeId> computable_at_compile_time(const Module& module, FunctionId function) {
  const Fragment body(module, function);
  std::vector<NodeId> found;
  SideTable<NodeId, bool> known;
  SymbolScope defined;
  SymbolScope known_symbols;
  const auto is_known = [&](NodeId id) { return !id || known.get(id); };
  const auto needs_only_known = [&](NodeId id) {
    const bool is_plain = regions_in(module[id].kind).empty();
    if (module[id].as<Return>() != nullptr || effect_of(module, id) != Effect::pure ||
        !(is_plain ? std::ranges::all_of(module.operands(id), is_known)
                   : std::ranges::all_of(captures_of({module, id}), is_known))) {
      return false;
    }
    bool complete = true;
    for_each_node(Fragment(module, id), [&](NodeId inner) {
      for_each_stated_symbol(module[inner], [&](const Atom& symbol) {
        complete = complete && (known_symbols.contains(symbol) || !defined.contains(symbol));
      });
    });
    return complete;
  };
  std::size_t position = 0;
  for (NodeId id = body.first(); id; id = body.next(id)) {
    const bool is_parameter = module[id].as<Parameter>() != nullptr;
    known[id] = is_parameter ? position++ >= module[function].num_input.value_or(SIZE_MAX) : needs_only_known(id);
    for_each_definable_symbol(module[id], [&](const Atom& symbol) { defined.define(symbol); });
    if (!known.get(id)) continue;
    for_each_lone_symbol(module[id].type, [&](const Atom& symbol) { known_symbols.define(symbol); });
    if (!is_inline_leaf(module, id)) found.push_back(id);
  }
  return found;
}

}  // namespace pleat
