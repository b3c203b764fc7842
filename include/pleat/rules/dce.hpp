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
  UniqueList<FunctionId> reached;
  for (const std::string& name : entries) reached.add(function_named(module, name));
  for (const FunctionId id : module.functions()) {
    if (module[id].is_public || module[id].pinned || (!module[id].body && !module[id].kernel)) reached.add(id);
  }
  if (rewriter.is_restricted()) return;
  for (std::size_t i = 0; i < reached.items.size() && reached.items.size() < module.functions().size(); ++i) {
    const Function& function = module[reached.items[i]];
    // A function that is missing may call any other.
    bool is_complete = true;
    const auto reach = [&](FunctionId id) { module.contains(id) ? void(reached.add(id)) : void(is_complete = false); };
    for_each_node(Fragment(module, function.body), [&](NodeId id) {
      if (const auto* global = module[id].as<Global>()) reach(global->function);
    });
    for (const std::string& name : function.kernel ? function.kernel->callees() : std::vector<std::string>()) {
      reach(module.find(name));
    }
    if (!is_complete) return;
  }
  FunctionIds dead = module.functions();
  std::erase_if(dead, [&](FunctionId id) { return reached.contains(id); });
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
