// Running a pass under facts about the sizes of a function's inputs.
#pragma once

#include "pleat/analysis/call_graph.hpp"
#include "pleat/rewrite/pass.hpp"

namespace pleat {

/// What the caller promises about one named size.
struct Assumption {
  std::string symbol;
  /// Its range.
  Bounds bounds{0, INT64_MAX};
  /// It leaves `remainder` when divided by `modulus`, which is positive.
  std::int64_t modulus = 1;
  std::int64_t remainder = 0;
};

namespace detail {

// An expression that takes exactly the values which all `facts` about `symbol` allow.
inline Dim assumed_value(DimTable& table, const Atom& symbol, Span<Assumption> facts) {
  constexpr std::int64_t greatest_modulus = 1 << 20;
  const auto contradiction = [&] { fail("no size fits all that is assumed of ", in_quotes(symbol.name)); };
  Assumption all{symbol.name, {std::max<std::int64_t>(symbol.bounds.low, 0), symbol.bounds.high}};
  for (const Assumption& fact : facts) {
    if (fact.symbol != symbol.name) continue;
    if (fact.modulus < 1 ||
        saturating_multiply(all.modulus / std::gcd(all.modulus, fact.modulus), fact.modulus) > greatest_modulus) {
      fail("the modulus for ", in_quotes(symbol.name), " must be from 1 to ", greatest_modulus);
    }
    all.bounds = {std::max(all.bounds.low, fact.bounds.low), std::min(all.bounds.high, fact.bounds.high)};
    const std::int64_t common = std::lcm(all.modulus, fact.modulus);
    while (all.remainder < common && all.remainder % fact.modulus != fact.remainder) all.remainder += all.modulus;
    if (all.remainder >= common || all.bounds.low > all.bounds.high) contradiction();
    all.modulus = common;
  }
  const Bounds steps{
      -floor_quotient(all.remainder - all.bounds.low, all.modulus),
      all.bounds.high == INT64_MAX ? INT64_MAX : floor_quotient(all.bounds.high - all.remainder, all.modulus)};
  if (steps.low > steps.high) contradiction();
  return (steps.low == steps.high ? Dim(steps.low) : table.symbol({}, steps)) * all.modulus + all.remainder;
}

inline void retype_parameters(Rewriter& rewriter, FunctionId function, Span<NodeId> parameters, Span<Type> types) {
  for (std::size_t i = 0; i < parameters.size(); ++i) {
    if (rewriter.module().is_alive(parameters[i])) rewriter.retype(parameters[i], types[i]);
  }
  rewriter.drain();
  rewriter.retype_function(function, {});
}

}  // namespace detail

/// The result of `assuming`.
template <class Body>
struct Assuming : Pass<Assuming<Body>> {
  std::vector<Assumption> facts;
  Body body;
  std::string function;

  /// Runs the body with sharper parameter types, and then puts the declared ones back.
  void run(Rewriter& rewriter) const {
    if (facts.empty()) return body.run(rewriter);
    const Module& module = rewriter.module();
    const FunctionId id = function_named(module, function);
    if (!module[id].body || !module.mentions(id).empty()) fail("nothing can be assumed of ", in_quotes(function));
    const NodeIds parameters = module.parameters(module[id].body);
    const std::vector<Type> declared = types_of(module, parameters);
    SymbolValues values;
    UniqueList<std::string> names;
    for (const Type type : declared) {
      for_each_symbol(type, [&](const Atom& symbol) {
        if (!symbol.name.empty()) names.add(symbol.name);
        if (values.contains(&symbol) || std::ranges::count(facts, symbol.name, &Assumption::symbol) == 0) return;
        values.dims[&symbol] = detail::assumed_value(module.context().dims(), symbol, facts);
      });
    }
    for (const Assumption& fact : facts) {
      if (!names.contains(fact.symbol)) fail_unknown("symbol", fact.symbol, names.items);
    }
    std::vector<Type> assumed = declared;
    for (Type& type : assumed) type = substitute(rewriter.types(), type, values, Others::stay);
    detail::retype_parameters(rewriter, id, parameters, assumed);
    body.run(rewriter);
    detail::retype_parameters(rewriter, id, parameters, declared);
  }
};

/// Runs `body` as if the sizes of the parameters of `function` were known to fit `facts`. The signature stays, and the
/// result holds only for inputs that do fit. Raises an error for an unknown name and for facts that contradict.
template <IsPass Body>
Assuming<Body> assuming(std::vector<Assumption> facts, Body body, std::string function = "main") {
  return {{}, std::move(facts), std::move(body), std::move(function)};
}

}  // namespace pleat
