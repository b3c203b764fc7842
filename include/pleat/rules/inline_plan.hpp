// Deciding, before anything is copied, which functions are inlined.
#pragma once

#include "pleat/analysis/call_graph.hpp"
#include "pleat/analysis/census.hpp"
#include "pleat/rules/inline_options.hpp"

namespace pleat::detail {

// What a function's body comes to once the chosen functions are inlined into it.
struct Expansion {
  std::int64_t nodes = 0;
  std::int64_t bytes = 0;
  int depth = 0;
  bool is_chosen = false;
};

using InlinePlan = SideTable<FunctionId, Expansion>;

inline Expansion measure(const Module& module, RegionId region, const InlinePlan& plan) {
  Expansion total;
  const auto add = [&](const Expansion& part, int deeper) {
    total = {saturating_add(total.nodes, part.nodes), saturating_add(total.bytes, part.bytes),
             std::max(total.depth, part.depth + deeper)};
  };
  for (NodeId id = module[region].first; id; id = module.next(id)) {
    const Expansion callee = plan.get(direct_callee(module, id));
    add(callee.is_chosen ? callee : Expansion{1, module.bytes_of(id)}, 0);
    for (const RegionId inner : regions_in(module[id].kind)) add(measure(module, inner, plan), 1);
  }
  return total;
}

struct Calls {
  std::int64_t count = 0;
  std::int64_t bytes = 0;
};

inline Calls calls_of(const Module& module, FunctionId callee) {
  Calls calls;
  for (const NodeId mention : module.mentions(callee)) {
    for (const NodeId user : module.users(mention)) {
      if (direct_callee(module, user) == callee) calls = {calls.count + 1, calls.bytes + module.bytes_of(user)};
    }
  }
  return calls;
}

// Callees first, each function is chosen if what its further copies add still fits the limits.
inline InlinePlan plan_private(const Module& module, const InlineOptions& options, Report& report) {
  InlinePlan plan;
  std::int64_t nodes_left = limits::inlined_nodes(module.node_limit());
  std::int64_t bytes_left = options.growth ? std::max<std::int64_t>(0, report.room(*options.growth)) : INT64_MAX / 2;
  for (const auto& group : connected_groups(module.functions(), CallGraph(module))) {
    const FunctionId id = group.members.front();
    const Function& function = module[id];
    if (group.is_recursive || function.is_public || !function.body) continue;
    if (options.should_inline && !options.should_inline(module, id)) continue;
    Expansion size = measure(module, function.body, plan);
    const Calls calls = calls_of(module, id);
    const std::int64_t copies = std::max<std::int64_t>(0, calls.count - 1);
    const std::int64_t nodes = saturating_multiply(size.nodes, copies);
    const std::int64_t bytes = saturating_multiply(size.bytes, copies) - calls.bytes;
    size.is_chosen = nodes <= nodes_left && bytes <= bytes_left && size.depth < limits::nesting / 2;
    plan[id] = size;
    if (size.is_chosen) {
      nodes_left -= nodes;
      bytes_left -= bytes;
    } else {
      report.refusals.push_back({{}, qualified_name(function), "inlining it would make the module too large or deep"});
    }
  }
  return plan;
}

// All of `keys` are chosen, or it is an error.
inline InlinePlan plan_named(const Module& module, Span<FunctionId> callers, const UniqueList<FunctionId>& keys) {
  const auto called_keys = [&](FunctionId id) {
    FunctionIds called;
    for_each_node(Fragment(module, id), [&](NodeId node) {
      if (keys.contains(direct_callee(module, node))) called.push_back(direct_callee(module, node));
    });
    return called;
  };
  InlinePlan plan;
  for (const FunctionGroup& group : connected_groups(callers, called_keys)) {
    const FunctionId id = group.members.front();
    if (group.is_recursive)
      fail("cannot inline ", in_quotes(module[id].name), ", which would be expanded within itself");
    if (!module[id].body) continue;
    Expansion size = measure(module, module[id].body, plan);
    size.is_chosen = keys.contains(id);
    plan[id] = size;
    if (size.nodes > limits::inlined_nodes(module.node_limit()) || size.depth > limits::nesting) {
      fail("inlining would make ", in_quotes(module[id].name), " too large or too deeply nested");
    }
  }
  return plan;
}

}  // namespace pleat::detail
