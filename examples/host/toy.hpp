// A toy compiler that knows nothing of pleat. Its values are vectors of floats.
#pragma once

#include <algorithm>
#include <cstdint>
#include <iterator>
#include <list>
#include <map>
#include <string>
#include <vector>

namespace toy {

using Vector = std::vector<float>;

/// One instruction, and the value that it defines.
struct Op {
  /// `input`, `const`, `add`, `mul`, `neg`, `join` or `reverse`.
  std::string kind;
  std::vector<Op*> operands{};
  /// The elements of a `const`.
  Vector data{};
  /// The name and the length of an `input`. A length of -1 is the program's variable `n`.
  std::string name{};
  std::int64_t length = -1;
  /// The source line, for diagnostics.
  int line = 0;
};

/// A straight-line program, with its inputs first.
struct Graph {
  std::list<Op> ops;
  std::vector<Op*> results;

  /// Appends an instruction on a line of its own.
  Op* add(Op op) {
    op.line = static_cast<int>(ops.size()) + 1;
    return &ops.emplace_back(std::move(op));
  }
};

/// The program as text.
inline std::string to_string(const Graph& graph) {
  std::map<const Op*, std::string> names;
  std::string text;
  for (const Op& op : graph.ops) {
    const std::string number = std::to_string(names.size());
    text += names[&op] = op.name.empty() ? "v" + number : op.name;
    text += " = " + op.kind;
    for (const Op* operand : op.operands) text += " " + names.at(operand);
    for (const float element : op.data) text += " " + std::to_string(element);
    text += "  # line " + std::to_string(op.line) + "\n";
  }
  for (const Op* result : graph.results) text += "return " + names.at(result) + "\n";
  return text;
}

/// The results on these inputs.
inline std::vector<Vector> evaluate(const Graph& graph, const std::map<std::string, Vector>& inputs) {
  std::map<const Op*, Vector> values;
  for (const Op& op : graph.ops) {
    Vector out = op.kind == "input" ? inputs.at(op.name) : op.operands.empty() ? op.data : values.at(op.operands[0]);
    const Vector other = op.operands.size() > 1 ? values.at(op.operands[1]) : Vector();
    for (std::size_t i = 0; i < out.size(); ++i) {
      if (op.kind == "add") out[i] += other.at(i);
      if (op.kind == "mul") out[i] *= other.at(i);
      if (op.kind == "neg") out[i] = -out[i];
    }
    for (std::size_t i = 1; op.kind == "join" && i < op.operands.size(); ++i) {
      std::ranges::copy(values.at(op.operands[i]), std::back_inserter(out));
    }
    if (op.kind == "reverse") std::ranges::reverse(out);
    values[&op] = out;
  }
  std::vector<Vector> results(graph.results.size());
  std::ranges::transform(graph.results, results.begin(), [&](const Op* result) { return values.at(result); });
  return results;
}

}  // namespace toy
