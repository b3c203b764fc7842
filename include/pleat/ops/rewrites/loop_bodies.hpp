// Rules that move work out of the body of a loop: unrolling and hoisting.
#pragma once

#include "pleat/ops/math/activation.hpp"
#include "pleat/ops/math/logic.hpp"
#include "pleat/ops/math/variadic.hpp"
#include "pleat/ops/rewrites/region_results.hpp"
#include "pleat/rewrite/copier.hpp"

namespace pleat::onnx::rewrites {

/// The number of trips that a Loop makes unless its body stops it, if that is known.
inline std::optional<std::int64_t> planned_trips(const Site& site, const LoopParts& loop) {
  const auto starts = loop.operands[1] ? site.integer(loop.operands[1]) : 1;
  const auto count = site.integer(loop.operands[0]);
  if (starts == 0 || (count && *count <= 0)) return 0;
  return starts ? count : std::nullopt;
}

/// True if a Loop makes exactly `trips` trips, and that many copies of its body are short and mean the same.
inline bool can_unroll(const Site& site, const LoopParts& loop, std::int64_t trips) {
  constexpr std::int64_t most_trips = 8;
  constexpr std::int64_t most_calls = 32;
  const Module& module = site.module();
  // Without a trip, runtimes take the shape of a stack from its declaration.
  if (trips > most_trips || (trips == 0 && loop.results.size() > loop.carried() + 1)) return false;
  const bool passes_condition = original_of(module, loop.results[0]) == loop.parameters[1];
  if (trips > 1 && !passes_condition && site.integer(loop.results[0]) != 1) return false;
  // The rank of the condition, and of a counter that is not declared a scalar, is the runtime's choice.
  const bool hides_condition = module.use_count(loop.parameters[1]) == (passes_condition ? 1U : 0U) &&
                               (!passes_condition || module.use_count(loop.results[0]) == 1);
  const bool counts_in_scalars = site.type(loop.parameters[0]).has_rank() && site.type(loop.parameters[0]).rank() == 0;
  if (!hides_condition || (module.use_count(loop.parameters[0]) > 0 && !counts_in_scalars)) return false;
  std::int64_t calls = 0;
  bool copies = effect_of(module, loop.body) == Effect::pure;
  for_each_node(module, loop.body, [&](NodeId id) {
    calls += module[id].as<Call>() != nullptr && id != loop.results[0] ? 1 : 0;
    copies = copies && !module[id].pinned && !module[id].unchecked && !attributes_in(module[id].kind).has_references();
  });
  return copies && (trips <= 1 || trips * calls <= most_calls);
}

/// Loop(n, body) = body(n - 1, ... body(0, ...)), for a small constant n.
inline constexpr auto loop_unroll = rule("loop-unroll", op_on<Loop>(anything), [](Match& m) -> NodeId {
  const Module& module = m.module();
  const auto loop = parts_of(module, m.node());
  const auto trips = loop ? planned_trips(m, *loop) : std::nullopt;
  if (!trips || !can_unroll(m, *loop, *trips)) return {};
  NodeIds values(loop->operands.begin() + 2, loop->operands.end());
  std::vector<NodeIds> stacks(loop->results.size() - 1 - loop->carried());
  Counterparts counterparts;
  for (std::int64_t trip = 0; trip < *trips; ++trip) {
    counterparts[loop->parameters[0]] = m.constant(Tensor::scalar(trip));
    counterparts[loop->parameters[1]] = m.constant(Tensor::scalar(true));
    for (std::size_t i = 0; i < values.size(); ++i) counterparts[loop->parameters[i + 2]] = values[i];
    Copier copier(m.rewriter(), counterparts, Copier::Mode::instance);
    const NodeId last = module[loop->body].last;
    for (NodeId id = module.next(loop->parameters.back()); id != last; id = module.next(id)) copier.copy(id);
    const NodeIds results = copier.operands_of(last);
    std::copy_n(results.begin() + 1, values.size(), values.begin());
    for (std::size_t i = 0; i < stacks.size(); ++i) {
      stacks[i].push_back(emit_on_axis<Unsqueeze>(m, results[1 + values.size() + i], 0));
    }
  }
  for (const NodeIds& stack : stacks) values.push_back(m.emit(Concat{0}, stack));
  return values.size() == 1 ? values.front() : m.tuple(values);
});

/// True if the call `id` succeeds on all operands of their types.
inline bool cannot_fail(const Module& module, NodeId id) {
  const Type type = module[id].type;
  const NodeIds operands = module.operands(id);
  const auto is_ranked = [&](NodeId each) {
    return each && module[each].type.has_rank() && is_plain(module[each].type.dtype());
  };
  if (!type.has_rank() || !is_plain(type.dtype()) || !std::ranges::all_of(operands, is_ranked)) return false;
  if (is_call_of<Shape, Size, Transpose, Flatten>(module, id)) return true;
  if (is_call_of<Unsqueeze>(module, id)) return operands.size() == 1 || ints_of(module, operands[1]);
  if (!is_elementwise(module, id) || is_call_of<Clip, PRelu, BitShift>(module, id)) return false;
  if (is_call_of<Div, Mod, Pow>(module, id) && !is_floating(type.dtype())) return false;
  return std::ranges::all_of(operands, [&](NodeId operand) {
    const Span<Dim> dims = module[operand].type.dims();
    return std::ranges::equal(dims, type.dims().last(dims.size()), [](Dim a, Dim b) { return a == 1 || a == b; });
  });
}

/// What a body computes from outer values alone is computed once before it, if it cannot fail or would run anyway.
inline constexpr auto loop_hoist = rule("loop-hoist", op_on<Loop, Scan>(anything), [](Match& m) -> NodeId {
  const Module& module = m.module();
  const RegionId body = m.call().attributes.regions().front();
  const auto loop = parts_of(module, m.node());
  const bool surely_runs = loop && planned_trips(m, *loop) > 0;
  const auto may_leave = [&](NodeId id) { return !module[id].pinned && !module.is_returned(id); };
  const auto is_inner = [&](NodeId id) { return id && module.region_of(id) == body; };
  for (const NodeId id : module.nodes(body)) {
    const auto* call = module[id].as<Call>();
    if (call == nullptr || module[id].unchecked || call->result_count != 1 || !may_leave(id)) continue;
    if (call->op->effect() != Effect::pure || !call->attributes.regions().empty()) continue;
    // Runtimes fuse a dequantization only with a reader in its own graph.
    if (call->op->definition->signature.keep_unfolded) continue;
    const NodeIds operands = module.operands(id);
    const bool is_invariant = std::ranges::all_of(operands, [&](NodeId operand) {
      return !is_inner(operand) || (module[operand].as<pleat::Constant>() != nullptr && may_leave(operand));
    });
    if (!is_invariant || !(surely_runs || cannot_fail(module, id))) continue;
    for (const NodeId operand : operands) {
      if (is_inner(operand)) m.rewriter().hoist(operand);
    }
    m.rewriter().hoist(id);
  }
  return {};
});

/// The rules of this file.
inline constexpr auto loop_body_rules = first_match(loop_hoist, loop_unroll);

}  // namespace pleat::onnx::rewrites
