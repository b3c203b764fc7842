// Rules for cutting tensors apart and joining them: Slice, Split and Concat.
#pragma once

#include "pleat/ops/rewrites/reshapes.hpp"

namespace pleat::onnx::rewrites {

/// What a Slice takes along one axis, going forwards. Where the size is known, the bounds lie within it.
struct Cut {
  std::int64_t axis = 0;
  std::int64_t start = 0;
  std::int64_t end = 0;
  std::int64_t step = 1;
};
/// The cuts of one Slice.
using Cuts = SmallVector<Cut, 2>;

/// True if the Slice `id` is known to go forwards along all its axes.
inline bool goes_forwards(const Module& module, NodeId id) {
  const auto steps = module.operand(id, 4) ? ints_of(module, module.operand(id, 4)) : Ints();
  return steps && std::ranges::all_of(*steps, [](std::int64_t step) { return step > 0; });
}

/// The cuts of `id`, if it is a Slice that goes forwards and whose arguments are all known; else none.
inline Cuts cuts_of(const Module& module, NodeId id) {
  const auto slice = as_call<Slice>(module, id);
  const Type from = slice ? module[module.operand(id, 0)].type : Type();
  if (!from.has_rank() || !goes_forwards(module, id)) return {};
  const auto argument = [&](std::size_t i, const std::optional<Ints>& otherwise) {
    return module.operand(id, i) ? ints_of(module, module.operand(id, i)) : otherwise;
  };
  const auto starts = argument(1, slice->starts);
  const auto ends = argument(2, slice->ends);
  if (!starts || !ends) return {};
  const auto axes = argument(3, slice->axes.value_or(axes_between(0, starts->size())));
  const auto steps = argument(4, Ints(starts->size(), 1));
  Cuts cuts;
  for (std::size_t i = 0; axes && i < starts->size(); ++i) {
    const std::size_t axis = *wrap_index((*axes)[i], from.rank());
    const auto place = [size = from[axis].literal()](std::int64_t index) {
      return size ? std::clamp<std::int64_t>(index < 0 ? index + *size : index, 0, *size) : index;
    };
    cuts.push_back({to_signed(axis), place((*starts)[i]), place((*ends)[i]), (*steps)[i]});
  }
  return cuts;
}

/// The Slice of `value` that makes `cuts`, in the form that the site's opset has.
inline NodeId emit_slice(Site& site, NodeId value, const Cuts& cuts) {
  const auto all = [&](std::int64_t Cut::*part) {
    Ints values;
    for (const Cut& cut : cuts) values.push_back(cut.*part);
    return values;
  };
  if (site.version() < 10) return site.emit(Slice{all(&Cut::start), all(&Cut::end), all(&Cut::axis)}, {value});
  NodeIds operands = {value};
  for (const auto part : {&Cut::start, &Cut::end, &Cut::axis}) operands.push_back(emit_list(site, all(part)));
  if (all(&Cut::step) != Ints(cuts.size(), 1)) operands.push_back(emit_list(site, all(&Cut::step)));
  return site.emit(Slice{}, operands);
}

/// The pieces of a new Split of `value`; none if that is not valid.
inline NodeIds emit_pieces(Site& site, NodeId value, std::int64_t axis, const Ints& sizes) {
  const NodeId split = site.version() < 13 ? site.emit(Split{axis, sizes}, {value}, sizes.size())
                                           : site.emit(Split{axis}, {value, emit_list(site, sizes)}, sizes.size());
  NodeIds pieces;
  for (std::size_t i = 0; split && i < sizes.size(); ++i) pieces.push_back(site.project(split, i));
  return pieces;
}

/// The readers of the site's first operand, itself included, that a replacement at the site could also replace.
inline NodeIds later_siblings(const Site& site) {
  const Module& module = site.module();
  const NodeId value = site.operand(0);
  NodeIds siblings;
  if (module.use_count(value) < 2 || module.use_count(value) > most_siblings || !is_plain(site.type(value).dtype())) {
    return siblings;
  }
  for (const NodeId user : module.users(value)) {
    const bool is_later =
        module.region_of(user) == module.region_of(site.node()) && !module.precedes(user, site.node());
    if (is_later && !module[user].pinned && module.operand(user, 0) == value) siblings.push_back(user);
  }
  return siblings;
}

/// Replaces each of `siblings` by the one of `values` at its place, and returns the value for the site's own call.
inline NodeId replace_all(Site& site, const NodeIds& siblings, const NodeIds& values) {
  NodeId own;
  for (std::size_t i = 0; i < values.size(); ++i) {
    siblings[i] == site.node() ? void(own = values[i]) : site.replace_too(siblings[i], values[i]);
  }
  return own;
}

/// The axis of the Concat or Split `id`, counted from the front; nothing if the rank is unknown.
inline std::optional<std::size_t> axis_of(const Module& module, NodeId id) {
  const auto split = as_call<Split>(module, id);
  const auto concat = as_call<Concat>(module, id);
  if (!split && !concat) return std::nullopt;
  return wrap_index(split ? split->axis : *concat->axis, module[split ? module.operand(id, 0) : id].type.rank());
}

/// The Split that `id` is a piece of; else no node.
inline NodeId split_behind(const Module& module, NodeId id) {
  const NodeId source = module[id].as<Projection>() != nullptr ? module.operand(id, 0) : NodeId();
  return is_call_of<Split>(module, source) && !module[id].unchecked ? source : NodeId();
}

/// Slice(x) = x, if it goes forwards and the shape stays.
inline constexpr auto slice_whole = rule("slice-whole", op_on<Slice>(x), [](Match& m) {
  return same_shape(m.type(m[x]), m.type(m.node())) && goes_forwards(m.module(), m.node()) ? same_as(m, m[x])
                                                                                           : NodeId();
});

/// x[a:b:s][c:d:t] = x[a + c * s : min(b, a + d * s) : s * t], and cuts along different axes make one Slice.
inline constexpr auto slice_slice = rule("slice-slice", op_on<Slice>(both(y, op_on<Slice>(x))), [](Match& m) -> NodeId {
  const Module& module = m.module();
  const auto is_cut = [&](NodeId user) { return !cuts_of(module, user).empty(); };
  if (module.use_count(m[y]) > most_siblings || !std::ranges::all_of(module.users(m[y]), is_cut)) return {};
  Cuts cuts = cuts_of(module, m[y]);
  if (cuts.empty()) return {};
  for (const Cut& outer : cuts_of(module, m.node())) {
    Cut* inner = std::ranges::find(cuts, outer.axis, &Cut::axis);
    if (inner == cuts.end()) {
      cuts.push_back(outer);
      continue;
    }
    if (std::min({inner->start, inner->end, outer.start, outer.end}) < 0) return {};
    if (std::max(inner->step, outer.step) > most_indices) return {};
    const auto at = [&](std::int64_t i) { return saturating_add(inner->start, saturating_multiply(i, inner->step)); };
    *inner = {outer.axis, at(outer.start), std::min(inner->end, at(outer.end)), inner->step * outer.step};
  }
  return emit_slice(m, m[x], cuts);
});

/// Slice(Concat(..., x, ...)) = x, if it takes just that part.
inline constexpr auto slice_concat = rule("slice-concat", op_on<Slice>(both(y, op_on<Concat>(x))), [](Match& m) {
  const Cuts cuts = cuts_of(m.module(), m.node());
  const auto axis = axis_of(m.module(), m[y]);
  if (cuts.size() != 1 || axis != to_index(cuts[0].axis) || cuts[0].step != 1) return NodeId();
  if (m.module().operand_count(m[y]) > most_siblings) return NodeId();
  Dim start = 0;
  for (const NodeId part : m.module().operands(m[y])) {
    if (start == cuts[0].start && same_shape(m.type(part), m.type(m.node()))) return same_as(m, part);
    start = start + m.type(part)[*axis];
  }
  return NodeId();
});

/// x[0:a], x[a:b], ..., x[z:] = Split(x).
inline constexpr auto slices_to_split = rule("slices-to-split", op_on<Slice>(x), [](Match& m) -> NodeId {
  const NodeIds siblings = later_siblings(m);
  const Cuts own = siblings.size() > 1 ? cuts_of(m.module(), m.node()) : Cuts();
  if (own.size() != 1) return {};
  // Where two start at one place, the call itself is the one to take.
  std::map<std::int64_t, std::pair<std::int64_t, NodeId>> by_start;
  for (const NodeId sibling : siblings) {
    const Cuts cuts = cuts_of(m.module(), sibling);
    if (cuts.size() != 1 || cuts[0].axis != own[0].axis || cuts[0].step != 1 || cuts[0].end <= cuts[0].start) continue;
    if (sibling == m.node() || !by_start.contains(cuts[0].start)) by_start[cuts[0].start] = {cuts[0].end, sibling};
  }
  NodeIds chain;
  Ints sizes;
  std::int64_t covered = 0;
  for (; by_start.contains(covered); covered += sizes.back()) {
    sizes.push_back(by_start[covered].first - covered);
    chain.push_back(by_start[covered].second);
  }
  if (!(m.type(m[x])[to_index(own[0].axis)] == covered) || chain.size() < 2) return {};
  if (std::ranges::count(chain, m.node()) == 0) return {};
  return replace_all(m, chain, emit_pieces(m, m[x], own[0].axis, sizes));
});

/// Reshape(x[0]), ..., Reshape(x[n - 1]) = the Reshapes of the pieces of Split(x).
inline constexpr auto gathers_to_split = rule("gathers-to-split", op<Gather>(x, constant(y)), [](Match& m) -> NodeId {
  const Module& module = m.module();
  const NodeIds siblings = later_siblings(m);
  if (siblings.size() < 2 || !m.type(m[x]).has_rank()) return {};
  const std::int64_t axis = m.attributes<Gather>(m.node()).axis;
  auto dims = to<Dims>(m.type(m[x]).dims());
  if (!(std::exchange(dims[*wrap_index(axis, dims.size())], 1) == std::ssize(siblings))) return {};
  NodeIds chain(siblings.size());
  for (const NodeId sibling : siblings) {
    const auto gather = as_call<Gather>(module, sibling);
    const NodeId index = module.operand(sibling, 1);
    if (!gather || gather->axis != axis || m.type(index).rank() != 0 || !has_single_use(module, sibling)) return {};
    const auto place = wrap_index(m.integer(index).value_or(INT64_MAX), chain.size());
    // The Squeeze of each piece has to merge with its reader.
    const NodeId reader = module.users(sibling).front();
    if (!place || chain[*place] || !is_call_of<Reshape>(module, reader) || module[reader].pinned) return {};
    if (!m.type(reader).has_rank() || !constant_target(dims, m.type(reader).dims(), inferred_axis(module, reader))) {
      return {};
    }
    chain[*place] = sibling;
  }
  const auto front_axis = to_signed(*wrap_index(axis, dims.size()));
  NodeIds pieces = emit_pieces(m, m[x], front_axis, Ints(chain.size(), 1));
  for (NodeId& piece : pieces) piece = emit_on_axis<Squeeze>(m, piece, front_axis);
  return replace_all(m, chain, pieces);
});

/// Split(x) = x, if there is one piece.
inline constexpr auto split_whole = rule(
    "split-whole", op_on<Split>(x), [](Match& m) { return m.call().result_count == 1 ? same_as(m, m[x]) : NodeId(); });

/// Split(Concat(x, y, ...)) = x, y, ..., if it cuts at the seams.
inline constexpr auto split_concat = rule("split-concat", op_on<Split>(both(y, op_on<Concat>(x))), [](Match& m) {
  const NodeIds parts = m.module().operands(m[y]);
  const auto axis = axis_of(m.module(), m[y]);
  const auto fits = [&](NodeId part, Type piece) { return same_shape(m.type(part), piece); };
  const bool at_seams = axis && axis == axis_of(m.module(), m.node()) && parts.size() > 1 &&
                        std::ranges::equal(parts, result_types(m.type(m.node()), m.call().result_count), fits);
  const auto is_returned = [&](NodeId piece) { return m.module().is_returned(piece); };
  return at_seams && std::ranges::none_of(m.module().users(m.node()), is_returned) ? m.tuple(parts) : NodeId();
});

/// Concat(..., all pieces of Split(x) in order, ...) = Concat(..., x, ...).
inline constexpr auto concat_split = rule("concat-split", op_on<Concat>(x), [](Match& m) -> NodeId {
  const Module& module = m.module();
  const NodeIds parts = module.operands(m.node());
  NodeIds joined;
  std::size_t run = 0;
  for (std::size_t i = 0; i < parts.size(); ++i) {
    joined.push_back(parts[i]);
    const NodeId split = split_behind(module, parts[i]);
    const std::size_t index = split ? module[parts[i]].as<Projection>()->index : SIZE_MAX;
    run = index == 0 ? 1 : index == run && split == split_behind(module, parts[i - 1]) ? run + 1 : 0;
    if (run == 0 || run != result_count_of(module, split)) continue;
    if (!axis_of(module, split) || axis_of(module, split) != axis_of(module, m.node())) continue;
    joined.resize(joined.size() - std::exchange(run, 0));
    joined.push_back(module.operand(split, 0));
  }
  return joined.size() < parts.size() ? m.emit_like(m.node(), joined) : NodeId();
});

/// Concat(..., Concat(x, y), ...) = Concat(..., x, y, ...), along one axis.
inline constexpr auto concat_concat = rule("concat-concat", op_on<Concat>(x), [](Match& m) -> NodeId {
  const Module& module = m.module();
  NodeIds joined;
  for (const NodeId part : module.operands(m.node())) {
    // The limit keeps a long chain from being copied at each of its links.
    const bool opens = is_call_of<Concat>(module, part) && has_single_use(module, part) && axis_of(module, part) &&
                       axis_of(module, part) == axis_of(module, m.node()) && module.operand_count(part) < most_siblings;
    for (const NodeId each : opens ? module.operands(part) : NodeIds{part}) joined.push_back(each);
  }
  return joined.size() > m.size() ? m.emit_like(m.node(), joined) : NodeId();
});

/// The rules of this file.
inline constexpr auto slice_rules =
    first_match(slice_whole, slice_concat, slice_slice, slices_to_split, gathers_to_split, split_whole, split_concat,
                concat_split, concat_concat);

}  // namespace pleat::onnx::rewrites
