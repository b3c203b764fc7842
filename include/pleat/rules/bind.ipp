// Checking bindings, and putting their values into a function.
#pragma once

#include "pleat/ir/type_text.hpp"
#include "pleat/rewrite/copier.hpp"
#include "pleat/rules/arguments.hpp"
#include "pleat/rules/canonicalize.hpp"

namespace pleat {

PLEAT_DECL void substitute(Rewriter& rewriter, FunctionId function, Span<std::pair<NodeId, NodeId>> variables,
                           const SymbolValues& symbols) {
  const Module& module = rewriter.module();
  const RegionId body = module[function].body;
  const Type result = module[function].type.as<FunctionType>()->result;
  const NodeIds parameters = module.parameters(body);
  const HashMap<NodeId, NodeId> values(variables.begin(), variables.end());
  // Where one variable's new value is itself replaced, only a walk over the readers keeps the two apart.
  const bool is_chained =
      std::ranges::any_of(variables, [&](const auto& entry) { return values.contains(entry.second); });
  for_each_node(module, body, [&](NodeId id) {
    if (!symbols.empty() && !values.contains(id)) substitute_in(rewriter, id, symbols);
    for (std::size_t i = 0; is_chained && i < module.operand_count(id); ++i) {
      if (values.contains(module.operand(id, i))) rewriter.set_operand(id, i, values.at(module.operand(id, i)));
    }
  });
  Function& edited = rewriter.edit_function(function);
  for (const auto& [symbol, value] : symbols.dims) {
    if (!symbol->name.empty() && value.literal()) edited.bound_sizes.emplace_back(symbol->name, value.offset());
  }
  const auto run_time = to_signed(std::min(edited.num_input.value_or(0), parameters.size()));
  for (const auto& [from, to] : variables) {
    if (!is_chained) rewriter.replace(from, to);
    if (is_chained && module.use_count(from) == 0) rewriter.erase(from);
  }
  const auto is_gone = [&](NodeId id) { return !module.is_alive(id); };
  if (edited.num_input)
    *edited.num_input -= to_index(std::count_if(parameters.begin(), parameters.begin() + run_time, is_gone));
  // What the old type says of the result still holds, as far as the remaining parameters can say it.
  const std::vector<Type> remaining = types_of(module, module.parameters(body));
  SymbolValues scope;
  for (const Type type : remaining) match_symbols(type, type, scope);
  const Type bound = substitute(rewriter.types(), result, symbols, Others::stay);
  rewriter.retype_function(
      function, rewriter.types().get(
                    FunctionType{remaining, substitute(rewriter.types(), bound, scope, Others::unknown), edited.pure}));
}

namespace detail {

// Other code may call a function with other arguments, so it gets an untouched copy while `change` specializes the
// original. Calls that provably fit the new signature go back to it.
template <class Change>
void specialize(Rewriter& rewriter, Span<FunctionId> functions, Change change) {
  const Module& module = rewriter.module();
  const std::int64_t bytes = rewriter.report().bytes_after;
  std::vector<std::pair<FunctionId, FunctionId>> generics;
  for (const FunctionId id : functions) {
    if (module.mentions(id).empty()) continue;
    std::string name = module[id].name + "_generic";
    while (module.find(qualified_name(module[id].domain, name, module[id].overload))) name += '_';
    generics.emplace_back(id, copy_function(rewriter, id, name));
    rewriter.edit_function(generics.back().second).is_public = false;
  }
  for (const auto& [original, generic] : generics) {
    for (const NodeId mention : module.mentions(original)) rewriter.restate(mention, Global{generic});
  }
  rewriter.drain();
  const auto arity = [&](FunctionId id) { return module.parameters(module[id].body).size(); };
  change();
  rewriter.drain();
  FunctionIds unused;
  for (const auto& pair : generics) {
    const auto fits = [&](NodeId mention) {
      return arity(pair.first) == arity(pair.second) && std::ranges::all_of(module.users(mention), [&](NodeId user) {
               const NodeIds operands = module.operands(user);
               if (!module[user].as<Apply>() || std::ranges::count(operands, mention) > 1 || operands[0] != mention)
                 return false;
               const Type wanted =
                   rewriter.types().tuple(*module[pair.first].type.template as<FunctionType>()->parameters);
               const Type given = rewriter.types().tuple(types_of(module, Span<NodeId>(operands).subspan(1)));
               SymbolValues values;
               match_symbols(wanted, given, values);
               // A symbol that only a match-cast defines is not in the signature, so an equal one proves nothing.
               return is_base_of(rewriter.types(), substitute(rewriter.types(), wanted, values, Others::stay), given) &&
                      defined_symbols({module, pair.second}).size() ==
                          definable_symbols_in(module[pair.second].type).size();
             });
    };
    bool is_needed = false;
    for (const NodeId mention : module.mentions(pair.second)) {
      if (module[module.region_of(mention)].function == pair.second) continue;
      fits(mention) ? rewriter.restate(mention, Global{pair.first}) : void(is_needed = true);
    }
    if (!is_needed) unused.push_back(pair.second);
  }
  rewriter.erase_functions(unused);
  rewriter.drain();
  rewriter.report().bytes_requested += std::max<std::int64_t>(0, rewriter.report().bytes_after - bytes);
}

// The one of `candidates` that `name_of` calls `name`.
template <class List, class NameOf>
auto only_one_named(std::string_view kind, std::string_view name, const List& candidates, NameOf name_of) {
  const auto matches = std::ranges::count(candidates, name, name_of);
  if (matches > 1) fail("more than one ", kind, " is called ", in_quotes(name));
  if (matches == 1) return *std::ranges::find(candidates, name, name_of);
  std::vector<std::string> names;
  names.reserve(candidates.size());
  for (const auto& candidate : candidates) names.emplace_back(name_of(candidate));
  fail_unknown(kind, name, names);
}

PLEAT_DECL FunctionId function_to_bind(const Rewriter& rewriter, std::string_view name) {
  const FunctionId id = name.empty() && rewriter.is_restricted()
                            ? rewriter.functions().front()
                            : function_named(rewriter.module(), name.empty() ? "main" : name);
  if (!rewriter.module()[id].body) fail(in_quotes(rewriter.module()[id].name), " is not a graph function");
  return id;
}

using ValueMaker = std::function<NodeId(Builder&)>;

inline void bind_values(Rewriter& rewriter, FunctionId function, Span<std::pair<NodeId, ValueMaker>> makers) {
  const Module& module = rewriter.module();
  const NodeIds parameters = module.parameters(module[function].body);
  if (makers.empty()) return;
  rewriter.focus(module.next(parameters.back()));
  rewriter.set_dataflow(false);
  rewriter.set_origin({});
  // A refusal drops the values that have been made.
  const auto settle = [](Rewriter* used) { used->settle(); };
  const std::unique_ptr<Rewriter, decltype(settle)> settled_at_the_end(&rewriter, settle);
  std::vector<std::pair<NodeId, NodeId>> values;
  SymbolValues inferred;
  SymbolValues symbols;
  for (const auto& [parameter, make] : makers) {
    const std::string name = in_quotes(module[parameter].name);
    if (module[parameter].pinned) fail("the parameter ", name, " is in use outside the program");
    values.emplace_back(parameter, make(rewriter));
    const Type actual = module[values.back().second].type;
    if (coverage(rewriter.types(), module[parameter].type, actual) == Coverage::disjoint) {
      fail("the value for ", name, " is ", actual, ", which does not fit ", module[parameter].type);
    }
    infer_symbols(module[parameter].type, actual, inferred);
    take_symbols(module[parameter].type, actual, symbols);
  }
  HashSet<NodeId> bound;
  for (const auto& [parameter, value] : values) {
    bound.insert(parameter);
    if (contradicts(substitute(rewriter.types(), module[parameter].type, symbols, Others::stay), module[value].type)) {
      fail("the shape of the value for ", in_quotes(module[parameter].name), " does not fit the other values");
    }
  }
  // What the remaining parameters define needs no cast.
  for (const NodeId parameter : parameters) {
    if (!bound.contains(parameter)) match_symbols(module[parameter].type, module[parameter].type, symbols);
  }
  for (auto& [parameter, value] : values) {
    value = define_missing_symbols(rewriter, module[parameter].type, value, symbols, std::mem_fn(&Atom::alone));
  }
  substitute(rewriter, function, values, symbols);
}

PLEAT_DECL void bind_parameters(Rewriter& rewriter, FunctionId function, Span<ParameterBinding> bindings) {
  const Module& module = rewriter.module();
  const NodeIds parameters = module.parameters(module[function].body);
  std::vector<std::pair<NodeId, ValueMaker>> makers;
  HashSet<NodeId> seen;
  HashMap<std::string_view, NodeIds> by_name;
  for (const NodeId id : parameters) by_name[module[id].name].push_back(id);
  for (const ParameterBinding& binding : bindings) {
    const NodeId id = visit(
        binding.parameter, [](NodeId given) { return given; },
        [&](const std::string& name) {
          const NodeIds& candidates = by_name.contains(name) ? by_name.at(name) : parameters;
          return only_one_named("parameter", name, candidates, [&](NodeId each) { return module[each].name; });
        });
    if (!id || id.index >= module.node_limit() || module[id].as<Parameter>() == nullptr ||
        module.region_of(id) != module[function].body) {
      fail("a key is not a parameter of ", in_quotes(module[function].name));
    }
    if (!seen.insert(id).second) fail("the parameter ", in_quotes(module[id].name), " is given twice");
    makers.emplace_back(id, visit(
                                binding.value, [](const ValueMaker& maker) { return maker; },
                                [](const Tensor& tensor) -> ValueMaker {
                                  return [tensor](Builder& builder) { return builder.constant(tensor); };
                                }));
  }
  specialize(rewriter, {function}, [&] { bind_values(rewriter, function, makers); });
}

PLEAT_DECL void bind_defaults(Rewriter& rewriter, FunctionId function) {
  const Module& module = rewriter.module();
  std::vector<std::pair<NodeId, ValueMaker>> makers;
  for (const NodeId id : module.parameters(module[function].body)) {
    const Parameter& parameter = *module[id].as<Parameter>();
    if (!parameter.default_value || module[id].pinned) continue;
    makers.emplace_back(id, [&parameter](Builder& builder) {
      return builder.add(Constant{parameter.default_value, parameter.record});
    });
  }
  if (!makers.empty()) specialize(rewriter, {function}, [&] { bind_values(rewriter, function, makers); });
}

// The values for the symbols that `function` defines. `used` gains the position of each binding that applies.
inline SymbolValues symbol_values_for(const Module& module, FunctionId function, Span<SymbolBinding> bindings,
                                      HashSet<std::size_t>& used) {
  const Symbols defined = defined_symbols({module, function});
  SymbolValues values;
  for (std::size_t i = 0; i < bindings.size(); ++i) {
    const auto* name = std::get_if<std::string>(&bindings[i].symbol);
    Symbols found = defined;
    std::erase_if(found, [&](const Atom* symbol) {
      return name != nullptr ? symbol->name != *name : symbol != std::get<Dim>(bindings[i].symbol).symbol();
    });
    if (found.empty()) continue;
    const Atom& symbol = *only_one_named("symbol", found.front()->name, found, std::mem_fn(&Atom::name));
    const Dim value = bindings[i].value;
    if (!is_computable(value) || value.bounds().high < symbol.bounds.low || value.bounds().low > symbol.bounds.high) {
      fail("the value for ", in_quotes(symbol.name), " is unknown, or is one that the symbol cannot have");
    }
    if (!values.dims.emplace(&symbol, value).second) fail("the symbol ", in_quotes(symbol.name), " is given twice");
    used.insert(i);
  }
  return values;
}

PLEAT_DECL void bind_symbols(Rewriter& rewriter, const FunctionIds& candidates, Span<SymbolBinding> bindings) {
  const Module& module = rewriter.module();
  FunctionIds functions;
  std::vector<SymbolValues> values;
  HashSet<std::size_t> used;
  for (const FunctionId id : candidates) {
    SymbolValues own = symbol_values_for(module, id, bindings, used);
    if (own.empty()) continue;
    functions.push_back(id);
    values.push_back(std::move(own));
  }
  for (std::size_t i = 0; i < bindings.size(); ++i) {
    if (used.contains(i)) continue;
    UniqueList<std::string> names;
    for (const FunctionId id : candidates) {
      for (const Atom* symbol : defined_symbols({module, id})) names.add(symbol->name);
    }
    const auto* name = std::get_if<std::string>(&bindings[i].symbol);
    const Atom* symbol = name != nullptr ? nullptr : std::get<Dim>(bindings[i].symbol).symbol();
    fail_unknown("symbol", name != nullptr ? *name : symbol != nullptr ? symbol->name : "", names.items);
  }
  const auto apply = [&](Rewriter& to) {
    for (std::size_t i = 0; i < functions.size(); ++i) substitute(to, functions[i], {}, values[i]);
  };
  // A value that brings new symbols is tried on a copy, so that a refusal leaves the module as it was.
  if (!std::ranges::all_of(bindings,
                           [](const SymbolBinding& binding) { return binding.value.literal().has_value(); })) {
    Module trial = module;
    Rewriter trying(trial);
    apply(trying);
    HashSet<const Atom*> defined;
    for (const FunctionId id : trial.functions()) {
      const SymbolScan scan = scan_symbols({trial, id}, false);
      if (!scan.undefined.empty())
        fail("nothing would define the symbol ", in_quotes(scan.undefined.front().symbol->name));
      for (const Atom* symbol : distinct_symbols(scan.definitions)) {
        if (!defined.insert(symbol).second) fail("two functions would define the symbol ", in_quotes(symbol->name));
      }
    }
  }
  specialize(rewriter, functions, [&] { apply(rewriter); });
}

}  // namespace detail
}  // namespace pleat
