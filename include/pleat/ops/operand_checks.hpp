// Checks of operands and attributes.
#pragma once

#include "pleat/kernels/narrow_float.hpp"
#include "pleat/ops/common.hpp"

namespace pleat::onnx {

/// True for 0 and 1. Runtimes disagree on what other values of a yes-or-no attribute mean.
constexpr bool is_flag(std::int64_t value) { return value == 0 || value == 1; }

/// The case of `Enum` that `name` stands for, given the names of all its cases in order.
template <class Enum>
std::optional<Enum> named_case(std::string_view name, Span<std::string_view> names) {
  const auto found = std::ranges::find(names, name);
  return found != names.end() ? std::optional(static_cast<Enum>(found - names.begin())) : std::nullopt;
}

/// The elements of a short tensor of floats of 16 bits or more; nothing for an absent tensor or any other.
inline std::optional<std::vector<double>> short_reals(const Tensor& tensor) {
  if (!tensor || tensor.count() > to_signed(2 * limits::rank)) return std::nullopt;
  const Tensor dense = tensor.dense();
  if (dense.dtype() == DType::f32) return to<std::vector<double>>(dense.values<float>());
  if (dense.dtype() == DType::f64) return to<std::vector<double>>(dense.values<double>());
  if (!is_wide_float(dense.dtype())) return std::nullopt;
  std::vector<double> reals(to_index(dense.count()));
  std::ranges::transform(
      dense.values<std::uint16_t>(), reals.begin(),
      [codec = kernels::NarrowFloat(dense.dtype())](std::uint16_t code) { return codec.decode(code); });
  return reals;
}

/// The `common_dtype` of operands `[first, last)`. The call is invalid unless it is unknown or `accepted`.
inline DType operand_dtype(Inference& in, bool (*accepted)(DType), std::size_t first = 0, std::size_t last = variadic) {
  const DType dtype = common_dtype(in, first, last);
  if (dtype != DType::unknown && !accepted(dtype)) in.invalid("it does not take operands of type ", dtype);
  return dtype;
}

/// The element type of operands `[first, last)`, as far as known. The call is invalid unless it is one type of floats.
inline DType float_dtype(Inference& in, std::size_t first = 0, std::size_t last = variadic) {
  return operand_dtype(in, is_wide_float, first, last);
}

/// Makes the call invalid if operand `i` is known not to hold numbers.
inline void require_real(Inference& in, std::size_t i) { operand_dtype(in, is_number, i, i + 1); }

/// Makes the call invalid if operand `i` is known not to hold `dtype`.
inline void require_element_type(Inference& in, std::size_t i, DType dtype) {
  if (in[i].dtype() != DType::unknown && in[i].dtype() != dtype) in.invalid("operand ", i, " must hold ", dtype);
}

/// Makes the call invalid if operand `i` is known not to have `rank` axes.
inline void require_rank_of(Inference& in, std::size_t i, std::size_t rank) {
  if (in[i].has_rank() && in[i].rank() != rank) in.invalid("operand ", i, " must have rank ", rank);
}

/// Makes the call invalid if operand `i` is known not to have `count` elements.
inline void require_count(Inference& in, std::size_t i, std::int64_t count) {
  if (provably_different(in[i].count(), count)) in.invalid("operand ", i, " must have ", count, " element(s)");
}

/// Makes the call invalid if operand `i` is known to have fewer than `rank` axes.
inline void require_rank_from(Inference& in, std::size_t i, std::size_t rank) {
  if (in[i].has_rank() && in[i].rank() < rank) in.invalid("operand ", i, " must have at least ", rank, " axes");
}

/// Makes the call invalid if operand `i` is known not to be a vector of `length` elements.
inline void require_vector(Inference& in, std::size_t i, Dim length) {
  require_rank_of(in, i, 1);
  unify(in, in[i][0], length);
}

/// Makes the call invalid if operand `i` is known not to have `dims`, or not to hold `dtype` if that is known.
inline void require_shape(Inference& in, std::size_t i, DType dtype, Span<Dim> dims) {
  if (dtype != DType::unknown) require_element_type(in, i, dtype);
  require_rank_of(in, i, dims.size());
  for (std::size_t axis = 0; axis < dims.size(); ++axis) unify(in, in[i][axis], dims[axis]);
}

/// Makes the call invalid if operand `i` is known not to broadcast to the shape of `target` without enlarging it.
inline void require_broadcast_to(Inference& in, std::size_t i, Type target) {
  if (!target.has_rank()) return;
  bool fits = in[i].rank() <= target.rank();
  for (std::size_t axis = 0; fits && axis < in[i].rank(); ++axis) {
    const Dim dim = in[i][axis];
    fits = !provably_different(dim, 1) || !provably_different(dim, target[target.rank() - in[i].rank() + axis]);
  }
  if (!fits) in.invalid("operand ", i, " does not broadcast to the result");
}

/// A kernel's one result, or its failure.
inline Evaluated only_result(const Result<Tensor>& result) {
  return result ? Evaluated(*result) : Evaluated(result.failure());
}

/// The position that `axis` names among `rank` axes. If there is none, the call is invalid.
inline std::optional<std::size_t> axis_among(Inference& in, std::int64_t axis, std::size_t rank) {
  const auto position = wrap_index(axis, rank);
  if (!position) in.invalid("axis ", axis, " is out of range");
  return position;
}

}  // namespace pleat::onnx
