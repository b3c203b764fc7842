// Whether one type covers another, and the type of a call.
#pragma once

#include "pleat/ir/type_relations.hpp"
#include "pleat/support/compilation.hpp"

namespace pleat {

/// How well a base type covers a derived one, from worst to best.
enum class Coverage : std::uint8_t {
  /// No value fits both.
  disjoint,
  /// The derived type lacks a kind, an element type, a rank or a device that the base states.
  lacks_information,
  /// Only dims are not proved.
  unproved_dims,
  /// Every value of the derived type has the base type.
  covers,
};

/// Pairs of dims that must be equal.
using Equalities = std::vector<std::pair<Dim, Dim>>;

/// How well `base` covers `derived`.
PLEAT_DECL Coverage coverage(TypeTable& types, Type base, Type derived, const Prover& prover = {});

/// True if every value of type `derived` provably has type `base`.
PLEAT_DECL bool is_base_of(TypeTable& types, Type base, Type derived, const Prover& prover = {});

/// The equalities under which `base` covers `derived`; nothing if no equalities suffice.
PLEAT_DECL std::optional<Equalities> covering_conditions(TypeTable& types, Type base, Type derived);

/// The type that a call of a `callee` returns: its result, with the parameters' symbols taken from the arguments.
PLEAT_DECL Result<Type> result_of_call(TypeTable& types, const FunctionType& callee, Span<Type> arguments,
                                       Span<Type> type_arguments = {}, const Prover& prover = {});

/// The `ResultRule` of an external function whose calls state their type: the one type argument, a tuple of several,
/// or Any.
PLEAT_DECL Type stated_result(TypeTable& types, Span<Type> /*arguments*/, Span<Type> type_arguments);

}  // namespace pleat

#if PLEAT_HAS_DEFINITIONS
#include "pleat/ir/subtyping.ipp"
#endif
