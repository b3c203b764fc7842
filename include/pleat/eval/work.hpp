// What evaluating a call costs. Budgets count work, never time, so that every run gives the same result.
#pragma once

#include "pleat/ir/node.hpp"

namespace pleat {

/// The scalar steps that a kernel takes to give a result of type `type`. Only the operands' shapes matter, and the
/// values of those that steer it.
inline std::int64_t estimate_work(TypeTable& types, const Call& call, Span<Tensor> operands, Type type) {
  const OperatorDefinition& op = *call.op->definition;
  std::int64_t work = 0;
  bool is_static = true;
  for (const Type result : result_types(type, call.result_count)) {
    const auto shape = result.static_shape();
    if (shape) work = saturating_add(work, element_count(*shape).value_or(limits::elements));
    is_static = is_static && shape && element_count(*shape);
  }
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
