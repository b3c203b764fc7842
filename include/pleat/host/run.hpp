// Running pipelines and analyses on a host's graph.
#pragma once

#include "pleat/host/playback.hpp"
#include "pleat/rewrite/pass.hpp"

namespace pleat::host {
namespace detail {

template <class T>
auto read_into(Module& module, T& traits) {
  typename T::Reader reader(module);
  traits.read(reader);
  return reader.finish();
}

}  // namespace detail

/// The graph as the function `main` of a module, to analyze, print or interpret. The module borrows the weights.
template <class Graph>
Module read(Context& context, Graph& graph) {
  detail::explain_traits<Graph>();
  Module module(context);
  if constexpr (Adapted<Graph>) {
    Traits<Graph> traits(graph);
    detail::read_into(module, traits);
  }
  return module;
}

/// Runs `pipeline` on the graph, and edits only the nodes that differ in the end. Rules add only calls of operators
/// that `context` knows. If the pipeline raises an error, or the graph cannot hold its result, nothing is edited.
template <class Graph, IsPass Pipeline>
Report run(Context& context, Graph& graph, const Pipeline& pipeline) {
  detail::explain_traits<Graph>();
  Report report;
  if constexpr (Adapted<Graph>) {
    Traits<Graph> traits(graph);
    Module before(context);
    auto ledger = detail::read_into(before, traits);
    Module after = before;
    report = pipeline(after);
    if (report.modified) detail::Playback(traits, std::move(ledger), before, after).run();
  }
  return report;
}

}  // namespace pleat::host
