// Checks of single operands and attributes, for the reduction, indexing and image operators.
#pragma once

#include "pleat/ops/common.hpp"

namespace pleat::onnx {

/// True for 0 and 1. Runtimes disagree on what other values of a yes-or-no attribute mean.
constexpr bool is_flag(std::int64_t value) { return value == 0 || value == 1; }

/// The case of `Enum` that `name` stands for, given the names of all its cases in order.
template <class Enum>
std::optional<Enum> named_case(std::string_view name, Span<std::string_view> names) {
  const auto found = std::find(names.begin(), names.end(), name);
  return found != names.end() ? std::optional(static_cast<Enum>(found - names.begin())) : std::nullopt;
}

/// The axes from 0 to `rank - 1`.
inline Ints all_axes(std::size_t rank) {
  Ints axes(rank);
  std::iota(axes.begin(), axes.end(), 0);
  return axes;
}

/// True for integers of at least 8 bits and floats of at least 16.
constexpr bool is_plain_real(DType dtype) {
  return is_floating(dtype) ? info(dtype).bits >= 16 : is_integer(dtype) && !is_sub_byte(dtype);
}

/// The elements of a short f32 or f64 tensor; nothing for an absent tensor or any other.
inline std::optional<std::vector<double>> short_reals(const Tensor& tensor) {
  if (!tensor || tensor.count() > to_signed(2 * limits::rank)) return std::nullopt;
  const Tensor dense = tensor.dense();
  if (dense.dtype() == DType::f32) return to<std::vector<double>>(dense.values<float>());
  if (dense.dtype() == DType::f64) return to<std::vector<double>>(dense.values<double>());
  return std::nullopt;
}

/// Makes the call invalid if operand `i` is known not to be `is_plain_real`.
inline void require_real(Inference& in, std::size_t i) {
  const DType dtype = in[i].dtype();
  if (dtype != DType::unknown && !is_plain_real(dtype)) in.invalid("operand ", i, " cannot hold ", dtype);
}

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
