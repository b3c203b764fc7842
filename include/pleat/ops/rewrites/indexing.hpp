// Rules for Gather, ScatterND and Pad.
#pragma once

#include "pleat/ops/indexing/gather_scatter.hpp"
#include "pleat/ops/indexing/pad.hpp"
#include "pleat/ops/rewrites/slices.hpp"

namespace pleat::onnx::rewrites {

/// Gather(value, indices) along `axis`; no node if the slabs may be too short for that to be as fast as a copy.
inline NodeId emit_slabs(Site& site, NodeId value, std::size_t axis, const Ints& indices) {
  constexpr std::int64_t shortest_slab = 16;
  std::int64_t slab = 1;
  for (const Dim size : site.type(value).dims().subspan(axis + 1)) {
    slab = saturating_multiply(slab, size.literal().value_or(1));
  }
  if (slab < shortest_slab || !is_plain(site.type(value).dtype())) return {};
  return site.emit(Gather{to_signed(axis)}, {value, emit_list(site, indices)});
}

/// Gather(x, [0, 1, ..., n - 1]) = x, along an axis of size n.
inline constexpr auto gather_whole = rule("gather-whole", op<Gather>(x, constant(y)), [](Match& m) -> NodeId {
  if (m.type(m[y]).rank() != 1 || !same_shape(m.type(m[x]), m.type(m.node()))) return {};
  const auto indices = ints_of(m.module(), m[y]);
  return indices && *indices == axes_between(0, indices->size()) ? same_as(m, m[x]) : NodeId();
});

/// Gather(Gather(x, i), j) = Gather(x, i[j]), along one axis, for a constant list i and a constant j.
inline constexpr auto gather_gather =
    rule("gather-gather", op<Gather>(single_use(both(y, op<Gather>(x, constant(z)))), constant(w)), [](Match& m) {
      const auto axis = [&](NodeId id) { return wrap_index(m.attributes<Gather>(id).axis, m.type(m[x]).rank()); };
      if (m.type(m[z]).rank() != 1 || !axis(m[y]) || axis(m[y]) != axis(m.node())) return NodeId();
      const Tensor indices = evaluated(m.module(), Gather{}, {m.value(m[z]), m.value(m[w])});
      return indices ? m.emit_with(m[y], 1, m.constant(indices)) : NodeId();
    });

/// Concat(pieces of Split(x) in any order) = Gather(x, indices), as in a roll.
inline constexpr auto pieces_to_gather = rule("pieces-to-gather", op_on<Concat>(x), [](Match& m) -> NodeId {
  const Module& module = m.module();
  const NodeId split = split_behind(module, m[x]);
  const auto axis = split ? axis_of(module, split) : std::nullopt;
  if (!axis || axis != axis_of(module, m.node())) return {};
  const NodeId whole = module.operand(split, 0);
  if (m.type(m.node())[*axis].literal().value_or(INT64_MAX) > most_indices) return {};
  SmallVector<Dim> starts = {0};
  for (const Type piece : result_types(m.type(split), result_count_of(module, split))) {
    starts.push_back(starts.back() + piece[*axis]);
  }
  Ints indices;
  for (const NodeId part : module.operands(m.node())) {
    if (split_behind(module, part) != split || !starts.back().literal()) return {};
    const std::size_t piece = module[part].as<Projection>()->index;
    if (!starts[piece].literal() || !starts[piece + 1].literal()) return {};
    for (std::int64_t i = starts[piece].offset(); i < starts[piece + 1].offset(); ++i) indices.push_back(i);
  }
  return m.if_smaller(emit_slabs(m, whole, *axis, indices));
});

/// Reshape(Expand(Unsqueeze(x))) = Gather(x, [0, 0, ..., 1, 1, ...]), if it repeats each slab along one axis.
inline constexpr auto repeat_to_gather =
    rule("repeat-to-gather", op_on<Reshape>(single_use(both(y, op_on<Expand>(both(z, reshaped(x)))))), [](Match& m) {
      const Type from = m.type(m[x]);
      const Type into = m.type(m.node());
      if (!from.has_rank() || into.rank() != from.rank()) return NodeId();
      for (std::size_t axis = 0; axis < from.rank(); ++axis) {
        const auto size = from[axis].literal();
        const auto times = m.type(m[y])[axis + 1].literal();
        if (size < 1 || times < 2 || saturating_multiply(*size, *times) > most_indices) continue;
        auto dims = to<Dims>(from.dims());
        dims.insert(dims.begin() + axis + 1, 1);
        if (!provably_equal(dims, m.type(m[z]).dims())) continue;
        dims[axis + 1] = *times;
        if (!provably_equal(dims, m.type(m[y]).dims())) continue;
        Ints indices;
        for (std::int64_t i = 0; i < *size * *times; ++i) indices.push_back(i / *times);
        const NodeId repeated = emit_slabs(m, m[x], axis, indices);
        return same_shape(m.type(repeated), into) ? repeated : NodeId();
      }
      return NodeId();
    });

/// True if element i of the indices `id`, which are valid for an axis of `size`, names position (i / stride) % size.
inline bool counts_up(const Module& module, NodeId id, Dim size, Dim stride, int level = 0) {
  if (size == 1) return true;
  if (const auto values = ints_of(module, id); values && size.literal() > 0 && stride.literal() > 0) {
    for (std::int64_t i = 0; i < std::ssize(*values); ++i) {
      if ((*values)[to_index(i)] != i / stride.offset() % size.offset()) return false;
    }
    return true;
  }
  const Type type = module[id].type;
  if (is_call_of<Range>(module, id)) {
    return stride == 1 && type[0] == size && ints_of(module, module.operand(id, 0)) == Ints{0} &&
           ints_of(module, module.operand(id, 2)) == Ints{1};
  }
  constexpr int deepest = 8;
  if (level == deepest) return false;
  if (keeps_order(module, id)) return counts_up(module, module.operand(id, 0), size, stride, level + 1);
  const Type from = is_call_of<Expand>(module, id) ? module[module.operand(id, 0)].type : Type();
  for (std::size_t after = 0; after < std::min(from.rank(), type.rank()); ++after) {
    if (from[from.rank() - 1 - after] == size && type[type.rank() - 1 - after] == size &&
        product(type.dims().last(after)) == stride) {
      return counts_up(module, module.operand(id, 0), size, product(from.dims().last(after)), level + 1);
    }
  }
  return false;
}

/// ScatterND(x, every position in order, z) = z.
inline constexpr auto scatter_whole = rule("scatter-whole", op<ScatterND>(x, y, z), [](Match& m) -> NodeId {
  const Module& module = m.module();
  const Type indices = m.type(m[y]);
  if (m.attributes<ScatterND>(m.node()).reduction != "none" || !same_shape(m.type(m[x]), m.type(m[z]))) return {};
  if (indices.rank() < 2 || indices.rank() > m.type(m[x]).rank() + 1) return {};
  const std::size_t depth = indices.rank() - 1;
  const Span<Dim> grid = m.type(m[x]).dims().first(depth);
  if (!(indices[depth] == to_signed(depth)) || !provably_equal(indices.dims().first(depth), grid)) return {};
  const NodeIds columns = depth > 1 && axis_of(module, m[y]) == depth && is_call_of<Concat>(module, m[y])
                              ? module.operands(m[y])
                              : NodeIds{m[y]};
  if (columns.size() != depth) return {};
  for (std::size_t axis = 0; axis < depth; ++axis) {
    if (!(m.type(columns[axis])[depth] == 1)) return {};
    if (!counts_up(module, columns[axis], grid[axis], product(grid.subspan(axis + 1)))) return {};
  }
  return same_as(m, m[z]);
});

/// The widths before all axes and then after them, if `id` is a Pad and they are known.
inline std::optional<Ints> widths_of(const Module& module, NodeId id) {
  const auto pad = as_call<Pad>(module, id);
  if (!pad || !module[id].type.has_rank()) return std::nullopt;
  const std::size_t rank = module[id].type.rank();
  const auto widths = pad->pads ? pad->pads : ints_of(module, module.operand(id, 1));
  const auto listed = module.operand(id, 3) ? ints_of(module, module.operand(id, 3)) : axes_between(0, rank);
  const auto axes = listed ? wrap_axes(*listed, rank) : std::nullopt;
  // The rank may be a stated one, which inference has not compared with the widths.
  if (!widths || !axes || widths->size() != 2 * axes->size()) return std::nullopt;
  Ints all(2 * rank);
  for (std::size_t i = 0; i < widths->size(); ++i) {
    all[to_index((*axes)[i % axes->size()]) + i / axes->size() * rank] = (*widths)[i];
  }
  return all;
}

/// The value that the Pad `id` fills its border with, if that is a known constant and no width is negative.
inline std::optional<double> fill_of(const Module& module, NodeId id) {
  const auto widths = widths_of(module, id);
  if (!widths || widths->empty() || std::ranges::min(*widths) < 0) return std::nullopt;
  const Pad pad = *as_call<Pad>(module, id);
  if (pad.mode != "constant" || std::ranges::max(*widths) > limits::elements) return std::nullopt;
  return module.operand(id, 2) ? number_of(module, module.operand(id, 2)) : pad.value.value_or(0);
}

/// Pad(x, zeros) = x.
inline constexpr auto pad_nothing = rule("pad-nothing", op_on<Pad>(x), [](Match& m) {
  const auto widths = widths_of(m.module(), m.node());
  return widths && *widths == Ints(widths->size()) ? same_as(m, m[x]) : NodeId();
});

/// Pad(Pad(x, a, c), b, c) = Pad(x, a + b, c).
inline constexpr auto pad_pad = rule("pad-pad", op_on<Pad>(single_use(both(y, op_on<Pad>(x)))), [](Match& m) {
  const auto inner = fill_of(m.module(), m[y]);
  const auto outer = fill_of(m.module(), m.node());
  if (!inner || !outer || !same_number(*inner, *outer)) return NodeId();
  Ints widths = *widths_of(m.module(), m[y]);
  std::ranges::transform(widths, *widths_of(m.module(), m.node()), widths.begin(), std::plus<>());
  Pad pad = m.attributes<Pad>(m.node());
  if (pad.pads) pad.pads = widths;
  NodeIds operands = {m[x]};
  if (!pad.pads) operands.push_back(emit_list(m, widths));
  if (m.operand(2)) operands.push_back(m.operand(2));
  return m.emit(pad, operands);
});

/// The rules of this file.
inline constexpr auto indexing_rules =
    first_match(gather_whole, gather_gather, pieces_to_gather, repeat_to_gather, scatter_whole, pad_nothing, pad_pad);

}  // namespace pleat::onnx::rewrites
