// Finding the nodes and functions that nothing needs.
#pragma once

#include "pleat/analysis/call_graph.hpp"

namespace pleat::detail {

PLEAT_DECL void install_unused_bindings(RuleTable& table) {
  table.add_early("dce", [](Rewriter& rewriter, NodeId id) {
    const bool dead = is_dead(rewriter.module(), id);
    if (dead) rewriter.erase(id);
    return dead;
  });
}

inline void erase_unreachable_functions(Rewriter& rewriter, Span<std::string> entries) {
  const Module& module = rewriter.module();
  SideTable<FunctionId, bool> reached;
  FunctionIds pending;
  // A function that is missing may call any other.
  bool is_complete = true;
  const auto reach = [&](FunctionId id) {
    is_complete = is_complete && module.contains(id);
    if (is_complete && !std::exchange(reached[id], true)) pending.push_back(id);
  };
  for (const std::string& name : entries) reach(function_named(module, name));
  if (rewriter.is_restricted()) return;
  SideTable<FunctionId, bool> is_kernel;
  for (const FunctionId id : module.functions()) {
    const Function& function = module[id];
    is_kernel[id] = function.kernel != nullptr;
    if (function.is_public || function.pinned || (!function.body && !function.kernel)) reach(id);
  }
  const CallGraph mentioned_by(module);
  while (!pending.empty()) {
    const FunctionId id = pending.back();
    pending.pop_back();
    for (const FunctionId mentioned : mentioned_by(id)) reach(mentioned);
    if (!is_kernel.get(id)) continue;
    for (const std::string& name : module[id].kernel->callees()) reach(module.find(name));
  }
  if (!is_complete) return;
  FunctionIds dead = module.functions();
  std::erase_if(dead, [&](FunctionId id) { return reached.get(id); });
  rewriter.erase_functions(dead);
  if (!dead.empty()) rewriter.report().fired["dce"] += std::ssize(dead);
}

PLEAT_DECL void install_dce(RuleTable& table, const std::vector<std::string>& entries) {
  const auto sweep = [entries, swept = std::make_shared<std::int64_t>(-1)](Rewriter& rewriter) {
    if (*swept != rewriter.edits()) erase_unreachable_functions(rewriter, entries);
    *swept = rewriter.edits();
  };
  table.add_at_start(sweep);
  install_unused_bindings(table);
  table.add_when_idle(sweep);
}

}  // namespace pleat::detail
