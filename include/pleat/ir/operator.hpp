// Operators: how a struct becomes a run-time definition, and how definitions are run.
//
// An operator is a struct whose fields are its attributes (see `Reflected`), with
//   static constexpr Signature signature{...};
//   Type infer(Inference&) const;
// and optionally
//   Evaluated evaluate(const Evaluation&) const;   a kernel; as a template it costs nothing until it is listed
//   std::int64_t work(const Evaluation&) const;    scalar steps, where they far exceed the elements read and written
//   Result<Value> execute(const Execution&) const; for regions and values that are no tensors
//   NodeId simplify(Site&) const;                  a partial evaluator
#pragma once

#include "pleat/ir/attributes.hpp"
#include "pleat/ir/inference_memo.hpp"
#include "pleat/ir/operator_checks.hpp"
#include "pleat/support/float_environment.hpp"

namespace pleat {

/// An operator's struct with its type erased. Members that the struct lacks are null.
struct OperatorDefinition {
  Signature signature;
  Type (*infer)(const Attributes&, Inference&) = nullptr;
  Evaluated (*evaluate)(const Attributes&, const Evaluation&) = nullptr;
  std::int64_t (*work)(const Attributes&, const Evaluation&) = nullptr;
  NodeId (*simplify)(const Attributes&, Site&) = nullptr;
  Result<Value> (*execute)(const Attributes&, const Execution&) = nullptr;
};

namespace detail {

template <class>
inline constexpr bool has_strict_math =
#if defined(__FAST_MATH__) || (defined(__FINITE_MATH_ONLY__) && __FINITE_MATH_ONLY__)
    false;
#else
    true;
#endif

[[gnu::cold, gnu::noinline]] inline Type refuse_attribute(Inference& in, const Attribute& misfit) {
  return in.invalid(unreadable(misfit).reason);
}

[[gnu::noinline]] inline void require_read(const Attribute* misfit) {
  if (misfit != nullptr) raise_error(unreadable(*misfit).reason);
}

template <class Op>
Type infer_as(const Attributes& attributes, Inference& in) {
  Op op{};
  const Attribute* misfit = read_fields(op, attributes);
  return misfit != nullptr ? refuse_attribute(in, *misfit) : op.infer(in);
}

template <class Op>
Evaluated evaluate_as(const Attributes& attributes, const Evaluation& in) {
  Op op{};
  if constexpr (Reflected<Op>) require_read(read_fields(op, attributes));
  return op.evaluate(in);
}

template <class Op>
std::int64_t work_as(const Attributes& attributes, const Evaluation& in) {
  Op op{};
  require_read(read_fields(op, attributes));
  return op.work(in);
}

template <class Op>
NodeId simplify_as(const Attributes& attributes, Site& site) {
  Op op{};
  require_read(read_fields(op, attributes));
  return op.simplify(site);
}

template <class Op>
Result<Value> execute_as(const Attributes& attributes, const Execution& in) {
  Op op{};
  const Attribute* misfit = read_fields(op, attributes);
  return misfit != nullptr ? unreadable(*misfit) : op.execute(in);
}

template <class Op>
constexpr OperatorDefinition define() {
  explain_operator<Op>();
  static_assert(has_strict_math<Op>, "pleat: -ffast-math changes folded values; compile operator sets without it");
  OperatorDefinition made{};
  if constexpr (OperatorStruct<Op>) made = {Op::signature, infer_as<Op>};
  if constexpr (Evaluates<Op>) made.evaluate = evaluate_as<Op>;
  if constexpr (CountsWork<Op>) made.work = work_as<Op>;
  if constexpr (Simplifies<Op>) made.simplify = simplify_as<Op>;
  if constexpr (Executes<Op>) made.execute = execute_as<Op>;
  return made;
}

}  // namespace detail

/// The definition of the operator `Op`. Naming it instantiates the operator's kernel.
template <class Op>
inline constexpr OperatorDefinition definition_of = detail::define<Op>();

/// The types of the `result_count` results of a call of type `type`.
inline SmallVector<Type> result_types(Type type, std::size_t result_count) {
  const auto* tuple = result_count != 1 ? type.as<TupleType>() : nullptr;
  return tuple != nullptr ? to<SmallVector<Type>>(tuple->fields) : SmallVector<Type>(result_count, type);
}

/// Checks a call against its operator's signature and runs `infer`. A call that cannot succeed leaves its reason in
/// `in.problem()`.
inline Type run_infer(const OperatorDefinition& op, const Attributes& attributes, Inference& in) {
  const auto [least, most] = op.signature.inputs;
  if (in.size() > most) return in.invalid("it takes at most ", most, " operands, not ", in.size());
  for (std::size_t i = 0; i < least; ++i) {
    if (!in.has(i)) return in.invalid("operand ", i, " is missing");
  }
  if (in.result_count() < op.signature.outputs.least || in.result_count() > op.signature.outputs.most) {
    return in.invalid("it cannot have ", in.result_count(), " results");
  }
  const Type type = op.infer(attributes, in);
  for (const Type result : result_types(type, in.result_count())) {
    if (result.rank() > limits::rank) return in.invalid("the result has more than ", limits::rank, " axes");
    for (const Dim dim : result.dims()) {
      if (dim.bounds().high < 0) return in.invalid("the result would have a negative size");
    }
  }
  return type;
}

namespace detail {

// The type of a call on readable tensors, or why its kernel must not run.
inline Result<Type> checked_type(const OperatorDefinition& op, const Attributes& attributes, Inference& inference) {
  const Type type = run_infer(op, attributes, inference);
  if (!inference.problem().empty()) return decline(inference.problem());
  for (const Type result : result_types(type, inference.result_count())) {
    const auto shape = result.static_shape();
    if (shape ? !element_count(*shape) : !op.signature.data_dependent) return decline("a result has no valid shape");
  }
  return type;
}

[[gnu::noinline]] inline Result<Type> infer_anew(const InferenceMemo::Call& call, TypeTable& types,
                                                 InferenceMemo* memo) {
  SmallVector<Operand> facts;
  for (const Tensor& operand : call.operands) {
    facts.push_back({operand ? types.of(operand) : Type(), operand, static_cast<bool>(operand)});
  }
  Inference inference(types, call.version, {facts, call.result_count});
  Result<Type> type = checked_type(call.op, call.attributes, inference);
  if (type && memo != nullptr && !inference.read_constants()) memo->remember(call, *type);
  return type;
}

inline Evaluated run_kernel(const OperatorDefinition& op, const Attributes& attributes, const Evaluation& in) {
  Evaluated results = op.evaluate(attributes, in);
  if (results && results->size() < in.result_count()) results = decline("the kernel lacks one of the results");
  if (results && results->size() > in.result_count()) (*results).resize(in.result_count());
  return results;
}

}  // namespace detail

/// Runs an operator on tensors: `infer`, which checks the operands, and then the kernel. With a `memo` that goes with
/// `types`, a repeated call skips `infer`.
inline Evaluated run_evaluate(const OperatorDefinition& op, int version, const Attributes& attributes,
                              Span<Tensor> operands, std::size_t result_count, TypeTable& types,
                              InferenceMemo* memo = nullptr, Doubts doubts = Doubts::decline) {
  if (op.evaluate == nullptr) return decline("it has no kernel");
  for (const Tensor& operand : operands) {
    if (operand && !operand.is_readable()) return decline("an operand's data is not available");
  }
  const detail::DefaultFloatEnvironment environment(op.signature.moves == 0);
  const InferenceMemo::Call call{op, version, attributes, operands, result_count};
  Type type;
  if (const Type* known = memo != nullptr ? memo->find(call) : nullptr) {
    type = *known;
  } else if (const Result<Type> inferred = detail::infer_anew(call, types, memo)) {
    type = *inferred;
  } else {
    return inferred.failure();
  }
  return detail::run_kernel(op, attributes, {types, version, operands, type, result_count, memo, doubts});
}

}  // namespace pleat
