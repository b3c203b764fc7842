// Calls that no kernel evaluates, but that the interpreter can run on constants.
#pragma once

#include "pleat/eval/interpreter.hpp"

namespace pleat::detail {

// A pure call of an operator that has `execute`, or of an external function that the host has defined.
inline bool is_runnable(const Module& module, NodeId id) {
  const Node& node = module[id];
  if (node.unchecked || symbol_named_by(node) != nullptr || attributes_in(node.kind).has_references()) return false;
  if (const auto* call = node.as<Call>())
    return call->op->definition != nullptr && call->op->definition->execute != nullptr;
  const auto* external = node.as<Apply>() != nullptr ? module[module.operand(id, 0)].as<External>() : nullptr;
  return external != nullptr && module.context().external(external->symbol);
}

// What an ONNX function leaves to its caller, and any symbol, is not known here.
inline bool is_self_contained(const Module& module, NodeId id) {
  bool closed = effect_of(module, id) == Effect::pure && scan_symbols({module, id}, false).undefined.empty();
  for_each_node(Fragment(module, id), [&](NodeId inner) {
    const auto* global = module[inner].as<Global>();
    closed =
        closed && !attributes_in(module[inner].kind).has_references() && (!global || module[global->function].kernel);
  });
  return closed;
}

// The nodes to run, in order, for the tensors that `root` gives: constants, and the tuples, sequences and shapes made
// of them. Nothing if it needs anything else.
inline std::optional<NodeIds> constant_program(const Module& module, NodeId root) {
  const auto may_be_tensor = [](Type type) { return type.is_any() || type.as<TensorType>() != nullptr; };
  if (!is_runnable(module, root)) return std::nullopt;
  if (!std::ranges::all_of(result_types(module[root].type, result_count_of(module, root)), may_be_tensor))
    return std::nullopt;
  NodeIds steps;
  HashSet<NodeId> done;
  std::int64_t calls = 0;
  // Each entry says whether its operands have been pushed.
  for (std::vector<std::pair<NodeId, bool>> pending = {{root, false}}; !pending.empty();) {
    const auto [id, is_expanded] = pending.back();
    pending.back().second = true;
    if (is_expanded || done.contains(id)) {
      if (done.insert(id).second) steps.push_back(id);
      pending.pop_back();
      continue;
    }
    const Node& node = module[id];
    const bool is_part = node.type.as<TensorType>() == nullptr && (is_runnable(module, id) || node.as<Projection>());
    if (node.as<Constant>() ? !constant_value(module, id) : id != root && !is_leaf(node) && !is_part)
      return std::nullopt;
    if (!is_leaf(node) && ++calls > limits::edited_sequence_length) return std::nullopt;
    for (const NodeId operand : captures_of({module, id})) pending.emplace_back(operand, false);
  }
  const bool closed = std::ranges::all_of(steps, [&](NodeId id) { return is_self_contained(module, id); });
  return closed ? std::optional(steps) : std::nullopt;
}

}  // namespace pleat::detail
