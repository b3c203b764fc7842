// Questions about types, and views of them in which a shape is known whole or not at all.
#pragma once

#include "pleat/ir/subtyping.hpp"

namespace pleat {

/// Some symbols.
using Symbols = std::vector<const Atom*>;

/// True if both are shapes and provably the same: one variable, or dims that are equal one by one.
inline bool provably_same_shape(Type a, Type b, const Prover& prover = {}) {
  if (shape_variable_of(a) == shape_variable_of(b)) return true;
  const auto equal = [&](Dim x, Dim y) { return provably_equal(x, y, prover); };
  return extents_of(a) && extents_of(b) && std::ranges::equal(*extents_of(a), *extents_of(b), equal);
}

/// The symbols that occur in `type`, each once, in order of first occurrence.
inline Symbols symbols_in(Type type) {
  UniqueList<const Atom*> found;
  const auto add = [&](const Atom& symbol) { found.add(&symbol); };
  for_each_symbol(type, add, Functions::enter);
  return found.items;
}

/// The symbols that stand alone in `type`, each once, in order of first occurrence.
inline Symbols definable_symbols_in(Type type) {
  UniqueList<const Atom*> found;
  const auto add = [&](const Atom& symbol) { found.add(&symbol); };
  for_each_lone_symbol(type, add, Functions::enter);
  return found.items;
}

/// The expressions that a value of this type shows to be at least 0: its dims, less the literals that plainly are.
inline std::vector<Dim> nonnegative_expressions(Type type) {
  UniqueList<Dim> found;
  const auto each = [&](Type leaf, Type) {
    for (const Dim dim : extents_of(leaf).value_or(Span<Dim>())) {
      if (dim.is_known() && !(dim.literal() >= 0)) found.add(dim);
    }
  };
  zip_leaves(type, type, each, Functions::enter);
  return found.items;
}

/// True for a boolean scalar or a boolean tensor of rank 0.
inline bool is_bool_type(Type type, bool admit_unknown_rank = true, bool admit_unknown_dtype = true) {
  const auto* prim = type.as<PrimType>();
  if (prim == nullptr && type.as<TensorType>() == nullptr) return false;
  const DType dtype = prim != nullptr ? prim->dtype : type.dtype();
  const bool is_scalar = prim != nullptr || (type.has_rank() ? type.rank() == 0 : admit_unknown_rank);
  return is_scalar && (dtype == DType::boolean || (dtype == DType::unknown && admit_unknown_dtype));
}

/// `type` without its dims: kinds, element types, ranks, devices and purity stay. An opaque function loses its result
/// and a distributed tensor becomes Any. The result is itself the loosest type with those facts.
inline Type static_type(TypeTable& types, Type type) {
  const auto all = [&](std::vector<Type> parts) {
    for (Type& part : parts) part = static_type(types, part);
    return parts;
  };
  if (const auto* tuple = type.as<TupleType>()) return types.tuple(all(tuple->fields));
  if (const auto* function = type.as<FunctionType>()) {
    if (!function->parameters) return types.get(FunctionType{.pure = function->pure});
    return types.get(FunctionType{all(*function->parameters), static_type(types, function->result), function->pure});
  }
  return map_leaves(types, type, [&](Type leaf) {
    if (leaf.as<TensorType>() != nullptr && leaf.as<TensorType>()->distribution) return Type();
    const Type bare = map_dims(types, leaf, [](Dim) { return Dim(); });
    return bare.has_rank() ? with_extents(types, bare, Dims(bare.rank())) : bare;
  });
}

/// `type` with each shape that is not known in full reduced to its rank.
inline Type with_whole_shapes(TypeTable& types, Type type) {
  const auto each = [&](Type leaf) {
    const auto dims = extents_of(leaf);
    if (!dims || std::ranges::all_of(*dims, &Dim::is_known)) return leaf;
    return with_extents(types, leaf, Dims(dims->size()), shape_variable_of(leaf));
  };
  return map_leaves(types, type, each, Functions::enter);
}

/// `type` with the symbols and shape variables in `scope` replaced. A shape that mentions any other is lost whole.
/// Scalar and function types stay as they are.
inline Type erase_to_well_defined(TypeTable& types, Type type, const SymbolValues& scope = {}) {
  return map_leaves(types, type, [&](Type leaf) {
    if (leaf.as<PrimType>() != nullptr) return leaf;
    const auto variable = scope.dims.find(shape_variable_of(leaf).symbol());
    if (variable != scope.dims.end() && variable->second.symbol() == nullptr) {
      fail("the shape variable ", in_quotes(variable->first->name), " must map to a variable or to a shape");
    }
    for (const Dim dim : extents_of(leaf).value_or(Span<Dim>())) {
      for_each_symbol(dim, [&](const Atom& symbol) {
        if (scope.shapes.contains(&symbol)) fail("the symbol ", in_quotes(symbol.name), " must map to an integer");
      });
    }
    return with_whole_shapes(types, substitute(types, leaf, scope, Others::unknown));
  });
}

/// The same, with the scope asked of `value_of(const Atom&)`, which gives an unknown dim for a symbol outside it.
template <std::invocable<const Atom&> ValueOf>
Type erase_to_well_defined(TypeTable& types, Type type, ValueOf value_of) {
  SymbolValues scope;
  for_each_symbol(type, [&](const Atom& symbol) {
    if (const Dim value = value_of(symbol); value.is_known()) scope.dims[&symbol] = value;
  });
  return erase_to_well_defined(types, type, scope);
}

/// `join`, keeping a shape only if both types have all of it.
inline Type common_base(TypeTable& types, Type a, Type b, const Prover& prover = {}) {
  return with_whole_shapes(types, join(types, a, b, prover));
}

/// `result_of_call`, keeping a shape only if the arguments give all of it.
inline Result<Type> derive_call_type(TypeTable& types, const FunctionType& callee, Span<Type> arguments,
                                     Span<Type> type_arguments = {}, const Prover& prover = {}) {
  const Result<Type> result = result_of_call(types, callee, arguments, type_arguments, prover);
  return result ? with_whole_shapes(types, *result) : result;
}

/// Extends `values` by the symbols that stand alone in `pattern`, from the type of the value that it is bound to. A
/// symbol that already has a value must get a provably equal one if it is among `stated`, and else no different one.
inline void infer_symbols(Type pattern, Type actual, SymbolValues& values, const SymbolValues& stated = {}) {
  match_symbols(pattern, actual, values);
  zip_dims(pattern, actual, [&](Dim dim, Dim opposite) {
    const auto found = values.dims.find(dim.symbol());
    if (found == values.dims.end() || !opposite.is_known() || found->second == opposite) return;
    if (stated.contains(dim.symbol()) || provably_different(found->second, opposite)) {
      fail("the symbol ", in_quotes(dim.symbol()->name), " would have two different values");
    }
  });
}

}  // namespace pleat
