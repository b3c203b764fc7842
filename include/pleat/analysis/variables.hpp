// What a piece of a program binds and reads.
#pragma once

#include "pleat/analysis/symbols.hpp"
#include "pleat/support/compilation.hpp"

namespace pleat {

/// A parameter, a binding or a symbol.
using Variable = std::variant<NodeId, const Atom*>;

/// The variables of some code, each once, in order of first encounter: parameters, then each binding before what it
/// reads. Symbols in shape literals and scalars are uses; types are not searched.
struct Variables {
  std::vector<Variable> bound;
  /// Used, and not bound anywhere in the code.
  std::vector<Variable> free;
  /// Both kinds.
  std::vector<Variable> all;
};

/// The bound and free variables of `code`.
PLEAT_DECL Variables variables_of(const Fragment& code);

/// The variables that `code` reads outside types, each once.
PLEAT_DECL std::vector<Variable> used_variables(const Fragment& code);

/// The plain bindings of `code`, nested ones included: all but parameters and match-casts. A node is its own value.
PLEAT_DECL std::vector<NodeId> plain_bindings(const Fragment& code);

/// The value that a binding binds: the operand of a match-cast or an alias, and else the node itself.
PLEAT_DECL NodeId bound_value(const Module& module, NodeId id);

/// The bindings of each name, in order. Those inside branches and function literals are left out.
PLEAT_DECL HashMap<std::string_view, std::vector<NodeId>> bindings_by_name(const Fragment& code);

/// Who uses each variable.
struct UseDef {
  /// For each variable, defined or free, the plain bindings that use it, each once and in order. Mentions in types
  /// count, and an `If` uses the results of its branches.
  HashMap<Variable, std::vector<NodeId>> users;
  /// The variables that are used outside any plain binding: the results of functions, and what is match-cast outside
  /// branches.
  std::vector<Variable> outputs;
};

/// The uses of each variable of `code`. Raises an error if one is used before its definition.
PLEAT_DECL UseDef uses_of(const Fragment& code);

/// The first impure call in `code`, or none. Function literals are skipped, and so are calls of `own`, a variable or a
/// `Global` node.
PLEAT_DECL NodeId find_impure_call(const Fragment& code, NodeId own = {});

/// The parameters from `num_input` on, and the pure bindings that need nothing but those, in order.
PLEAT_DECL std::vector<NodeId> computable_at_compile_time(const Module& module, FunctionId function);

}  // namespace pleat

#if PLEAT_HAS_DEFINITIONS
#include "pleat/analysis/variables.ipp"
#endif
