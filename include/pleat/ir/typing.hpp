// The type of each kind of node.
#pragma once

#include "pleat/ir/queries.hpp"
#include "pleat/ir/subtyping.hpp"
#include "pleat/support/compilation.hpp"

namespace pleat {

/// The types of some nodes; Any for omitted ones.
inline std::vector<Type> types_of(const Module& module, Span<NodeId> nodes) {
  std::vector<Type> types;
  for (const NodeId id : nodes) types.push_back(id ? module[id].type : Type());
  return types;
}

/// The type of the function whose body is the finished `region`. Its result mentions only the parameters' symbols.
PLEAT_DECL Type function_type(const Module& module, RegionId region, bool pure);

/// Infers the type of a finished function, keeping what its present type says of the result.
PLEAT_DECL void update_function_type(Module& module, FunctionId id);

namespace detail {

inline Span<Type> fields_of(Type tuple) {
  return tuple.as<TupleType>() != nullptr ? Span<Type>(tuple.as<TupleType>()->fields) : Span<Type>();
}

}  // namespace detail

/// The type of a node of this kind on these operands, or why it has none. A parameter's type is not inferred.
PLEAT_DECL Result<Type> infer_type(const Module& module, const NodeKind& kind, Span<NodeId> operands);

/// True if the type of this node may say more than inference finds, as that of a call of an unknown operator does.
inline bool may_know_more(const Node& node) {
  return node.as<Call>() || node.as<Apply>() || node.as<If>() || node.as<Lambda>() || node.as<Parameter>();
}

/// Infers the type of `node`, keeping what a call's present type already says, and sets its `unchecked` flag. The
/// result is empty, or the reason why inference did not accept it.
PLEAT_DECL std::string update_type(const Module& module, Node& node, Span<NodeId> operands);

}  // namespace pleat

#if PLEAT_HAS_DEFINITIONS
#include "pleat/ir/typing.ipp"
#endif
