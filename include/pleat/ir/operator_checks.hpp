// Compile-time checks of an operator's struct, with one short message for each mistake.
#pragma once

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

namespace detail {

template <class Op>
concept Evaluates = requires(const Op op, const Evaluation& in) {
  { op.evaluate(in) } -> std::convertible_to<Evaluated>;
};
template <class Op>
concept CountsWork = requires(const Op op, const Evaluation& in) {
  { op.work(in) } -> std::convertible_to<std::int64_t>;
};
template <class Op>
concept Simplifies = requires(const Op op, Site& site) {
  { op.simplify(site) } -> std::convertible_to<NodeId>;
};
template <class Op>
concept Executes = requires(const Op op, const Execution& in) {
  { op.execute(in) } -> std::convertible_to<Result<Value>>;
};

struct OptionalMembers {
  int evaluate, work, simplify, execute;
};

// A name is ambiguous here if `Op` has it too, whatever its signature.
template <class Op>
struct MemberProbe : std::conditional_t<std::is_final_v<Op>, std::monostate, Op>, OptionalMembers {};

// An optional member with the wrong signature would otherwise go unnoticed, and nothing would fold.
template <class Op, class Probe = MemberProbe<Op>>
constexpr void explain_operator() {
  static_assert(
      requires { Signature(Op::signature); }, "pleat: an operator needs `static constexpr Signature signature`");
  static_assert(
      OperatorStruct<Op> || !requires { Signature(Op::signature); },
      "pleat: an operator needs `Type infer(Inference&) const`");
  static_assert(
      Evaluates<Op> || requires { &Probe::evaluate; },
      "pleat: an operator's kernel is `Evaluated evaluate(const Evaluation&) const`");
  static_assert(
      CountsWork<Op> || requires { &Probe::work; },
      "pleat: an operator's cost is `int64_t work(const Evaluation&) const`");
  static_assert(
      Simplifies<Op> || requires { &Probe::simplify; },
      "pleat: an operator's partial evaluator is `NodeId simplify(Site&) const`");
  static_assert(
      Executes<Op> || requires { &Probe::execute; },
      "pleat: an operator runs on values with `Result<Value> execute(const Execution&) const`");
}

}  // namespace detail
}  // namespace pleat
