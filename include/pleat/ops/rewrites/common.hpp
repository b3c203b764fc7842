// What the rewrite rules share: reading and making small constants, and comparing shapes.
#pragma once

#include "pleat/ops/conversion/cast.hpp"
#include "pleat/rewrite/pattern.hpp"

/// The rules that make up `onnx::peepholes`, and their helpers.
namespace pleat::onnx::rewrites {

using captures::w;
using captures::x;
using captures::y;
using captures::z;

/// The most readers of one value that a rule looks through, and the most indices that it reads or writes.
inline constexpr std::size_t most_siblings = 64;
inline constexpr std::int64_t most_indices = 1024;
/// The most elements of a constant that a rule scans for a value.
inline constexpr std::int64_t most_scanned = 65536;

/// True if `name` is one of `words`, which are separated by spaces.
constexpr bool is_listed(std::string_view words, std::string_view name) {
  for (std::size_t at = words.find(name); !name.empty() && at != std::string_view::npos;
       at = words.find(name, at + 1)) {
    const std::size_t end = at + name.size();
    if ((at == 0 || words[at - 1] == ' ') && (end == words.size() || words[end] == ' ')) return true;
  }
  return false;
}

/// True if both shapes are known and proved equal.
inline bool same_shape(Type a, Type b) { return a.has_rank() && b.has_rank() && provably_equal(a.dims(), b.dims()); }

/// True for the element types that every operator that moves data takes.
inline bool is_plain(DType dtype) { return is_number(dtype) || dtype == DType::boolean; }

/// A new constant list of integers.
inline NodeId emit_list(Site& site, Span<std::int64_t> values) {
  return site.constant(Tensor::vector<std::int64_t>(values));
}

/// The elements of an integer node, if they are known and not too many.
inline std::optional<Ints> ints_of(const Module& module, NodeId id) {
  if (const Dims* elements = id ? module[id].type.elements() : nullptr) return literals(*elements);
  const Tensor value = constant_value(module, id);
  return value && value.count() <= most_indices ? to_ints(value) : std::nullopt;
}

/// The result of `op` on tensors; absent if one of them is, or if the kernel declines.
template <class Op>
Tensor evaluated(const Module& module, const Op& op, Span<Tensor> operands) {
  Context& context = module.context();
  const Evaluated results = context.evaluate(context.find<Op>(), attributes_of(op), operands);
  return results ? results->front() : Tensor();
}

/// `value` with another element type; absent if that is not possible.
inline Tensor converted(const Module& module, const Tensor& value, DType dtype) {
  if (!value || value.dtype() == dtype) return value;
  return evaluated(module, Cast{static_cast<std::int64_t>(dtype)}, {value});
}

/// `value` with axes of size 1 added in front, up to `rank`.
inline Tensor with_rank(const Tensor& value, std::size_t rank) {
  Ints shape(rank - value.rank(), 1);
  shape.insert(shape.end(), value.shape().begin(), value.shape().end());
  return value.reshaped(shape);
}

/// The elements of a tensor of numbers; none if it is absent.
inline std::vector<double> reals_of(const Module& module, const Tensor& value) {
  const Tensor wide = converted(module, value, DType::f64);
  if (!wide) return {};
  const Tensor dense = wide.dense();
  return to<std::vector<double>>(dense.values<double>());
}

/// The one element of `value`, if a `double` holds it exactly.
inline std::optional<double> number_in(const Module& module, const Tensor& value) {
  if (!value || value.count() != 1 || !is_plain(value.dtype())) return std::nullopt;
  if (value.dtype() == DType::f32) {
    const Tensor dense = value.dense();
    return dense.values<float>().front();
  }
  const std::vector<double> reals = reals_of(module, value);
  if (reals.empty() || (!is_floating(value.dtype()) && std::abs(reals.front()) >= 0x1p53)) return std::nullopt;
  return reals.front();
}

/// The same for a constant.
inline std::optional<double> number_of(const Module& module, NodeId id) {
  return number_in(module, constant_value(module, id));
}

/// The number that all elements of a constant of moderate size are.
inline std::optional<double> repeated_number(const Module& module, NodeId id) {
  const Tensor value = constant_value(module, id);
  if (!value || value.count() <= 1) return number_in(module, value);
  if (value.count() > most_scanned || !is_plain(value.dtype())) return std::nullopt;
  const RawBytes raw = raw_bytes(value);
  if (!raw.bytes.starts_with(raw.bytes.substr(element_size(value.dtype())))) return std::nullopt;
  return number_in(module, value.dense().reshaped({value.count()}).sliced(0, 0, 1));
}

/// True if both are the same number, with the same sign if they are zeros.
inline bool same_number(double a, double b) { return a == b && std::signbit(a) == std::signbit(b); }

/// True if `id` is a constant whose bits are all 0.
inline bool is_all_zero(const Module& module, NodeId id) {
  const Tensor value = constant_value(module, id);
  if (!value || !is_plain(value.dtype())) return false;
  const RawBytes raw = raw_bytes(value);
  return raw.bytes.find_first_not_of('\0') == std::string_view::npos;
}

/// True if `id` is a pure call with one result, each element of which depends only on the operands at its place.
inline bool is_elementwise(const Module& module, NodeId id) {
  const auto* call = module[id].as<Call>();
  return call != nullptr && !module[id].unchecked && call->result_count == 1 && call->op->effect() == Effect::pure &&
         call->op->domain.empty() && call->op->definition->signature.elementwise;
}

}  // namespace pleat::onnx::rewrites
