// Between one tensor and a sequence of its pieces: SplitToSequence and ConcatFromSequence.
#pragma once

#include "pleat/ops/control/sequences.hpp"
#include "pleat/ops/shape/joining.hpp"
#include "pleat/ops/shape/reshape.hpp"

namespace pleat::onnx {

/// Cuts a tensor into pieces of listed sizes, or of one size with a smaller last piece. Without sizes each piece has
/// size 1, and only then does `keepdims` = 0 drop the axis.
struct SplitToSequence {
  static constexpr Signature signature{.name = "SplitToSequence", .versions = since(11), .inputs = {1, 2}};
  std::int64_t axis = 0;
  std::int64_t keepdims = 1;
  static constexpr auto fields(auto list) {
    return list(field("axis", &SplitToSequence::axis), field("keepdims", &SplitToSequence::keepdims));
  }

  Type infer(Inference& in) const {
    require_indices(in, 1);
    if (!in[0].has_rank() || is_disputed(in.has(1), in[1])) return sequence_of(in, in.types().tensor(in[0].dtype()));
    const auto cut = wrap_index(axis, in[0].rank());
    if (!cut) return in.invalid("the axis is out of range");
    auto dims = to<Dims>(in[0].dims());
    dims[*cut] = in.has(1) ? Dim() : 1;
    if (!in.has(1) && keepdims == 0) dims.erase(dims.begin() + *cut);
    return sequence_of(in, in.types().tensor(in[0].dtype(), dims));
  }

  Result<Value> execute(const Execution& in) const {
    const Result<Tensor> data = detail::sliceable(in, in[0]);
    if (!data) return data.failure();
    const auto cut = wrap_index(axis, data->rank());
    if (!cut) return decline("the axis is out of range");
    const Type given = type_of(in.types(), in[1]);
    if (is_disputed(static_cast<bool>(in[1]), given)) return decline("runtimes disagree on keepdims with one size");
    const std::int64_t total = data->shape()[*cut];
    const std::int64_t chunk = given.rank() == 0 ? detail::integer_of(in[1], 1).value_or(0) : 0;
    const std::int64_t count = chunk > 0 ? total / chunk : given[0].literal().value_or(0);
    if (auto failure = in.charge(saturating_multiply(count, detail::item_work))) return *failure;
    const auto sizes = chunk > 0 ? chunks(total, chunk) : given.rank() == 1 ? to_ints(in[1].tensor()) : std::nullopt;
    if (!sizes) return decline("the sizes are not valid");
    Values pieces;
    std::int64_t start = 0;
    for (const std::int64_t size : *sizes) {
      if (size < 0 || size > total - start) return decline("the pieces do not add up to the axis");
      pieces.emplace_back(!in[1] && keepdims == 0 ? detail::slab_at(*data, *cut, start)
                                                  : data->sliced(*cut, start, size));
      start += size;
    }
    if (start != total) return decline("the pieces do not add up to the axis");
    return detail::make_sequence(in, std::move(pieces));
  }

  NodeId simplify(Site& site) const {
    const NodeId sizes = site.operand(1);
    if (is_disputed(static_cast<bool>(sizes), site.type(sizes))) return {};
    const auto [results, count] = emit_split(site);
    if (!results) return {};
    NodeIds pieces;
    for (std::size_t i = 0; i < count; ++i) {
      const NodeId piece = count == 1 ? results : site.project(results, i);
      pieces.push_back(!sizes && keepdims == 0 ? emit_on_axis<Squeeze>(site, piece, axis) : piece);
    }
    return site.emit(SequenceConstruct{}, pieces);
  }

 private:
  // With a scalar size, onnxruntime honours keepdims = 0 and the specification ignores it.
  bool is_disputed(bool has_sizes, Type sizes) const { return has_sizes && keepdims == 0 && sizes.rank() != 1; }

  // The Split and its number of results; no node if that number is not known.
  std::pair<NodeId, std::size_t> emit_split(Site& site) const {
    const NodeId data = site.operand(0);
    const Type given = site.type(site.operand(1));
    const std::optional<Ints> sizes = known_sizes(site);
    const std::int64_t count = sizes ? std::ssize(*sizes) : given.rank() == 1 ? given[0].literal().value_or(0) : 0;
    if (count < 1 || count > limits::sequence_length) return {};
    const std::size_t results = to_index(count);
    if (site.version() < 13) return {sizes ? site.emit(Split{axis, sizes}, {data}, results) : NodeId(), results};
    if (!sizes && given.dtype() != DType::i64) return {};
    const NodeId list = sizes ? site.constant(Tensor::vector<std::int64_t>(*sizes)) : site.operand(1);
    return {site.emit(Split{axis}, {data, list}, results), results};
  }

  std::optional<Ints> known_sizes(const Site& site) const {
    const NodeId given = site.operand(1);
    if (site.type(given).rank() == 1) return site.value(given) ? to_ints(site.value(given)) : std::nullopt;
    const Type data = site.type(site.operand(0));
    const auto total =
        data.has_rank() ? data[wrap_index(axis, data.rank()).value_or(data.rank())].literal() : std::nullopt;
    const auto chunk = !given ? 1 : site.type(given).rank() == 0 ? site.integer(given) : std::nullopt;
    if (!total || !chunk || *chunk <= 0 || *total / *chunk > limits::sequence_length) return std::nullopt;
    return chunks(*total, *chunk);
  }

  static Ints chunks(std::int64_t total, std::int64_t chunk) {
    Ints sizes(to_index(total / chunk), chunk);
    if (total % chunk != 0) sizes.push_back(total % chunk);
    return sizes;
  }
};

/// Joins the elements of a sequence along `axis`, which is a new one if `new_axis` is set.
struct ConcatFromSequence {
  static constexpr Signature signature{.name = "ConcatFromSequence", .versions = since(11)};
  std::optional<std::int64_t> axis{};
  std::int64_t new_axis = 0;
  static constexpr auto fields(auto list) {
    return list(field("axis", &ConcatFromSequence::axis), field("new_axis", &ConcatFromSequence::new_axis));
  }

  Type infer(Inference& in) const {
    if (!axis) return in.invalid("the axis is missing");
    const Type element = element_of(in[0]);
    if (!element.has_rank()) return in.types().tensor(element.dtype());
    const auto joined_axis = wrap_index(*axis, element.rank() + (new_axis != 0 ? 1 : 0));
    if (!joined_axis) return in.invalid("the axis is out of range");
    auto dims = to<Dims>(element.dims());
    if (new_axis != 0) dims.insert(dims.begin() + *joined_axis, Dim());
    dims[*joined_axis] = {};
    return in.types().tensor(element.dtype(), dims);
  }

  Result<Value> execute(const Execution& in) const {
    const Values* items = detail::items_of(in.operands().front());
    if (items == nullptr) return detail::not_a_sequence();
    if (!axis) return decline("the axis is missing");
    const Result<Tensor> joined = detail::join_tensors(in, *items, *axis, new_axis != 0);
    return joined ? Result<Value>(*joined) : joined.failure();
  }

  NodeId simplify(Site& site) const {
    auto elements = known_elements(site.module(), site.operand(0));
    if (!elements) return {};
    for (NodeId& element : *elements) {
      if (new_axis != 0) element = emit_on_axis<Unsqueeze>(site, element, *axis);
    }
    return site.emit(Concat{axis}, *elements);
  }
};

}  // namespace pleat::onnx
