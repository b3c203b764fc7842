// What running a node does, and whether it may go.
#pragma once

#include "pleat/ir/module.hpp"

namespace pleat {

inline Effect effect_of(const Module& module, RegionId region);

/// What running a node does, its regions included. Making a function literal does nothing.
inline Effect effect_of(const Module& module, NodeId id) {
  const Node& node = module[id];
  if (node.as<Lambda>() != nullptr) return Effect::pure;
  Effect effect = Effect::pure;
  if (const auto* call = node.as<Call>()) effect = call->op->effect();
  if (node.as<Apply>() != nullptr) {
    const auto* callee = module[module.operand(id, 0)].type.as<FunctionType>();
    if (callee == nullptr || !callee->pure) effect = Effect::impure;
  }
  for (const RegionId region : regions_in(node.kind)) effect = std::max(effect, effect_of(module, region));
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
  const auto* prim = node.type.as<PrimType>();
  const auto* shape = node.type.as<ShapeType>();
  const bool names_symbol = (prim && prim->value.symbol()) || (shape && shape->variable.symbol());
  if (names_symbol && (node.as<Call>() || node.as<Apply>())) return false;
  return effect_of(module, id) != Effect::impure;
}

}  // namespace pleat
