// Counting a module's operators, and tracing its folded constants.
#pragma once

#include <map>

#include "pleat/ir/queries.hpp"

namespace pleat {

/// What a node is called in reports: its operator or callee, or `If`. Empty for nodes that compute nothing.
inline std::string operator_name(const Module& module, NodeId id) {
  if (const auto* call = module[id].as<Call>()) return to_string(*call->op);
  if (module[id].as<If>() != nullptr) return "If";
  if (module[id].as<Apply>() == nullptr) return {};
  const auto* global = module[module.operand(id, 0)].as<Global>();
  const auto* external = module[module.operand(id, 0)].as<External>();
  if (external != nullptr) return std::string(external->symbol);
  return global != nullptr ? qualified_name(module[global->function]) : "call";
}

/// How often each operator occurs, in all regions and functions. Constants are not counted.
inline std::map<std::string, std::int64_t> count_operators(const Module& module) {
  HashMap<const Operator*, std::int64_t> calls;
  std::map<std::string, std::int64_t> counts;
  for_each_node(module, [&](NodeId id) {
    if (const auto* call = module[id].as<Call>()) {
      ++calls[call->op];
    } else if (module[id].as<If>() || module[id].as<Apply>()) {
      ++counts[operator_name(module, id)];
    }
  });
  for (const auto& [op, count] : calls) counts[to_string(*op)] += count;
  return counts;
}

/// The names of the values that a folded constant was computed from, through all steps, each once.
inline std::vector<std::string_view> folded_from(const Module& module, NodeId constant) {
  std::vector<std::string_view> names;
  HashSet<NodeId> seen;
  const auto source_of = [&](NodeId id) {
    const auto* folded = module[id].as<Constant>();
    return folded != nullptr ? folded->folded_from : NodeId();
  };
  for (std::vector<NodeId> pending = {source_of(constant)}; !pending.empty();) {
    const NodeId call = pending.back();
    pending.pop_back();
    if (!call) continue;
    for (const NodeId operand : module.operands(call)) {
      if (!operand || !seen.insert(operand).second) continue;
      if (!module[operand].name.empty()) names.push_back(module[operand].name);
      pending.push_back(module[operand].as<Constant>() || module.is_alive(operand) ? source_of(operand) : operand);
    }
  }
  return names;
}

}  // namespace pleat
