// Rules that compose Transposes, and move them until they meet.
#pragma once

#include "pleat/ops/linear/matmul.hpp"
#include "pleat/ops/math/arithmetic.hpp"
#include "pleat/ops/rewrites/reshapes.hpp"

namespace pleat::onnx::rewrites {

/// Transpose(value, order), or `value` if that changes nothing.
inline NodeId emit_transposed(Site& site, NodeId value, const Ints& order) {
  return !value || std::ranges::is_sorted(order) ? value : site.emit(Transpose{order}, {value});
}

/// The permutation that does `first` and then `second`.
inline Ints composed(const Ints& first, const Ints& second) {
  Ints order;
  for (const std::int64_t axis : second) order.push_back(first[to_index(axis)]);
  return order;
}

/// The permutation that undoes `order`.
inline Ints inverse_of(const Ints& order) {
  Ints inverse(order.size());
  for (std::size_t i = 0; i < order.size(); ++i) inverse[to_index(order[i])] = to_signed(i);
  return inverse;
}

/// What a Transpose does to the elements: it permutes blocks of neighbouring axes, whatever those axes are.
struct BlockOrder {
  /// The size of each block of the operand.
  Dims sizes;
  /// The permutation of the blocks.
  Ints order;

  /// The blocks of the Transpose `id`; none if it moves nothing or the shape is unknown.
  BlockOrder(const Module& module, NodeId id) {
    const Type from = module[module.operand(id, 0)].type;
    if (!from.has_rank() || !is_plain(from.dtype())) return;
    const Ints place = inverse_of(*order_of(module, id));
    Ints taken;
    for (std::size_t axis = 0; axis < from.rank(); ++axis) {
      if (!(from[axis] == 1)) taken.push_back(place[axis]);
    }
    const auto rank_among = [](const Ints& all, std::int64_t one) {
      return std::ranges::count_if(all, [&](std::int64_t each) { return each < one; });
    };
    Ints starts;
    std::int64_t previous = -2;
    for (std::size_t axis = 0; axis < from.rank(); ++axis) {
      if (from[axis] == 1) continue;
      const std::int64_t position = rank_among(taken, place[axis]);
      if (std::exchange(previous, position) + 1 != position) {
        starts.push_back(position);
        sizes.push_back(1);
      }
      sizes.back() = sizes.back() * from[axis];
    }
    for (const std::int64_t start : starts) order.push_back(rank_among(starts, start));
    order = inverse_of(order);
  }

  /// The same move backwards.
  void invert() {
    Dims moved;
    for (const std::int64_t block : order) moved.push_back(sizes[to_index(block)]);
    sizes = moved;
    order = inverse_of(order);
  }

  /// The permutation that does this to a tensor of shape `dims`; nothing if an axis straddles two blocks.
  std::optional<Ints> on(Span<Dim> dims) const {
    if (sizes.size() < 2) return std::nullopt;
    SmallVector<std::size_t> bounds = {0};
    for (const Dim size : sizes) {
      std::size_t end = bounds.back();
      for (Dim covered = 1; !(covered == size); covered = covered * dims[end++]) {
        if (end == dims.size()) return std::nullopt;
      }
      bounds.push_back(end);
    }
    if (!(product(dims.subspan(bounds.back())) == 1)) return std::nullopt;
    bounds.back() = dims.size();
    Ints axes;
    for (const std::int64_t block : order) {
      for (const std::int64_t axis : axes_between(bounds[to_index(block)], bounds[to_index(block) + 1])) {
        axes.push_back(axis);
      }
    }
    return axes;
  }
};

/// Transpose(x, identity) = x.
inline constexpr auto transpose_identity = rule("transpose-identity", op<Transpose>(x), [](Match& m) {
  const auto order = order_of(m.module(), m.node());
  return order && std::ranges::is_sorted(*order) ? same_as(m, m[x]) : NodeId();
});

/// Transpose(Transpose(x, p), q) = Transpose(x, p[q]).
inline constexpr auto transpose_transpose =
    rule("transpose-transpose", op<Transpose>(both(y, op<Transpose>(x))), [](Match& m) -> NodeId {
      const auto first = order_of(m.module(), m[y]);
      const auto second = order_of(m.module(), m.node());
      return first && second ? m.emit(Transpose{composed(*first, *second)}, {m[x]}) : NodeId();
    });

/// Matches what the Transpose `y` makes of the reshaped `x`, if nothing else reads the steps.
inline constexpr auto reshaped_and_transposed = single_use(both(y, op<Transpose>(single_use(reshaped(x)))));

/// reshape(Transpose(reshape(x))) = reshape(Transpose(x)), if the blocks that move are whole axes of x.
inline constexpr auto transpose_before_reshape =
    rule("reshape-transpose-reshape", maybe_reshaped(reshaped_and_transposed), [](Match& m) -> NodeId {
      const auto order = BlockOrder(m.module(), m[y]).on(m.type(m[x]).dims());
      return order && keeps_order(m.module(), m.node()) ? emit_in_own_shape(m, emit_transposed(m, m[x], *order))
                                                        : NodeId();
    });

/// reshape(Transpose(reshape(x))) = Transpose(reshape(x)), if the blocks that move are whole axes of the result.
inline constexpr auto transpose_after_reshape =
    rule("reshape-transpose-reshape", maybe_reshaped(reshaped_and_transposed), [](Match& m) -> NodeId {
      BlockOrder blocks(m.module(), m[y]);
      blocks.invert();
      const auto back = blocks.on(m.type(m.node()).dims());
      if (!back || !keeps_order(m.module(), m.node())) return {};
      Dims dims;
      for (const std::int64_t axis : *back) dims.push_back(m.type(m.node())[to_index(axis)]);
      return emit_transposed(m, emit_reshaped(m, m[x], dims), inverse_of(*back));
    });

/// The permutation of `rank` axes, at least 2, that swaps the last two.
inline Ints matrix_swap(std::size_t rank) {
  Ints swapped = axes_between(0, rank);
  std::swap(swapped[rank - 2], swapped[rank - 1]);
  return swapped;
}

/// True if the Transpose `id` only swaps the last two axes for a MatMul, which runtimes do within the product.
inline bool fuses_with_product(const Module& module, NodeId id) {
  const std::size_t rank = module[id].type.rank();
  if (rank < 2 || module.use_count(id) != 1 || !is_call_of<MatMul>(module, module.users(id).front())) return false;
  return order_of(module, id) == matrix_swap(rank);
}

/// Transpose(reshape(Transpose(x))) = reshape(Transpose(x)), if the blocks that move are whole axes of x.
inline constexpr auto transpose_reshape_transpose =
    rule("transpose-reshape-transpose", op<Transpose>(single_use(reshaped(single_use(both(y, op<Transpose>(x)))))),
         [](Match& m) -> NodeId {
           const auto second = BlockOrder(m.module(), m.node()).on(m.type(m[y]).dims());
           if (!second || fuses_with_product(m.module(), m.node())) return {};
           const NodeId moved = m.emit(Transpose{composed(*order_of(m.module(), m[y]), *second)}, {m[x]});
           return emit_reshaped(m, moved, m.type(m.node()).dims());
         });

/// True if a Transpose may move through the call `id`, which is `level` calls below it.
inline bool lets_through(const Module& module, NodeId id, int level) {
  return level < most_levels && is_elementwise(module, id) && has_single_use(module, id);
}

/// True if a Transpose that is moved into `id` meets another one.
inline bool meets_transpose(const Module& module, NodeId id, int level = 0) {
  if (!id || !lets_through(module, id, level)) return is_call_of<Transpose>(module, id);
  return std::ranges::any_of(module.operands(id),
                             [&](NodeId each) { return meets_transpose(module, each, level + 1); });
}

/// Transpose(id, order), with the Transpose moved as far as it goes. `id` may have fewer axes, and then broadcasts.
inline NodeId emit_sunk(Site& site, NodeId id, const Ints& order, int level = 0) {
  const Module& module = site.module();
  const Type type = site.type(id);
  if (!type.has_rank() || type.rank() > order.size() || !is_plain(type.dtype())) return {};
  if (type.count() == 1) return id;
  if (const Tensor value = constant_value(module, id)) {
    return site.constant(with_rank(value, order.size()).transposed(order));
  }
  if (type.rank() < order.size()) return {};
  if (const auto first = order_of(module, id))
    return emit_transposed(site, module.operand(id, 0), composed(*first, order));
  if (!lets_through(module, id, level) || !meets_transpose(module, id, level)) return emit_transposed(site, id, order);
  NodeIds operands = module.operands(id);
  for (NodeId& operand : operands) {
    if (!operand) continue;
    operand = emit_sunk(site, operand, order, level + 1);
    if (!operand) return {};
  }
  return site.emit_like(id, operands);
}

/// Transpose(f(Transpose(x), c)) = f(Transpose(Transpose(x)), Transpose(c)), for elementwise f, if calls cancel.
inline constexpr auto transpose_sink = rule("transpose-sink", op<Transpose>(x), [](Match& m) -> NodeId {
  const auto order = order_of(m.module(), m.node());
  if (!order || !lets_through(m.module(), m[x], 0) || !meets_transpose(m.module(), m[x])) return {};
  const NodeId sunk = emit_sunk(m, m[x], *order);
  return sunk == m[x] ? same_as(m, sunk) : m.if_smaller(sunk);
});

/// f(Transpose(x, p), Transpose(y, p)) = Transpose(f(x, y), p).
inline constexpr auto transpose_both =
    rule("transpose-both", op_on<Add, Sub, Mul, Div>(single_use(both(y, op<Transpose>(x)))), [](Match& m) -> NodeId {
      const auto order = order_of(m.module(), m[y]);
      if (!order || order != order_of(m.module(), m.operand(1)) || !has_single_use(m.module(), m.operand(1))) return {};
      return m.emit(Transpose{order}, {m.emit_like(m.node(), {m[x], m.module().operand(m.operand(1), 0)})});
    });

/// The rules of this file.
inline constexpr auto transpose_rules =
    first_match(transpose_identity, transpose_transpose, transpose_before_reshape, transpose_after_reshape,
                transpose_reshape_transpose, transpose_sink, transpose_both);

}  // namespace pleat::onnx::rewrites
