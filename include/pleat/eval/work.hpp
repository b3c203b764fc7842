// What evaluating a call costs. Budgets count work, never time, so that every run gives the same result.
#pragma once

#include "pleat/ir/node.hpp"

namespace pleat {

/// About the most bytes that the strings in a call's results take in memory. Their type does not say it.
inline std::int64_t estimate_string_bytes(const Call& call, Span<Tensor> operands, Type type) {
  std::int64_t count = 0;
  for (const Type result : result_types(type, call.result_count)) {
    if (result.dtype() == DType::string) count = saturating_add(count, result.count().literal().value_or(1));
  }
  if (count == 0) return 0;
  // An element is at most one of each of two operands, joined.
  std::array<std::int64_t, 2> longest{};
  for (const Tensor& operand : operands) {
    if (operand && operand.dtype() == DType::string) longest[0] = std::max(longest[0], longest_string(operand));
    std::ranges::sort(longest);
  }
  return saturating_multiply(count, to_signed(sizeof(std::string)) + longest[0] + longest[1]);
}

/// The scalar steps that a kernel takes to give a result of type `type`. Only the operands' shapes matter, and the
/// values of those that steer it.
inline std::int64_t estimate_work(TypeTable& types, const Call& call, Span<Tensor> operands, Type type) {
  const OperatorDefinition& op = *call.op->definition;
  std::int64_t work = 0;
  bool is_static = true;
  bool has_strings = false;
  for (const Type result : result_types(type, call.result_count)) {
    const auto shape = result.static_shape();
    if (shape) work = saturating_add(work, element_count(*shape).value_or(limits::elements));
    is_static = is_static && shape && element_count(*shape);
    has_strings = has_strings || result.dtype() == DType::string;
  }
  if (has_strings) work = saturating_add(work, estimate_string_bytes(call, operands, type));
  for (const Tensor& operand : operands) {
    // An operator that only moves elements reads no more than it writes, but a deferred operand is computed whole.
    if (operand)
      work = saturating_add(work, operand.count() * ((op.signature.moves > 0 ? 0 : 1) + operand.deferred_depth()));
  }
  if (op.work == nullptr || (!is_static && !op.signature.data_dependent)) return work;
  const Evaluation in(types, call.op->version, operands, type, call.result_count);
  return saturating_add(work, op.work(call.attributes, in));
}

}  // namespace pleat
