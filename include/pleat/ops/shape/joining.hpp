// Joining tensors along an axis, and splitting them: Concat and Split.
#pragma once

#include "pleat/kernels/gather.hpp"
#include "pleat/ops/shape/identity.hpp"

namespace pleat::onnx {

/// Joins its operands along `axis`.
struct Concat {
  static constexpr Signature signature{
      .name = "Concat", .versions = since(4), .inputs = {1, variadic}, .moves = variadic};
  std::optional<std::int64_t> axis{};
  static constexpr auto fields(auto list) { return list(field("axis", &Concat::axis)); }

  Type infer(Inference& in) const {
    if (!axis) return in.invalid("the axis is missing");
    const DType dtype = common_dtype(in);
    std::optional<Dims> dims;
    Dims lengths;
    bool complete = true;
    for (std::size_t i = 0; i < in.size(); ++i) {
      if (!in.has(i)) return in.invalid("operand ", i, " is missing");
      complete = complete && in[i].has_rank();
      if (!in[i].has_rank()) continue;
      const auto joined_axis = wrap_index(*axis, in[i].rank());
      if (!joined_axis) return in.invalid("the axis is out of range");
      if (dims && dims->size() != in[i].rank()) return in.invalid("the operands differ in rank");
      for (std::size_t k = 0; dims && k < dims->size(); ++k) {
        if (k != *joined_axis) (*dims)[k] = unify(in, in[i][k], (*dims)[k]);
      }
      lengths.push_back(in[i][*joined_axis]);
      if (!dims) dims = to<Dims>(in[i].dims());
    }
    if (!dims) return in.types().tensor(dtype);
    (*dims)[*wrap_index(*axis, dims->size())] = complete ? pleat::total(lengths) : Dim();
    return in.types().tensor(dtype, *dims);
  }

  Evaluated evaluate(const Evaluation& in) const {
    return kernels::concatenate(in.operands(), *wrap_index(*axis, in[0].rank()), in.shape());
  }

  NodeId simplify(Site& site) const {
    NodeIds filled;
    for (const NodeId operand : site.module().operands(site.node())) {
      const Type type = site.type(operand);
      const bool is_empty = type.has_rank() && type[*wrap_index(*axis, type.rank())] == 0;
      if (!is_empty) filled.push_back(operand);
    }
    if (filled.size() <= 1) return same_as(site, filled.empty() ? site.operand(0) : filled.front());
    return filled.size() < site.size() ? site.emit(*this, filled) : NodeId();
  }
};

/// Cuts its operand along `axis` into pieces of the given sizes; by default into equal ones, one for each result.
struct Split {
  static constexpr Signature signature{
      .name = "Split", .versions = since(2), .inputs = {1, 2}, .outputs = {1, variadic}, .moves = 1};
  std::int64_t axis = 0;
  std::optional<Ints> split{};
  std::optional<std::int64_t> num_outputs{};
  static constexpr auto fields(auto list) {
    return list(field("axis", &Split::axis), field("split", &Split::split), field("num_outputs", &Split::num_outputs));
  }

  Type infer(Inference& in) const {
    const IntsArgument listed(in, 1, 13, split);
    const std::size_t count = in.result_count();
    if (num_outputs && (listed.given || *num_outputs != to_signed(count)))
      return in.invalid("num_outputs does not fit");
    std::vector<Type> pieces(count, in.types().tensor(in[0].dtype()));
    if (!in[0].has_rank()) return in.results(pieces);
    const auto cut = wrap_index(axis, in[0].rank());
    if (!cut) return in.invalid("the axis is out of range");
    const Dim total = in[0][*cut];
    Dims sizes = listed.values.value_or(Dims(count));
    if (!listed.given) {
      // Only with num_outputs may the last piece be smaller.
      sizes = Dims(count, num_outputs ? ceil_div(total, to_signed(count)) : floor_div(total, to_signed(count)));
      if (num_outputs) sizes.back() = total - sizes.front() * to_signed(count - 1);
    }
    if (sizes.size() != count || provably_different(std::accumulate(sizes.begin(), sizes.end(), Dim(0)), total)) {
      return in.invalid("the pieces do not add up to the axis");
    }
    auto dims = to<Dims>(in[0].dims());
    for (std::size_t i = 0; i < count; ++i) {
      dims[*cut] = sizes[i];
      pieces[i] = in.types().tensor(in[0].dtype(), dims);
    }
    return in.results(pieces);
  }

  Evaluated evaluate(const Evaluation& in) const {
    const std::size_t cut = *wrap_index(axis, in[0].rank());
    Tensors pieces;
    for (std::int64_t start = 0; pieces.size() < in.result_count(); start += pieces.back().shape()[cut]) {
      const std::int64_t size = in.shape(pieces.size())[cut];
      if (size > in[0].shape()[cut] - start) return decline("the pieces do not add up to the axis");
      pieces.push_back(in[0].sliced(cut, start, size));
    }
    return pieces;
  }
};

}  // namespace pleat::onnx
