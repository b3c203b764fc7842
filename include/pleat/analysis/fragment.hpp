// The part of a program that an analysis looks at.
#pragma once

#include "pleat/ir/queries.hpp"

namespace pleat {

/// A run of neighbouring nodes with all that they own: a function, a region, a dataflow block or one expression.
class Fragment {
 public:
  /// The nodes from `first` to `last`, which stand in one region.
  Fragment(const Module& module, NodeId first, NodeId last) : module_(module), first_(first), last_(last) {}
  /// One binding.
  Fragment(const Module& module, NodeId id) : Fragment(module, id, id) {}
  /// A region, parameters included.
  Fragment(const Module& module, RegionId id)
      : Fragment(module, id ? module[id].first : NodeId(), id ? module[id].last : NodeId()) {}
  /// The body of a function; nothing if it has none.
  Fragment(const Module& module, FunctionId id) : Fragment(module, module[id].body) {}

  /// The module.
  const Module& module() const { return module_; }
  /// The first node, or none.
  NodeId first() const { return first_; }
  /// The node after `id`, or none at the end.
  NodeId next(NodeId id) const { return id == last_ ? NodeId() : module_.next(id); }

 private:
  const Module& module_;
  NodeId first_;
  NodeId last_;
};

/// Calls `action(NodeId)` for each node in program order, a node's regions right after the node.
template <class Action>
void for_each_node(const Fragment& code, Action&& action) {
  for (NodeId id = code.first(); id; id = code.next(id)) {
    action(id);
    for (const RegionId inner : regions_in(code.module()[id].kind)) for_each_node(code.module(), inner, action);
  }
}

/// The nodes outside `code` that it reads, each once, in order of first use.
inline std::vector<NodeId> captures_of(const Fragment& code) {
  HashSet<NodeId> seen;
  std::vector<NodeId> outside;
  for_each_node(code, [&](NodeId id) {
    seen.insert(id);
    for (const NodeId operand : code.module().operands(id)) {
      if (operand && seen.insert(operand).second) outside.push_back(operand);
    }
  });
  return outside;
}

/// The dataflow blocks that stand directly in `code`.
inline std::vector<Fragment> dataflow_blocks(const Fragment& code) {
  const Module& module = code.module();
  std::vector<Fragment> blocks;
  NodeId first;
  for (NodeId id = code.first(); id; id = code.next(id)) {
    if (!module[id].dataflow) continue;
    if (!first) first = id;
    if (!code.next(id) || !module[code.next(id)].dataflow) blocks.emplace_back(module, std::exchange(first, {}), id);
  }
  return blocks;
}

/// The values of a dataflow block that are read after it, or inside a function literal. All its other values are
/// dataflow variables.
inline std::vector<NodeId> block_outputs(const Fragment& block) {
  HashSet<NodeId> members;
  for (NodeId id = block.first(); id; id = block.next(id)) members.insert(id);
  std::vector<NodeId> outputs;
  for (NodeId id = block.first(); id; id = block.next(id)) {
    const auto is_member = [&](NodeId user) { return members.contains(user); };
    if (!std::ranges::all_of(block.module().users(id), is_member)) outputs.push_back(id);
  }
  return outputs;
}

/// True for a value that needs no computing: a constant, a shape, a scalar, a function or operator as a value, or a
/// tuple.
inline bool is_leaf(const Node& node) {
  return node.as<Constant>() || node.as<ShapeLiteral>() || node.as<Scalar>() || node.as<Global>() ||
         node.as<External>() || node.as<OperatorValue>() || node.as<Tuple>();
}

/// True for a leaf without a name, which counts as part of the expression that reads it and not as a variable.
inline bool is_inline_leaf(const Module& module, NodeId id) {
  const Node& node = module[id];
  return node.name.empty() && is_leaf(node) && (node.as<Tuple>() == nullptr || module.use_count(id) == 1);
}

}  // namespace pleat
