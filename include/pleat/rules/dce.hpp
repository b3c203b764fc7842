// Dead-code elimination.
#pragma once

#include "pleat/analysis/call_graph.hpp"
#include "pleat/rewrite/pass.hpp"

namespace pleat {
namespace detail {

// Early, so that no other rule spends work on dead code or brings it back to life.
inline void install_unused_bindings(RuleTable& table) {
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

inline void install_dce(RuleTable& table, const std::vector<std::string>& entries) {
  const auto sweep = [entries, swept = std::make_shared<std::int64_t>(-1)](Rewriter& rewriter) {
    if (*swept != rewriter.edits()) erase_unreachable_functions(rewriter, entries);
    *swept = rewriter.edits();
  };
  table.add_at_start(sweep);
  install_unused_bindings(table);
  table.add_when_idle(sweep);
}

}  // namespace detail

/// The type of `remove_unused`.
struct RemoveUnused : Rule<RemoveUnused> {
  /// Adds the rule.
  static void install(RuleTable& table) { detail::install_unused_bindings(table); }
};

/// Removes the nodes that no result depends on. Impure calls, match-casts, parameters and all functions stay.
inline constexpr RemoveUnused remove_unused{};

/// The result of `dce.keeping`.
struct DceKeeping : Rule<DceKeeping> {
  std::vector<std::string> entries;

  /// Adds the rule.
  void install(RuleTable& table) const { detail::install_dce(table, entries); }
};

/// The type of `dce`.
struct Dce : Rule<Dce> {
  /// Adds the rule.
  static void install(RuleTable& table) { detail::install_dce(table, {}); }
  /// The same rule, which also keeps the functions with these names. An unknown name is an error.
  static DceKeeping keeping(std::vector<std::string> entries) { return {{}, std::move(entries)}; }
};

/// `remove_unused`, which also removes the functions that no public or external function reaches.
inline constexpr Dce dce{};

}  // namespace pleat
