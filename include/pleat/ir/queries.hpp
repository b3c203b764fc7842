// Walks over a module, and questions about one node.
#pragma once

#include "pleat/ir/module.hpp"

namespace pleat {

/// Calls `action(NodeId)` for each node of `region` in program order, a node's regions right after the node.
template <class Action>
void for_each_node(const Module& module, RegionId region, Action&& action) {
  for (NodeId id = module[region].first; id; id = module.next(id)) {
    action(id);
    for (const RegionId inner : regions_in(module[id].kind)) for_each_node(module, inner, action);
  }
}

/// Calls `action(NodeId)` for each node of each graph function.
template <class Action>
void for_each_node(const Module& module, Action&& action) {
  for (const FunctionId function : module.functions()) {
    if (module[function].body) for_each_node(module, module[function].body, action);
  }
}

/// The node of `region` that is `id` or holds it in one of its own regions; none if `id` is elsewhere.
inline NodeId ancestor_in(const Module& module, RegionId region, NodeId id) {
  while (id && module.region_of(id) != region) id = module[module.region_of(id)].owner;
  return id;
}

/// True if `value` is defined, and in scope, where `user` stands.
inline bool is_visible(const Module& module, NodeId value, NodeId user) {
  const NodeId holder = ancestor_in(module, module.region_of(value), user);
  if (holder == value) return holder != user && module[value].as<Lambda>() != nullptr;
  return holder && module.precedes(value, holder);
}

/// The number of results of a call or an `If`; 1 for other nodes. With other than one, the node has tuple type.
inline std::size_t result_count_of(const Module& module, NodeId id) {
  if (const auto* call = module[id].as<Call>()) return call->result_count;
  if (const auto* apply = module[id].as<Apply>()) return apply->result_count;
  const auto* branch = module[id].as<If>();
  return branch != nullptr ? module.operand_count(module[branch->then_region].last) : 1;
}

/// The value of a node that is a readable constant; else absent.
inline Tensor constant_value(const Module& module, NodeId id) {
  const auto* constant = id ? module[id].as<Constant>() : nullptr;
  return constant != nullptr && constant->value.is_readable() ? constant->value : Tensor();
}

/// The attributes of `id` as the struct `Op`, if it is a call of that operator that inference accepted.
template <class Op>
std::optional<Op> as_call(const Module& module, NodeId id) {
  const auto* call = id ? module[id].as<Call>() : nullptr;
  if (call == nullptr || module[id].unchecked || !call->op->is<Op>()) return std::nullopt;
  Result<Op> op = read_attributes<Op>(call->attributes);
  return op ? std::optional(std::move(*op)) : std::nullopt;
}

}  // namespace pleat
