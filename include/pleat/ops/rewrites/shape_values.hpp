// Rules for lists of sizes whose every element is known as an expression: each is read from the nearest source.
#pragma once

#include "pleat/ops/math/arithmetic.hpp"
#include "pleat/ops/math/comparison.hpp"
#include "pleat/ops/reduction/reduce.hpp"
#include "pleat/ops/rewrites/common.hpp"
#include "pleat/ops/shape.hpp"

namespace pleat::onnx::rewrites {

/// The elements of a scalar or list of sizes, if all are known and not all are literals; else null.
inline const Dims* sizes_in(Type type) {
  const Dims* sizes = type.elements();
  if (sizes == nullptr || type.dtype() != DType::i64 || type.rank() > 1) return nullptr;
  return std::ranges::all_of(*sizes, &Dim::is_known) && !literals(*sizes) ? sizes : nullptr;
}

/// Where each of `wanted` stands in `held`, side by side if possible; nothing if one is missing.
inline std::optional<Ints> positions_in(Span<Dim> held, Span<Dim> wanted) {
  const auto run = std::ranges::search(held, wanted, std::equal_to<>());
  const auto first = to_index(run.begin() - held.begin());
  if (!run.empty()) return axes_between(first, first + wanted.size());
  Ints positions;
  for (const Dim size : wanted) {
    positions.push_back(std::ranges::find_if(held, [&](Dim each) { return each == size; }) - held.begin());
    if (positions.back() == std::ssize(held)) return std::nullopt;
  }
  return positions;
}

/// True if each of `positions`, of which there are some, is one more than the last.
inline bool is_run(const Ints& positions) {
  return positions == axes_between(to_index(positions.front()), to_index(positions.back() + 1));
}

/// The elements of `list` at `positions`, as a scalar or a list.
inline NodeId emit_picked(Site& site, NodeId list, const Ints& positions, bool scalar) {
  return site.emit(Gather{}, {list, scalar ? site.constant(Tensor::scalar(positions[0])) : emit_list(site, positions)});
}

/// The lists of sizes that `id` is computed from, nearest first, as far as a short search finds them.
inline NodeIds lists_behind(const Module& module, NodeId id) {
  constexpr std::size_t most_searched = 24;
  NodeIds seen = {id};
  NodeIds lists;
  for (std::size_t i = 0; i < std::min(seen.size(), most_searched); ++i) {
    if (module[seen[i]].as<Call>() == nullptr || module.operand_count(seen[i]) > most_siblings) continue;
    for (const NodeId operand : module.operands(seen[i])) {
      if (!operand || module[operand].as<pleat::Constant>() || module[operand].type.elements() == nullptr) continue;
      if (std::ranges::count(seen, operand) > 0) continue;
      seen.push_back(operand);
      if (module[operand].type.dtype() == DType::i64 && module[operand].type.rank() == 1) lists.push_back(operand);
    }
  }
  return lists;
}

/// The Concat of `sizes`: constants for the literals and `emit_one(Dim)` for the others, unless that is no node.
inline NodeId emit_joined(Site& site, const Dims& sizes, FunctionRef<NodeId(Dim)> emit_one) {
  NodeIds pieces;
  Ints pending;
  HashMap<std::size_t, NodeId> made;
  const auto flush = [&] {
    if (!pending.empty()) pieces.push_back(emit_list(site, std::exchange(pending, {})));
  };
  for (const Dim size : sizes) {
    if (size.literal()) {
      pending.push_back(size.offset());
      continue;
    }
    flush();
    NodeId& piece = made[to_index(positions_in(sizes, {size})->front())];
    if (!piece) piece = emit_one(size);
    if (!piece) return {};
    pieces.push_back(piece);
  }
  flush();
  return site.emit(Concat{0}, pieces);
}

/// `sizes` as read from the shape of one of the function's first inputs; no node if none has them all.
inline NodeId emit_from_input(Site& site, Span<Dim> sizes, bool scalar) {
  const Module& module = site.module();
  NodeId input = module[module.function_of(site.node()).body].first;
  for (std::size_t i = 0; i < most_siblings && module[input].as<Parameter>(); ++i, input = module.next(input)) {
    const auto axes = positions_in(site.type(input).dims(), sizes);
    if (!axes) continue;
    const bool is_window = !scalar && is_run(*axes);
    if (is_window && axes->size() == site.type(input).rank()) return site.emit(Shape{}, {input});
    if (is_window && site.version() >= 15) return site.emit(Shape{axes->front(), axes->back() + 1}, {input});
    for (const NodeId user : module.use_count(input) <= most_siblings ? module.users(input) : NodeIds()) {
      const bool is_whole = is_call_of<Shape>(module, user) && site.type(user)[0] == to_signed(site.type(input).rank());
      if (is_whole && is_visible(module, user, site.node())) return emit_picked(site, user, *axes, scalar);
    }
    return emit_picked(site, site.emit(Shape{}, {input}), *axes, scalar);
  }
  return {};
}

/// True if `id` is the Shape of an input.
inline bool measures_input(const Module& module, NodeId id) {
  return is_call_of<Shape>(module, id) && module[module.operand(id, 0)].as<Parameter>() != nullptr;
}

/// The operators that shape arithmetic is written in.
inline constexpr auto plumbing =
    op_on<Shape, Gather, Slice, Concat, Squeeze, Unsqueeze, Reshape, Expand, Cast, Where, Add, Sub, Mul, Div, Neg>(x);

/// f(list) = Gather(list, i), or a Concat of earlier pieces, however many steps f has.
inline constexpr auto shape_shortcut = rule("shape-shortcut", plumbing, [](Match& m) -> NodeId {
  const Dims* sizes = sizes_in(m.type(m.node()));
  if (sizes == nullptr) return {};
  const NodeIds lists = lists_behind(m.module(), m.node());
  const NodeIds operands = m.module().operands(m.node());
  for (const NodeId list : lists) {
    const auto positions = positions_in(*m.type(list).elements(), *sizes);
    if (!positions || std::ranges::count(operands, list) > 0) continue;
    return emit_picked(m, list, *positions, m.type(m.node()).rank() == 0);
  }
  if (sizes->size() < 2 || is_call_of<Concat>(m.module(), m.node())) return {};
  return emit_joined(m, *sizes, [&](Dim size) {
    const auto* found =
        std::ranges::find_if(lists, [&](NodeId list) { return provably_equal(*m.type(list).elements(), {size}); });
    return found != lists.end() ? *found : NodeId();
  });
});

/// Sizes of an inner value = those of an input, where they are proved equal.
inline constexpr auto shape_from_input = rule("shape-from-input", plumbing, [](Match& m) -> NodeId {
  const Dims* sizes = sizes_in(m.type(m.node()));
  if (sizes == nullptr || measures_input(m.module(), m.node())) return {};
  if (const NodeId read = emit_from_input(m, *sizes, m.type(m.node()).rank() == 0)) {
    return m.balance(read).calls < (measures_input(m.module(), m[x]) ? 0 : 1) ? read : NodeId();
  }
  if (sizes->size() < 2) return {};
  return m.if_smaller(emit_joined(m, *sizes, [&](Dim size) { return emit_from_input(m, {size}, false); }));
});

/// Shape(x)[a:b] = Shape(x, a, b), from opset 15 on.
inline constexpr auto shape_window =
    rule("shape-window", op_on<Gather, Slice>(single_use(op<Shape>(x))), [](Match& m) -> NodeId {
      const Dims* sizes = sizes_in(m.type(m.node()));
      const auto axes = sizes != nullptr ? positions_in(m.type(m[x]).dims(), *sizes) : std::nullopt;
      if (!axes || m.version() < 15 || m.type(m.node()).rank() == 0 || !is_run(*axes)) return {};
      return m.emit(Shape{axes->front(), axes->back() + 1}, {m[x]});
    });

/// ReduceProd(Shape(x)) = Size(x).
inline constexpr auto size_of_shape =
    rule("size-of-shape", op<ReduceProd>(both(y, op<Shape>(x))), [](Match& m) -> NodeId {
      const bool is_whole = m.type(m[x]).has_rank() && m.type(m[y])[0] == to_signed(m.type(m[x]).rank());
      const bool is_scalar = m.type(m.node()).has_rank() && m.type(m.node()).rank() == 0;
      // Runtimes have a Size for fewer element types than a Shape.
      const DType dtype = m.type(m[x]).dtype();
      const bool is_sized = is_plain(dtype) && !kernels::is_narrow_float(dtype) && m.type(m[x]).rank() > 0;
      return is_whole && is_scalar && is_sized ? m.emit(Size{}, {m[x]}) : NodeId();
    });

/// Expand(x, computed) = Expand(x, constant), with a 1 for each size that stays.
inline constexpr auto expand_target = rule("expand-target", op<Expand>(x, y), [](Match& m) -> NodeId {
  const Type from = m.type(m[x]);
  const Type into = m.type(m.node());
  if (m.value(m[y]) || !from.has_rank() || !into.has_rank()) return {};
  Ints target;
  for (std::size_t axis = 0; axis < into.rank(); ++axis) {
    const std::size_t back = into.rank() - axis;
    const bool stays = back <= from.rank() && from[from.rank() - back] == into[axis];
    if (!stays && !into[axis].literal()) return {};
    target.push_back(stays ? 1 : into[axis].offset());
  }
  return m.emit(Expand{}, {m[x], emit_list(m, target)});
});

/// The rules of this file.
inline constexpr auto shape_value_rules =
    first_match(shape_from_input, shape_shortcut, shape_window, size_of_shape, expand_target);

}  // namespace pleat::onnx::rewrites
