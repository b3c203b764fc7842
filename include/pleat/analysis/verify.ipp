// The checks behind `find_defect`.
#pragma once

#include "pleat/analysis/census.hpp"
#include "pleat/analysis/symbols.hpp"
#include "pleat/ir/typing.hpp"

namespace pleat {
namespace detail {

// Each check returns what is wrong, or nothing.
class Verifier {
 public:
  Verifier(const Module& module, VerifyOptions options, bool checks_globals)
      : module_(module), options_(options), checks_globals_(checks_globals) {}

  std::optional<Defect> find(FunctionId id) {
    culprit_ = {};
    std::string cause = check(module_[id]);
    if (cause.empty()) cause = check_symbols(id);
    return cause.empty() ? std::nullopt : std::optional(Defect{id, culprit_, std::move(cause)});
  }

 private:
  static constexpr const char* random_but_pure = "the function draws random numbers, so it must be impure";

  std::string check(const Function& function) {
    if (function.body && function.kernel) return "it has both a body and a kernel";
    if (std::string problem = function.body ? check(function.body) : ""; !problem.empty()) return problem;
    return check_callable(function, function.type);
  }

  std::string check(RegionId region) {
    const Region& parts = module_[region];
    if (!parts.last || module_[parts.last].as<Return>() == nullptr) return "a region does not end with a return";
    if (!parts.labels.empty() && parts.labels.size() != module_.operand_count(parts.last)) {
      return "a region's labels do not match its results";
    }
    for (NodeId id = parts.first; id; id = module_.next(id)) {
      for (const RegionId inner : regions_in(module_[id].kind)) {
        if (module_[inner].owner != id) return "a region has two owners";
        if (std::string problem = check(inner); !problem.empty()) return problem;
      }
      culprit_ = id;
      std::string problem = check_place(id);
      if (problem.empty()) problem = check_operands(id);
      if (problem.empty()) problem = check_fields(id);
      if (problem.empty()) problem = check_type(id);
      if (!problem.empty()) return problem;
      culprit_ = {};
    }
    return {};
  }

  template <class Callable>
  std::string check_callable(const Callable& callable, Type type) const {
    if (callable.force_pure && !callable.pure) return "force_pure is set but pure is not";
    const auto* signature = type.as<FunctionType>();
    if (signature == nullptr) return "it does not have a function type";
    if (!options_.check_types || !callable.body) return {};
    if (signature->pure && !callable.pure) return "it is impure but its type is pure";
    if (callable.pure && !callable.force_pure && effect_of(module_, callable.body) == Effect::impure) {
      return "it is pure but has an impure call";
    }
    const bool fits = !contradicts(signature->result, module_[module_[callable.body].last].type);
    return fits ? "" : "its return type contradicts its result";
  }

  std::string check_place(NodeId id) const {
    const Node& node = module_[id];
    const NodeId previous = module_.previous(id);
    if (node.as<Parameter>() && previous && !module_[previous].as<Parameter>()) return "a parameter follows a binding";
    if (node.as<Return>() && module_.next(id)) return "a return is not last";
    if (!node.dataflow) return {};
    if (node.as<If>() || node.as<Parameter>()) return "an if or a parameter stands in a dataflow block";
    const bool is_impure = options_.check_types && effect_of(module_, id) == Effect::impure;
    return is_impure ? "an impure call stands in a dataflow block" : "";
  }

  std::string check_operands(NodeId id) const {
    const Node& node = module_[id];
    const std::size_t count = module_.operand_count(id);
    const bool unary = node.as<Projection>() || node.as<Alias>() || node.as<MatchCast>() || node.as<If>();
    const bool any_number = node.as<Call>() || node.as<Apply>() || node.as<Tuple>() || node.as<Return>();
    if (any_number ? node.as<Apply>() && count == 0 : count != (unary ? 1 : 0)) return "wrong number of operands";
    for (std::size_t i = 0; i < count; ++i) {
      const NodeId value = module_.operand(id, i);
      if (!value && (node.as<Call>() || (node.as<Apply>() && i > 0))) continue;
      if (!value) return str("operand ", i, " is omitted");
      if (!module_.is_alive(value)) return str("operand ", i, " was erased");
      if (module_[value].as<Return>() || !is_visible(module_, value, id)) return str("operand ", i, " is not in scope");
    }
    return {};
  }

  // Calls of a pure function may be merged.
  template <class Callable>
  bool hides_randomness(const Callable& callable) const {
    return options_.check_types && callable.body && callable.pure && !callable.force_pure &&
           effect_of(module_, callable.body) == Effect::random;
  }

  std::string check_fields(NodeId id) {
    const Node& node = module_[id];
    if (const auto* lambda = node.as<Lambda>())
      return hides_randomness(*lambda) ? random_but_pure : check_callable(*lambda, node.type);
    if (const auto* global = node.as<Global>()) {
      if (checks_globals_ && !module_.contains(global->function)) return "the function is not in the module";
      if (checks_globals_ && mentioned_.insert(global->function).second &&
          hides_randomness(module_[global->function])) {
        return random_but_pure;
      }
      return node.type.as<FunctionType>() != nullptr ? "" : "a global does not have a function type";
    }
    const auto* scalar = node.as<Scalar>();
    const auto* value = scalar != nullptr ? std::get_if<Dim>(&scalar->value) : nullptr;
    const auto* shape = node.as<ShapeLiteral>();
    if (scalar != nullptr &&
        !(value != nullptr ? is_integer(scalar->dtype) || is_boolean(scalar->dtype) : is_floating(scalar->dtype))) {
      return "a scalar does not hold a number of its type";
    }
    if ((value && !is_computable(*value)) || (shape && !std::ranges::all_of(shape->dims, is_computable))) {
      return "a shape or a scalar holds an unknown size";
    }
    return {};
  }

  std::string check_type(NodeId id) const {
    const Node& node = module_[id];
    if (node.unchecked || !options_.check_types || node.as<Lambda>() || node.as<Parameter>()) return {};
    const Result<Type> inferred = infer_type(module_, node.kind, module_.operands(id));
    if (!inferred) return inferred.reason();
    if (*inferred == node.type) return {};
    if (contradicts(*inferred, node.type)) return "its type contradicts the inferred one";
    const bool fits = may_know_more(node) || node.as<Global>() != nullptr ||
                      is_base_of(module_.context().types(), node.type, *inferred);
    return fits ? "" : "its type says more than its value does; use a match_cast";
  }

  std::string check_symbols(FunctionId id) {
    const SymbolScan scan = scan_symbols({module_, id}, options_.check_types);
    if (!scan.undefined.empty()) {
      culprit_ = scan.undefined.front().node;
      return str("the symbol ", in_quotes(scan.undefined.front().symbol->name), " is not defined here");
    }
    SymbolScope of_parameters;
    for (const auto& [symbol, node] : scan.definitions) {
      if (definers_.try_emplace(symbol, id).first->second != id) {
        culprit_ = node;
        return str("another function also defines the symbol ", in_quotes(symbol->name));
      }
      if (module_[node].as<Parameter>() && module_.region_of(node) == module_[id].body) of_parameters.define(*symbol);
    }
    std::string problem;
    for_each_symbol(module_[id].body ? module_[id].type.as<FunctionType>()->result : Type(), [&](const Atom& symbol) {
      if (symbol.name.empty() || of_parameters.contains(symbol)) return;
      problem = str("the return type uses ", in_quotes(symbol.name), ", which no parameter defines");
    });
    return problem;
  }

  const Module& module_;
  VerifyOptions options_;
  bool checks_globals_;
  NodeId culprit_;
  HashMap<const Atom*, FunctionId> definers_;
  HashSet<FunctionId> mentioned_;
};

}  // namespace detail

PLEAT_DECL std::optional<Defect> find_defect(const Module& module, VerifyOptions options) {
  detail::Verifier verifier(module, options, true);
  for (const FunctionId id : module.functions()) {
    if (auto defect = verifier.find(id)) return defect;
  }
  return std::nullopt;
}

PLEAT_DECL std::optional<Defect> find_defect(const Module& module, FunctionId function, VerifyOptions options) {
  return detail::Verifier(module, options, false).find(function);
}

PLEAT_DECL std::string describe(const Module& module, const Defect& defect) {
  const std::string node =
      defect.node ? str("node ", defect.node.index, " ", in_quotes(module[defect.node].name), ": ") : "";
  return str("function ", in_quotes(qualified_name(module[defect.function])), ": ", node, defect.cause);
}

PLEAT_DECL void verify(const Module& module, VerifyOptions options) {
  if (const auto defect = find_defect(module, options)) raise_error(describe(module, *defect));
}

PLEAT_DECL void verify(const Module& module, FunctionId function, VerifyOptions options) {
  if (const auto defect = find_defect(module, function, options)) raise_error(describe(module, *defect));
}

}  // namespace pleat
