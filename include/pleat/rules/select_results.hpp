// Making a function return other values.
#pragma once

#include "pleat/analysis/call_graph.hpp"
#include "pleat/rewrite/pass.hpp"

namespace pleat {

/// A pass that makes a function return these of its results or values, by name. Its parameters stay. Raises an error
/// for an unknown or repeated name, and if other code mentions the function.
inline auto select_results(std::vector<std::string> names, std::string function = "main") {
  return pass("select-results", [names = std::move(names), function = std::move(function)](Rewriter& rewriter) {
    const Module& module = rewriter.module();
    const FunctionId id = function_named(module, function);
    const RegionId body = module[id].body;
    if (!body || !module.mentions(id).empty()) fail("the results of ", in_quotes(function), " cannot be changed");
    HashMap<std::string_view, std::pair<NodeId, ResultLabel>> known;
    std::vector<std::string> listed;
    const auto offer = [&](NodeId value, ResultLabel label) {
      if (!label.name.empty() && known.try_emplace(label.name, value, label).second) listed.emplace_back(label.name);
    };
    const NodeIds old = module.results(body);
    for (std::size_t i = 0; i < module[body].labels.size(); ++i) offer(old[i], module[body].labels[i]);
    for (const NodeId value : module.nodes(body)) {
      // A declaration may be stale, so it counts only where inference knows no shape.
      offer(value, {module[value].name, module[value].type.has_rank() ? OriginId() : module[value].declaration});
    }
    UniqueList<std::string_view> seen;
    NodeIds results;
    std::vector<ResultLabel> labels;
    for (const std::string& name : names) {
      if (!known.contains(name)) fail_unknown("value", name, listed);
      if (!seen.add(name)) fail("the result ", in_quotes(name), " is given twice");
      results.push_back(known.at(name).first);
      labels.push_back(known.at(name).second);
    }
    rewriter.set_results(body, results, std::move(labels));
  });
}

}  // namespace pleat
