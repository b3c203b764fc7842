// Passing arguments to parameters at compile time, as binding and inlining do.
#pragma once

#include "pleat/analysis/symbols.hpp"
#include "pleat/ir/builder.hpp"

namespace pleat::detail {

// Gives the symbols of a parameter's type their values in the argument. One that a program may compute with takes
// only a value that it can compute.
inline void take_symbols(Type parameter, Type argument, SymbolValues& values) {
  SymbolValues found;
  match_symbols(parameter, argument, found);
  for (const auto& [symbol, dim] : found.dims) {
    if (!values.contains(symbol) && (symbol->name.empty() || is_computable(dim))) values.dims[symbol] = dim;
  }
  for (const auto& [symbol, dims] : found.shapes) {
    if (!values.contains(symbol) && std::ranges::all_of(dims, is_computable)) values.shapes[symbol] = dims;
  }
}

// A match-cast of `argument` that defines the symbols of `parameter` that have no value, under the names that
// `rename(const Atom&)` gives; or `argument` itself if there are none.
template <class Rename>
NodeId define_missing_symbols(Builder& builder, Type parameter, NodeId argument, SymbolValues& values, Rename rename) {
  bool is_missing = false;
  for_each_lone_symbol(parameter, [&](const Atom& symbol) {
    if (symbol.name.empty() || values.contains(&symbol)) return;
    values.dims[&symbol] = rename(symbol);
    is_missing = true;
  });
  if (!is_missing) return argument;
  const Type target = map_dims(builder.types(), parameter, [&](Dim dim) {
    const Dim value = substitute(dim, values, Others::unknown);
    return is_computable(value) ? value : Dim();
  });
  return builder.add(MatchCast{target}, {argument});
}

}  // namespace pleat::detail
