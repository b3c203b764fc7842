// Keeping values that something outside the program knows by name.
#pragma once

#include "pleat/analysis/call_graph.hpp"
#include "pleat/rewrite/pass.hpp"

namespace pleat {

/// A pass that pins the values of a function that have these names, so that no later rule replaces or removes them.
/// Raises an error for an unknown name.
inline auto protect(std::vector<std::string> names, std::string function = "main") {
  return pass("protect", [names = std::move(names), function = std::move(function)](Rewriter& rewriter) {
    const Module& module = rewriter.module();
    const RegionId body = names.empty() ? RegionId() : module[function_named(module, function)].body;
    if (!body) return;
    UniqueList<std::string> known;
    HashMap<std::string_view, NodeIds> named;
    for (const std::string& name : names) named[name] = {};
    for_each_node(module, body, [&](NodeId id) {
      if (!module[id].name.empty()) known.add(std::string(module[id].name));
      if (named.contains(module[id].name)) named[module[id].name].push_back(id);
    });
    for (const std::string& name : names) {
      if (!known.contains(name)) fail_unknown("value", name, known.items);
    }
    for (const std::string& name : names) {
      for (const NodeId id : named[name]) rewriter.pin(id);
    }
  });
}

}  // namespace pleat
