// Rules that take results away from a Loop or an If.
#pragma once

#include "pleat/ops/control.hpp"
#include "pleat/ops/rewrites/transposes.hpp"

namespace pleat::onnx::rewrites {

/// The value that `id` is a copy of, or `id`.
inline NodeId original_of(const Module& module, NodeId id) {
  return is_call_of<Identity>(module, id) ? module.operand(id, 0) : id;
}

/// A Loop that has a parameter for each operand, and a result for each carried value.
struct LoopParts {
  RegionId body;
  /// The count, the condition, and the initial values.
  NodeIds operands;
  /// The counter, the condition, and the carried values.
  NodeIds parameters;
  /// The condition, the carried values, and the values to stack.
  NodeIds results;

  /// The number of carried values.
  std::size_t carried() const { return operands.size() - 2; }
};

/// The parts of `id`, if it is such a Loop and carries only tensors and sequences.
inline std::optional<LoopParts> parts_of(const Module& module, NodeId id) {
  const auto loop = as_call<Loop>(module, id);
  if (!loop) return std::nullopt;
  LoopParts parts{loop->body, module.operands(id), module.parameters(loop->body), module.results(loop->body)};
  if (parts.operands.size() < 2 || parts.parameters.size() != parts.operands.size()) return std::nullopt;
  if (parts.results.size() <= parts.carried() || std::ranges::count(parts.results, NodeId()) > 0) return std::nullopt;
  for (std::size_t i = 2; i < parts.operands.size(); ++i) {
    const Type type = module[parts.parameters[i]].type;
    if (!parts.operands[i] || (!type.as<TensorType>() && !type.as<SequenceType>())) return std::nullopt;
  }
  return parts;
}

/// For each result of `id`, the node that stands for it, or none if it is not read. Nothing if they cannot be told
/// apart or must stay.
inline std::optional<NodeIds> readers_of(const Module& module, NodeId id) {
  NodeIds readers(result_count_of(module, id));
  if (module[id].pinned) return std::nullopt;
  if (readers.size() == 1) return NodeIds{module.use_count(id) > 0 ? id : NodeId()};
  for (const NodeId user : module.users(id)) {
    const auto* projection = module[user].as<Projection>();
    if (projection == nullptr || module[user].pinned || module[user].unchecked || readers[projection->index])
      return std::nullopt;
    readers[projection->index] = user;
  }
  return readers;
}

/// Makes `region` return only its results at `kept`, then `more` if given, and erases what that leaves unused.
inline void keep_results(Rewriter& rewriter, RegionId region, Span<std::size_t> kept, NodeId more = {}) {
  const Module& module = rewriter.module();
  const NodeIds old = module.results(region);
  NodeIds results;
  std::vector<ResultLabel> labels;
  for (const std::size_t i : kept) {
    results.push_back(old[i]);
    if (!module[region].labels.empty()) labels.push_back(module[region].labels[i]);
  }
  if (more) results.push_back(more);
  if (more && !labels.empty()) labels.emplace_back();
  rewriter.set_results(region, results, std::move(labels));
  for (std::vector<NodeId> nodes = module.nodes(region); !nodes.empty(); nodes.pop_back()) {
    if (is_dead(module, nodes.back())) rewriter.erase(nodes.back());
  }
}

/// Hands the `readers` at `kept` over to the first results of `heir`, and erases `owner` with its other readers.
inline void hand_over(Rewriter& rewriter, NodeId owner, const NodeIds& readers, Span<std::size_t> kept, NodeId heir) {
  const Module& module = rewriter.module();
  for (std::size_t i = 0; i < kept.size(); ++i) {
    if (!readers[kept[i]]) continue;
    rewriter.replace(readers[kept[i]], result_count_of(module, heir) == 1 ? heir : rewriter.project(heir, i));
  }
  for (const NodeId reader : readers) {
    if (reader && module.is_alive(reader)) rewriter.erase(reader);
  }
  if (module.is_alive(owner)) rewriter.erase(owner);
}

/// A new Loop in front of `id`, with only the results at `kept`, and then the stack of `more` if given.
inline NodeId narrow_loop(Rewriter& rewriter, NodeId id, const LoopParts& loop, Span<std::size_t> kept,
                          NodeId more = {}) {
  SmallVector<std::size_t> yielded = {0};
  for (const std::size_t i : kept) yielded.push_back(i + 1);
  keep_results(rewriter, loop.body, yielded, more);
  NodeIds operands = {loop.operands[0], loop.operands[1]};
  for (std::size_t i = 0; i < loop.carried(); ++i) {
    std::ranges::binary_search(kept, i) ? operands.push_back(loop.operands[i + 2])
                                        : rewriter.erase(loop.parameters[i + 2]);
  }
  return rewriter.succeed(id, operands, kept.size() + (more ? 1 : 0));
}

/// The results of a Loop that are read, or that its condition, its effects or the read ones depend on.
inline SmallVector<std::size_t> needed_results(const Module& module, const LoopParts& loop, const NodeIds& readers) {
  HashMap<NodeId, NodeId> next_value;
  std::vector<NodeId> pending = {loop.results[0]};
  for (std::size_t i = 0; i < loop.carried(); ++i) next_value[loop.parameters[i + 2]] = loop.results[i + 1];
  const auto is_read_outside = [&](std::size_t i) { return readers[i] && module.use_count(readers[i]) > 0; };
  for (std::size_t i = 0; i < readers.size(); ++i) {
    if (is_read_outside(i)) pending.push_back(loop.results[i + 1]);
  }
  for (const NodeId id : module.nodes(loop.body)) {
    const Node& node = module[id];
    if (node.pinned || node.as<MatchCast>() || symbol_named_by(node) || effect_of(module, id) == Effect::impure) {
      pending.push_back(id);
    }
  }
  HashSet<NodeId> live;
  const auto need_operands = [&](NodeId id) { std::ranges::copy(module.operands(id), std::back_inserter(pending)); };
  while (!pending.empty()) {
    const NodeId id = pending.back();
    pending.pop_back();
    if (!id || module.region_of(id) != loop.body || !live.insert(id).second) continue;
    if (next_value.contains(id)) pending.push_back(next_value[id]);
    need_operands(id);
    for (const RegionId region : regions_in(module[id].kind)) for_each_node(module, region, need_operands);
  }
  SmallVector<std::size_t> needed;
  for (std::size_t i = 0; i < readers.size(); ++i) {
    if (is_read_outside(i) || (i < loop.carried() && live.contains(loop.parameters[i + 2]))) needed.push_back(i);
  }
  return needed;
}

/// A value that a Loop carries unchanged = its initial value, inside and after the Loop.
inline constexpr auto loop_unchanged_value = rule("loop-unchanged-value", op_on<Loop>(anything), [](Match& m) {
  const Module& module = m.module();
  const auto loop = parts_of(module, m.node());
  const auto readers = loop ? readers_of(module, m.node()) : std::nullopt;
  for (std::size_t i = 0; readers && i < loop->carried(); ++i) {
    const NodeId parameter = loop->parameters[i + 2];
    if (original_of(module, loop->results[i + 1]) != parameter || module[parameter].pinned) continue;
    // Older opsets can copy only tensors, which the writer may have to do.
    if (module[parameter].type.as<TensorType>() == nullptr) continue;
    m.rewriter().forward(parameter, loop->operands[i + 2]);
    if (!(*readers)[i]) continue;
    m.rewriter().forward((*readers)[i], loop->operands[i + 2]);
    if (module.use_count((*readers)[i]) == 0 && (*readers)[i] != m.node()) m.rewriter().erase((*readers)[i]);
  }
  return NodeId();
});

/// A Loop does not carry or stack what nothing needs.
inline constexpr auto loop_unused_result = rule("loop-unused-result", op_on<Loop>(anything), [](Match& m) -> NodeId {
  const auto loop = parts_of(m.module(), m.node());
  const auto readers = loop ? readers_of(m.module(), m.node()) : std::nullopt;
  if (!readers) return {};
  const auto kept = needed_results(m.module(), *loop, *readers);
  // Before opset 11 a Loop must carry something.
  if (kept.empty() || kept.size() == readers->size() || (m.version() < 11 && kept[0] >= loop->carried())) return {};
  hand_over(m.rewriter(), m.node(), *readers, kept, narrow_loop(m.rewriter(), m.node(), *loop, kept));
  return {};
});

/// Stacking a sequence that a Loop appends to = a stacked result of that Loop. Both fail or are empty without a trip.
inline constexpr auto loop_stacks_sequence =
    rule("loop-stacks-sequence", op<ConcatFromSequence>(single_use(x)), [](Match& m) -> NodeId {
      const Module& module = m.module();
      const auto* projection = module[m[x]].as<Projection>();
      const NodeId id = projection != nullptr ? module.operand(m[x], 0) : m[x];
      const std::size_t index = projection != nullptr ? projection->index : 0;
      const auto loop = parts_of(module, id);
      const auto readers = loop ? readers_of(module, id) : std::nullopt;
      const auto concat = m.attributes<ConcatFromSequence>(m.node());
      if (!readers || index >= loop->carried() || concat.new_axis != 1) return {};
      const NodeId append = loop->results[index + 1];
      if (!is_call_of<SequenceEmpty>(module, loop->operands[index + 2]) || !is_call_of<SequenceInsert>(module, append))
        return {};
      if (module.operand(append, 0) != loop->parameters[index + 2] || module.operand(append, 2)) return {};
      if (!has_single_use(module, append) || !has_single_use(module, loop->parameters[index + 2])) return {};
      const NodeId item = module.operand(append, 1);
      const auto axis = m.type(item).has_rank() ? wrap_index(*concat.axis, m.type(item).rank() + 1) : std::nullopt;
      if (!is_plain(m.type(item).dtype()) || (!axis && *concat.axis != 0)) return {};
      Ints order = axes_between(1, m.type(item).rank() + 1);
      order.insert(order.begin() + axis.value_or(0), 0);
      SmallVector<std::size_t> kept;
      for (std::size_t i = 0; i < readers->size(); ++i) {
        if (i != index) kept.push_back(i);
      }
      const NodeId heir = narrow_loop(m.rewriter(), id, *loop, kept, item);
      const NodeId stack = kept.empty() ? heir : m.project(heir, kept.size());
      m.rewriter().replace(m.node(), emit_transposed(m, stack, order));
      hand_over(m.rewriter(), id, *readers, kept, heir);
      return {};
    });

/// The value that result `i` of `branch` is a copy of, through a few copies.
inline NodeId source_of_result(const Module& module, RegionId branch, std::size_t i) {
  constexpr int most_copies = 8;
  NodeId value = module.operand(module[branch].last, i);
  for (int copies = 0; copies < most_copies; ++copies) value = original_of(module, value);
  return value;
}

/// An If does not return what nothing reads, and what both branches take from outside is read from there.
inline constexpr auto if_unused_result = rule("if-unused-result", [](Rewriter& rewriter, NodeId id) {
  const Module& module = rewriter.module();
  const auto readers = module[id].as<If>() != nullptr && !module[id].unchecked ? readers_of(module, id) : std::nullopt;
  if (!readers) return false;
  const If branch = *module[id].as<If>();
  const std::int64_t edits = rewriter.edits();
  SmallVector<std::size_t> kept;
  for (std::size_t i = 0; i < readers->size(); ++i) {
    const NodeId reader = (*readers)[i];
    const NodeId value = source_of_result(module, branch.then_region, i);
    if (reader && value && value == source_of_result(module, branch.else_region, i) &&
        module[value].type.as<TensorType>() != nullptr) {
      rewriter.forward(reader, value);
    }
    if (reader && module.use_count(reader) > 0) kept.push_back(i);
  }
  if (kept.empty() && edits != rewriter.edits() && effect_of(module, id) != Effect::impure) {
    hand_over(rewriter, id, *readers, {}, {});
  } else if (!kept.empty() && kept.size() < readers->size()) {
    keep_results(rewriter, branch.then_region, kept);
    keep_results(rewriter, branch.else_region, kept);
    hand_over(rewriter, id, *readers, kept, rewriter.succeed(id, module.operands(id), kept.size()));
  }
  return edits != rewriter.edits();
});

/// A constant that is returned twice, or from an inner region, needs a copy in a file. It is made here, where `fold`
/// sees it.
inline constexpr auto copy_constant_result = rule("fold", [](Rewriter& rewriter, NodeId id) {
  const Module& module = rewriter.module();
  if (module[id].as<Return>() == nullptr || !module.function_of(id).opset("")) return false;
  const std::int64_t edits = rewriter.edits();
  HashSet<NodeId> returned;
  for (std::size_t i = 0; i < module.operand_count(id); ++i) {
    const NodeId value = module.operand(id, i);
    if (!constant_value(module, value) || module[value].pinned) continue;
    if (returned.insert(value).second && module.region_of(value) == module.region_of(id)) continue;
    if (const NodeId copy = Site(rewriter, id).emit(Identity{}, {value})) rewriter.set_operand(id, i, copy);
  }
  return edits != rewriter.edits();
});

/// The rules of this file.
inline constexpr auto region_result_rules =
    first_match(loop_unchanged_value, loop_unused_result, loop_stacks_sequence, if_unused_result, copy_constant_result);

}  // namespace pleat::onnx::rewrites
