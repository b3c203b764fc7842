// Rules for operators that keep the elements in order.
#pragma once

#include "pleat/ops/math/arithmetic.hpp"
#include "pleat/ops/reduction/reduce.hpp"
#include "pleat/ops/rewrites/common.hpp"
#include "pleat/ops/shape.hpp"

namespace pleat::onnx::rewrites {

/// The permutation of the Transpose `id`, whose operand has a known rank or which states one; else nothing.
inline std::optional<Ints> order_of(const Module& module, NodeId id) {
  const auto transpose = as_call<Transpose>(module, id);
  return transpose && module[id].type.has_rank() ? transpose->order(module[id].type.rank()) : std::nullopt;
}

/// True if the call `id` gives the elements of its first operand in their order, under another shape.
inline bool keeps_order(const Module& module, NodeId id) {
  if (is_call_of<Reshape, Flatten, Squeeze, Unsqueeze>(module, id)) return true;
  if (!is_call_of<Transpose, Gather, Expand>(module, id)) return false;
  const Type from = module[module.operand(id, 0)].type;
  if (!from.has_rank() || !is_plain(from.dtype())) return false;
  if (const auto gather = as_call<Gather>(module, id)) {
    return module[module.operand(id, 1)].type.count() == 1 && from[*wrap_index(gather->axis, from.rank())] == 1;
  }
  const auto order = order_of(module, id);
  if (!order) return from.count() == module[id].type.count();
  Ints moved;
  std::ranges::copy_if(*order, std::back_inserter(moved), [&](std::int64_t i) { return !(from[to_index(i)] == 1); });
  return std::ranges::is_sorted(moved);
}

/// Matches the calls that may keep the order of `inner`. Only those for which `keeps_order` holds do.
template <class Inner>
constexpr auto maybe_reshaped(Inner inner) {
  return op_on<Reshape, Flatten, Squeeze, Unsqueeze, Transpose, Gather, Expand>(inner);
}

/// Matches a call that keeps the order of `inner`.
template <class Inner>
constexpr auto reshaped(Inner inner) {
  return where(maybe_reshaped(inner), &keeps_order);
}

/// The axis at which the call `id` has a -1, if it is a Reshape. It fails unless all its other sizes are positive.
inline std::optional<std::size_t> inferred_axis(const Module& module, NodeId id) {
  const Dims* target = is_call_of<Reshape>(module, id) ? module[module.operand(id, 1)].type.elements() : nullptr;
  for (std::size_t axis = 0; target != nullptr && axis < target->size(); ++axis) {
    if ((*target)[axis] == -1) return axis;
  }
  return std::nullopt;
}

/// A constant list that reshapes the shape `from` to `dims` for all sizes, 0 included. If there is an `inferred` axis,
/// all others are known to be positive.
inline std::optional<Ints> constant_target(Span<Dim> from, Span<Dim> dims, std::optional<std::size_t> inferred) {
  Ints target;
  bool may_be_zero = false;
  for (std::size_t axis = 0; axis < dims.size(); ++axis) {
    const bool is_copy = axis < from.size() && dims[axis] == from[axis];
    target.push_back(dims[axis].literal() > 0 ? dims[axis].offset() : is_copy ? 0 : -1);
    if (target.back() == 0 && inferred.value_or(axis) == axis && !provably_less(0, dims[axis])) may_be_zero = true;
  }
  const auto open = std::ranges::count(target, -1);
  return open == 0 || (open == 1 && !may_be_zero) ? std::optional(target) : std::nullopt;
}

/// The axes of size 1 that `longer` has beyond `shorter`; nothing if they differ otherwise, or not at all.
inline std::optional<Ints> added_axes(Span<Dim> shorter, Span<Dim> longer) {
  Ints added;
  for (std::size_t axis = 0; axis < longer.size(); ++axis) {
    const std::size_t next = axis - added.size();
    if (next < shorter.size() && shorter[next] == longer[axis]) continue;
    if (!(longer[axis] == 1)) return std::nullopt;
    added.push_back(to_signed(axis));
  }
  return !added.empty() && longer.size() - added.size() == shorter.size() ? std::optional(added) : std::nullopt;
}

/// `value` under the shape `dims`, by at most one call that reads no computed shape; no node if there is none.
inline NodeId emit_reshaped(Site& site, NodeId value, Span<Dim> dims, std::optional<std::size_t> inferred = {}) {
  const Type from = site.type(value);
  if (!value || (from.has_rank() && provably_equal(from.dims(), dims))) return value;
  if (!is_plain(from.dtype())) return {};
  if (from.has_rank()) {
    if (const auto axes = added_axes(from.dims(), dims)) return emit_on_axes<Unsqueeze>(site, value, *axes);
    if (const auto axes = added_axes(dims, from.dims())) return emit_on_axes<Squeeze>(site, value, *axes);
  }
  const auto target = constant_target(from.dims(), dims, inferred);
  return target ? site.emit(Reshape{}, {value, emit_list(site, *target)}) : NodeId();
}

/// `value` under the shape of the site's call, which `keeps_order` and gives as many elements.
inline NodeId emit_in_own_shape(Site& site, NodeId value) {
  const Type into = site.type(site.node());
  const auto inferred = inferred_axis(site.module(), site.node());
  const NodeId plain = into.has_rank() ? emit_reshaped(site, value, into.dims(), inferred) : NodeId();
  if (plain) return plain == value ? same_as(site, value) : plain;
  const auto reshape = as_call<Reshape>(site.module(), site.node());
  if (!reshape || !value) return {};
  // The call's own list serves, unless a 0 in it would now copy another size.
  const Dims* target = site.type(site.operand(1)).elements();
  bool means_the_same = target != nullptr;
  for (std::size_t axis = 0; means_the_same && axis < target->size(); ++axis) {
    means_the_same =
        provably_different((*target)[axis], 0) || site.type(value)[axis] == site.type(site.operand(0))[axis];
  }
  if (means_the_same || reshape->allowzero != 0) return site.emit_with(site.node(), 0, value);
  if (site.version() < 14 || target == nullptr || !provably_equal(*target, into.dims())) return {};
  return site.emit(Reshape{{}, {}, 1}, {value, site.operand(1)});
}

/// reshape(reshape(x)) = reshape(x), for all calls that keep the order.
inline constexpr auto reshape_reshape = rule("reshape-reshape", maybe_reshaped(reshaped(x)), [](Match& m) {
  return keeps_order(m.module(), m.node()) ? emit_in_own_shape(m, m[x]) : NodeId();
});

/// The axes of the Unsqueeze `id`, if they are known and none counts from the back.
inline std::optional<Ints> forward_axes(const Match& m, NodeId id) {
  auto axes = m.version() < 13 ? m.attributes<Unsqueeze>(id).axes : ints_of(m.module(), m.module().operand(id, 1));
  if (!axes || axes->empty() || std::ranges::min(*axes) < 0 || std::ranges::max(*axes) > most_indices) return {};
  std::ranges::sort(*axes);
  return axes;
}

/// Unsqueeze(Unsqueeze(x, a), b) = Unsqueeze(x, b and a moved past b), which needs no rank.
inline constexpr auto unsqueeze_unsqueeze =
    rule("reshape-reshape", op_on<Unsqueeze>(both(y, op_on<Unsqueeze>(x))), [](Match& m) -> NodeId {
      auto axes = forward_axes(m, m[y]);
      const auto outer = forward_axes(m, m.node());
      if (!axes || !outer) return {};
      for (const std::int64_t added : *outer) {
        for (std::int64_t& axis : *axes) axis += axis >= added ? 1 : 0;
      }
      axes->insert(axes->end(), outer->begin(), outer->end());
      std::ranges::sort(*axes);
      return emit_on_axes<Unsqueeze>(m, m[x], *axes);
    });

/// Reshape(x, computed) = Reshape(x, constant), with 0 and -1 where they are exact.
inline constexpr auto reshape_target = rule("reshape-target", op<Reshape>(x, y), [](Match& m) -> NodeId {
  const Type into = m.type(m.node());
  if (m.module()[m[y]].as<pleat::Constant>() != nullptr || !into.has_rank() || same_shape(m.type(m[x]), into))
    return {};
  return emit_reshaped(m, m[x], into.dims(), inferred_axis(m.module(), m.node()));
});

/// reshape(Gather(x, i)) = Gather(x, reshape(i)), if only the axes that come from the constant i change.
inline constexpr auto gather_reshape =
    rule("gather-reshape", maybe_reshaped(single_use(both(y, op<Gather>(x, constant(z))))), [](Match& m) -> NodeId {
      const Type from = m.type(m[x]);
      const Type into = m.type(m.node());
      if (!from.has_rank() || !into.has_rank() || into.rank() + 1 < from.rank()) return {};
      const std::size_t before = *wrap_index(m.attributes<Gather>(m[y]).axis, from.rank());
      const auto shape = literals(into.dims().subspan(before, into.rank() + 1 - from.rank()));
      if (!shape || element_count(*shape) != m.value(m[z]).count() || !keeps_order(m.module(), m.node())) return {};
      const NodeId merged = m.emit_with(m[y], 1, m.constant(m.value(m[z]).reshaped(*shape)));
      return same_shape(m.type(merged), into) ? merged : NodeId();
    });

/// reshape(f(x, c)) = f(x, reshape(c)), for arithmetic f with a constant c, if it only adds axes in front.
inline constexpr auto reshape_into_constant =
    rule("reshape-into-constant", op_on<Unsqueeze, Reshape>(single_use(both(y, op_on<Add, Sub, Mul, Div>(x)))),
         [](Match& m) {
           const Type from = m.type(m[y]);
           const Type into = m.type(m.node());
           if (!from.has_rank() || into.rank() <= from.rank()) return NodeId();
           auto dims = to<Dims>(from.dims());
           while (dims.size() < into.rank()) dims.insert(dims.begin(), 1);
           const std::size_t place = constant_value(m.module(), m[x]) ? 0 : 1;
           const Tensor value = constant_value(m.module(), m.module().operand(m[y], place));
           // Runtimes fuse a bias or a scale of floats only if it has the rank that exporters give it.
           if (!value || !is_integer(value.dtype()) || !provably_equal(dims, into.dims())) return NodeId();
           return m.emit_with(m[y], place, m.constant(with_rank(value, into.rank())));
         });

/// The most levels of calls that a reshape or a Transpose is moved through.
inline constexpr int most_levels = 8;

/// The place of the one operand of `id` that is no scalar, if `id` is an elementwise call that dies.
inline std::optional<std::size_t> only_tensor_operand(const Module& module, NodeId id) {
  if (!is_elementwise(module, id) || !has_single_use(module, id)) return std::nullopt;
  const NodeIds operands = module.operands(id);
  const auto is_wide = [&](NodeId each) {
    return each && (!module[each].type.has_rank() || module[each].type.rank() > 0);
  };
  if (std::ranges::count_if(operands, is_wide) != 1) return std::nullopt;
  const auto place = to_index(std::ranges::find_if(operands, is_wide) - operands.begin());
  return place == 0 || is_call_of<Add, Sub, Mul, Div>(module, id) ? std::optional(place) : std::nullopt;
}

/// `id` under the shape of the site's call, if elementwise calls lead from it to a constant or a reshape that takes it.
inline NodeId emit_reshaped_below(Site& site, NodeId id, int level = 0) {
  const Module& module = site.module();
  const Span<Dim> dims = site.type(site.node()).dims();
  if (const auto place = level < most_levels ? only_tensor_operand(module, id) : std::nullopt) {
    const NodeId moved = emit_reshaped_below(site, module.operand(id, *place), level + 1);
    return moved ? site.emit_with(id, *place, moved) : NodeId();
  }
  if (const Tensor value = constant_value(module, id)) {
    const auto shape = literals(dims);
    const bool fits = shape && element_count(*shape) == value.count() && is_plain(value.dtype());
    return fits && keeps_order(module, site.node()) ? site.constant(value.reshaped(*shape)) : NodeId();
  }
  if (!keeps_order(module, id) || !has_single_use(module, id) || !keeps_order(module, site.node())) return {};
  return emit_reshaped(site, module.operand(id, 0), dims, inferred_axis(module, site.node()));
}

/// reshape(f(reshape(x))) = f(reshape(x)) and reshape(f(c)) = f(reshape(c)), for elementwise calls f whose other
/// operands are scalars.
inline constexpr auto reshape_sink = rule("reshape-sink", maybe_reshaped(y), [](Match& m) {
  return m.type(m.node()).has_rank() && only_tensor_operand(m.module(), m[y]) ? emit_reshaped_below(m, m[y]) : NodeId();
});

/// Flatten(x) = Reshape(x, constant), where 0 and -1 are exact.
inline constexpr auto flatten_to_reshape = rule("flatten-to-reshape", op<Flatten>(x), [](Match& m) -> NodeId {
  const auto target = constant_target(m.type(m[x]).dims(), m.type(m.node()).dims(), std::nullopt);
  return target && is_plain(m.type(m[x]).dtype()) ? m.emit(Reshape{}, {m[x], emit_list(m, *target)}) : NodeId();
});

/// The reduction `y` with the other value of `keepdims`, if that gives the shape of the site's call.
template <class Op>
NodeId emit_other_keepdims(Match& m) {
  if (!is_call_of<Op>(m.module(), m[y])) return {};
  Op reduce = m.attributes<Op>(m[y]);
  reduce.keepdims = reduce.keepdims == 0 ? 1 : 0;
  const NodeId other = m.emit(reduce, m.module().operands(m[y]));
  return same_shape(m.type(other), m.type(m.node())) ? other : NodeId();
}

/// The rule `reduce-reshape` for these reductions.
template <class... Ops>
constexpr auto reshape_after() {
  return rule("reduce-reshape", op_on<Squeeze, Unsqueeze, Reshape, Flatten>(single_use(both(y, op_on<Ops...>(x)))),
              [](Match& m) {
                NodeId other;
                (void)((other = emit_other_keepdims<Ops>(m)) || ...);
                return other;
              });
}

/// reshape(Reduce(x, keepdims)) = Reduce(x, not keepdims), if that has the same shape.
inline constexpr auto reduce_reshape =
    reshape_after<ReduceSum, ReduceMean, ReduceMax, ReduceMin, ReduceProd, ReduceL2>();

/// The rules of this file.
inline constexpr auto reshape_rules = first_match(reshape_reshape, unsqueeze_unsqueeze, gather_reshape,
                                                  reshape_into_constant, reshape_sink, reduce_reshape, reshape_target);

}  // namespace pleat::onnx::rewrites
