// Embed pleat in a compiler with its own IR: toy.hpp is the compiler, and toy_adapter.hpp is all the glue.
#include <iostream>

#include "toy_adapter.hpp"

namespace pl = pleat;

int main() {
  toy::Graph graph;
  toy::Op* x = graph.add({.kind = "input", .name = "x", .length = 2});
  toy::Op* weight = graph.add({.kind = "const", .data = {1, 2}});
  toy::Op* squared = graph.add({"mul", {weight, weight}});
  toy::Op* reversed = graph.add({"reverse", {x}});
  toy::Op* sum = graph.add({"add", {reversed, squared}});
  toy::Op* same_sum = graph.add({"add", {reversed, squared}});
  graph.results = {graph.add({"join", {sum, same_sum}})};
  std::cout << to_string(graph) << '\n';
  const auto before = toy::evaluate(graph, {{"x", {10, 20}}});

  pl::Context context{toy_operators};
  pl::host::run(context, graph, pl::fixpoint(pl::fold | pl::cse | pl::dce));

  // The product is a constant on its old line, and one sum is left. `reversed` and `sum` are the same objects.
  std::cout << to_string(graph);
  const bool is_smaller = graph.ops.size() == 5 && sum->operands[0] == reversed && sum->operands[1]->line == 3;
  return is_smaller && toy::evaluate(graph, {{"x", {10, 20}}}) == before ? 0 : 1;
}
