// What running a node does, and whether it may go.
#pragma once

#include "pleat/ir/queries.hpp"

namespace pleat {

inline Effect effect_of(const Module& module, RegionId region);

/// What a call does, its regions left out. Other nodes do nothing.
inline Effect own_effect_of(const Module& module, NodeId id) {
  if (const auto* call = module[id].as<Call>()) return call->op->effect();
  if (module[id].as<Apply>() == nullptr) return Effect::pure;
  const auto* callee = module[module.operand(id, 0)].type.as<FunctionType>();
  return callee != nullptr && callee->pure ? Effect::pure : Effect::impure;
}

/// What running a node does, its regions included. Making a function literal does nothing.
inline Effect effect_of(const Module& module, NodeId id) {
  if (module[id].as<Lambda>() != nullptr) return Effect::pure;
  Effect effect = own_effect_of(module, id);
  for (const RegionId region : regions_in(module[id].kind)) effect = std::max(effect, effect_of(module, region));
  return effect;
}

/// The most that running any node of a region does.
inline Effect effect_of(const Module& module, RegionId region) {
  Effect effect = Effect::pure;
  for (NodeId id = module[region].first; id && effect != Effect::impure; id = module.next(id)) {
    effect = std::max(effect, effect_of(module, id));
  }
  return effect;
}

/// The symbol that a call's type gives to its scalar or shape result, which the call may thereby define; or null.
inline const Atom* symbol_named_by(const Node& node) {
  if (node.as<Call>() == nullptr && node.as<Apply>() == nullptr) return nullptr;
  if (const auto* prim = node.type.as<PrimType>()) return prim->value.symbol();
  return node.type.as<ShapeType>() != nullptr ? node.type.as<ShapeType>()->variable.symbol() : nullptr;
}

/// True if something reads the node, other than the body of the function literal that it is.
inline bool is_read(const Module& module, NodeId id) {
  if (module[id].as<Lambda>() == nullptr) return module.use_count(id) > 0;
  return std::ranges::any_of(module.users(id),
                             [&](NodeId user) { return ancestor_in(module, module.region_of(id), user) != id; });
}

/// True if nothing reads the node and the program means the same without it. Parameters and match-casts always stay,
/// and so does a binding whose symbol types may mention.
inline bool is_dead(const Module& module, NodeId id) {
  const Node& node = module[id];
  if (is_read(module, id) || node.pinned) return false;
  if (node.as<Parameter>() || node.as<MatchCast>() || node.as<Return>()) return false;
  return symbol_named_by(node) == nullptr && effect_of(module, id) != Effect::impure;
}

}  // namespace pleat
