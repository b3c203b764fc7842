// Operators that keep the elements in order under another shape: Reshape, Flatten, Squeeze and Unsqueeze.
#pragma once

#include "pleat/ops/shape/identity.hpp"

namespace pleat::onnx {

/// The base of these operators.
struct Reshaping {
  /// A view of the operand under the inferred shape.
  static Evaluated evaluate(const Evaluation& in) { return in[0].reshaped(in.shape()); }

  /// The type of the first operand's elements under `dims`.
  static Type reshaped(Inference& in, Span<Dim> dims) {
    const Dims* elements = in[0].elements();
    return elements != nullptr ? in.types().tensor(in[0].dtype(), dims, *elements)
                               : in.types().tensor(in[0].dtype(), dims);
  }
};

/// Takes the shape from a list, in which -1 means "infer" and, without `allowzero`, 0 means "copy".
struct Reshape : Reshaping, IdentityOnEqualShape {
  static constexpr Signature signature{.name = "Reshape", .versions = since(5), .inputs = {2}};
  std::int64_t allowzero = 0;
  static constexpr auto fields(auto list) { return list(field("allowzero", &Reshape::allowzero)); }

  Type infer(Inference& in) const {
    const IntsArgument target(in, 1, 0, {});
    if (!target.values) return in.types().tensor(in[0].dtype());
    const Dim count = in[0].count();
    Dims dims;
    Dim others = 1;
    SmallVector<std::size_t> open;
    for (const Dim entry : *target.values) {
      const std::size_t axis = dims.size();
      if (entry.bounds().high < -1) return in.invalid("the shape has an entry below -1");
      if (entry == 0 && allowzero == 0 && in[0].has_rank() && axis >= in[0].rank()) {
        return in.invalid("the shape copies axis ", axis, ", which the operand lacks");
      }
      dims.push_back(size_for(entry, in[0][axis], in.is_exact() ? Dim() : count));
      if (dims.back().is_known()) {
        others = others * dims.back();
      } else {
        open.push_back(axis);
      }
    }
    const auto inferred = std::count(target.values->begin(), target.values->end(), Dim(-1));
    if (inferred > 1) return in.invalid("the shape has more than one -1");
    if (open.size() == 1 && (inferred == 1 || provably_less(0, others))) dims[open.front()] = floor_div(count, others);
    // A product of literals is unknown if it overflows.
    const bool overflows = count.is_known() && literals(dims) && !product(dims).is_known();
    if (overflows || provably_different(product(dims), count)) return in.invalid("the number of elements would change");
    return reshaped(in, dims);
  }

 private:
  // A computed entry may turn out to be 0 or -1, which do not stand for themselves. By licence, a 0 does if the
  // operand's `count` is then 0 too.
  Dim size_for(Dim entry, Dim old_size, Dim count) const {
    if (entry == 0) return allowzero != 0 ? entry : old_size;
    if (entry == old_size || provably_less(0, entry)) return entry;
    return provably_nonnegative(entry) && (allowzero != 0 || zero_implies_zero(entry, count)) ? entry : Dim();
  }
};

/// Makes a matrix whose rows are the axes before `axis`.
struct Flatten : Reshaping, IdentityOnEqualShape {
  static constexpr Signature signature{.name = "Flatten", .versions = since(1)};
  std::int64_t axis = 1;
  static constexpr auto fields(auto list) { return list(field("axis", &Flatten::axis)); }

  Type infer(Inference& in) const {
    if (!in[0].has_rank()) return in.types().ranked(in[0].dtype(), 2);
    const auto cut = axis == to_signed(in[0].rank()) ? in[0].rank() : wrap_index(axis, in[0].rank());
    if (!cut) return in.invalid("the axis is out of range");
    return reshaped(in, {product(in[0].dims().first(*cut)), product(in[0].dims().subspan(*cut))});
  }
};

/// Removes the given axes of size 1; by default all of them.
struct Squeeze : Reshaping {
  static constexpr Signature signature{.name = "Squeeze", .versions = since(1), .inputs = {1, 2}};
  std::optional<Ints> axes{};
  static constexpr auto fields(auto list) { return list(field("axes", &Squeeze::axes)); }

  Type infer(Inference& in) const {
    const IntsArgument argument(in, 1, 13, axes);
    const Type unranked = in.types().tensor(in[0].dtype());
    // Runtimes disagree on whether an empty list removes all axes of size 1, or none.
    if (!in[0].has_rank() || (argument.given && argument.ints().value_or(Ints{}).empty())) return unranked;
    const auto removed = wrap_axes(argument.ints().value_or(Ints{}), in[0].rank());
    if (!removed) return in.invalid("an axis is out of range or repeated");
    Dims dims;
    for (std::size_t axis = 0; axis < in[0].rank(); ++axis) {
      const Dim size = in[0][axis];
      const bool goes = argument.given ? std::ranges::count(*removed, to_signed(axis)) > 0 : size == 1;
      if (goes && provably_different(size, 1)) return in.invalid("axis ", axis, " does not have size 1");
      if (!goes && !argument.given && !provably_different(size, 1)) return unranked;
      if (!goes) dims.push_back(size);
    }
    return reshaped(in, dims);
  }
};

/// Inserts axes of size 1 at the given places of the result.
struct Unsqueeze : Reshaping {
  static constexpr Signature signature{.name = "Unsqueeze", .versions = since(1), .inputs = {1, 2}};
  std::optional<Ints> axes{};
  static constexpr auto fields(auto list) { return list(field("axes", &Unsqueeze::axes)); }

  Type infer(Inference& in) const {
    const IntsArgument argument(in, 1, 13, axes);
    if (!argument.given) return in.invalid("the axes are missing");
    if (!in[0].has_rank() || !argument.values) return in.types().tensor(in[0].dtype());
    const std::size_t rank = in[0].rank() + argument.values->size();
    if (!argument.ints()) return in.types().ranked(in[0].dtype(), rank);
    auto added = wrap_axes(*argument.ints(), std::min(rank, limits::rank + 1));
    if (!added) return in.invalid("an axis is out of range or repeated");
    std::ranges::sort(*added);
    auto dims = to<Dims>(in[0].dims());
    for (const std::int64_t axis : *added) dims.insert(dims.begin() + axis, 1);
    return reshaped(in, dims);
  }
};

/// Emits a Squeeze or an Unsqueeze, in the form that the site's opset has.
template <class Op>
NodeId emit_on_axes(Site& site, NodeId operand, const Ints& axes) {
  if (site.version() < 13) return site.emit(Op{{}, axes}, {operand});
  return site.emit(Op{}, {operand, site.constant(Tensor::vector<std::int64_t>(axes))});
}

/// The same for one axis.
template <class Op>
NodeId emit_on_axis(Site& site, NodeId operand, std::int64_t axis) {
  return emit_on_axes<Op>(site, operand, {axis});
}

}  // namespace pleat::onnx
