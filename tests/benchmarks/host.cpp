// Times host::run on toy graphs of growing size, and the same pipeline on a module of pleat's own.
#include <chrono>
#include <cstdio>

#include "../../examples/host/toy_adapter.hpp"

namespace {

// In each block of five nodes, one folds, one is a duplicate and one is not mapped.
toy::Graph toy_chain(std::size_t size) {
  toy::Graph graph;
  toy::Op* last = graph.add({.kind = "input", .name = "x", .length = 2});
  while (graph.ops.size() < size) {
    toy::Op* weight =
        graph.add({"neg", {graph.add({.kind = "const", .data = {1, static_cast<float>(graph.ops.size())}})}});
    graph.add({"add", {last, weight}});
    last = graph.add({"reverse", {graph.add({"add", {last, weight}})}});
  }
  graph.results = {last};
  return graph;
}

template <class Action>
double milliseconds_of(Action action) {
  const auto start = std::chrono::steady_clock::now();
  action();
  return std::chrono::duration<double, std::milli>(std::chrono::steady_clock::now() - start).count();
}

}  // namespace

int main() {
  constexpr auto pipeline = pleat::fixpoint(pleat::fold | pleat::cse | pleat::dce);
  std::puts("nodes     left  host::run, ms  of that the pipeline, ms");
  for (const std::size_t size : {10'000U, 100'000U, 1'000'000U}) {
    double whole = 1e9;
    double passes = 1e9;
    std::size_t left = 0;
    for (int round = 0; round < 5; ++round) {
      pleat::Context context{toy_operators};
      toy::Graph graph = toy_chain(size);
      const auto timed = pleat::pass("timed", [&](pleat::Rewriter& rewriter) {
        passes = std::min(passes, milliseconds_of([&] { pipeline.run(rewriter); }));
      });
      whole = std::min(whole, milliseconds_of([&] { pleat::host::run(context, graph, timed); }));
      left = graph.ops.size();
    }
    std::printf("%-7zu %6zu %14.1f %25.1f\n", size, left, whole, passes);
  }
  return 0;
}
