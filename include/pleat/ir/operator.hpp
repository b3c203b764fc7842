// Operators: how a struct becomes a run-time definition, and how definitions are run.
//
// An operator is a struct whose fields are its attributes (see `Reflected`), with
//   static constexpr Signature signature{...};
//   Type infer(Inference&) const;
// and optionally
//   Evaluated evaluate(const Evaluation&) const;   a kernel; as a template it costs nothing until it is listed
//   std::int64_t work(const Evaluation&) const;    scalar steps, where they far exceed the elements read and written
//   Result<Value> execute(const Execution&) const; in place of a kernel, for regions and values that are no tensors
//   NodeId simplify(Site&) const;                  a partial evaluator
#pragma once

#include <cfenv>

#include "pleat/ir/attributes.hpp"
#include "pleat/ir/evaluation.hpp"
#include "pleat/ir/execution.hpp"
#include "pleat/ir/inference.hpp"
#include "pleat/ir/signature.hpp"

namespace pleat {

class Site;

/// A struct that describes an operator.
template <class Op>
concept OperatorStruct = requires(const Op op, Inference& inference) {
  { Op::signature } -> std::convertible_to<Signature>;
  { op.infer(inference) } -> std::same_as<Type>;
};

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

template <class Op>
constexpr OperatorDefinition define() {
  static_assert(OperatorStruct<Op>, "pleat: an operator needs a `signature` and `Type infer(Inference&) const`");
  static_assert(has_strict_math<Op>, "pleat: -ffast-math changes folded values; compile operator sets without it");
  OperatorDefinition made{Op::signature};
  made.infer = [](const Attributes& attributes, Inference& in) {
    const Result<Op> op = read_attributes<Op>(attributes);
    return op ? op->infer(in) : in.invalid(op.reason());
  };
  if constexpr (requires(const Op op, const Evaluation& in) { op.evaluate(in); }) {
    made.evaluate = [](const Attributes& list, const Evaluation& in) -> Evaluated {
      return read_attributes<Op>(list)->evaluate(in);
    };
  }
  if constexpr (requires(const Op op, const Evaluation& in) { op.work(in); }) {
    made.work = [](const Attributes& list, const Evaluation& in) { return read_attributes<Op>(list)->work(in); };
  }
  if constexpr (requires(const Op op, Site& site) { op.simplify(site); }) {
    made.simplify = [](const Attributes& list, Site& site) { return read_attributes<Op>(list)->simplify(site); };
  }
  if constexpr (requires(const Op op, const Execution& in) { op.execute(in); }) {
    made.execute = [](const Attributes& list, const Execution& in) -> Result<Value> {
      const Result<Op> op = read_attributes<Op>(list);
      return op ? op->execute(in) : op.failure();
    };
  }
  return made;
}

// The host may run with flush-to-zero or another rounding mode.
class DefaultFloatEnvironment {
 public:
  DefaultFloatEnvironment() {
    std::fegetenv(&saved_);
    std::fesetenv(FE_DFL_ENV);
  }
  DefaultFloatEnvironment(const DefaultFloatEnvironment&) = delete;
  DefaultFloatEnvironment& operator=(const DefaultFloatEnvironment&) = delete;
  ~DefaultFloatEnvironment() { std::fesetenv(&saved_); }

 private:
  std::fenv_t saved_{};
};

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

/// Runs an operator on tensors: `infer`, which checks the operands, and then the kernel.
inline Evaluated run_evaluate(const OperatorDefinition& op, int version, const Attributes& attributes,
                              Span<Tensor> operands, std::size_t result_count, TypeTable& types) {
  if (op.evaluate == nullptr) return decline("it has no kernel");
  SmallVector<Operand> facts;
  for (const Tensor& operand : operands) {
    if (operand && !operand.is_readable()) return decline("an operand's data is not available");
    facts.push_back({operand ? types.of(operand) : Type(), operand, static_cast<bool>(operand)});
  }
  const detail::DefaultFloatEnvironment environment;
  Inference inference(types, version, {facts, result_count});
  const Type type = run_infer(op, attributes, inference);
  if (!inference.problem().empty()) return decline(inference.problem());
  for (const Type result : result_types(type, result_count)) {
    const auto shape = result.static_shape();
    if (shape ? !element_count(*shape) : !op.signature.data_dependent) return decline("a result has no valid shape");
  }
  Evaluated results = op.evaluate(attributes, Evaluation(types, version, operands, type, result_count));
  if (results && results->size() < result_count) return decline("the kernel lacks one of the results");
  if (results) (*results).resize(result_count);
  return results;
}

}  // namespace pleat
