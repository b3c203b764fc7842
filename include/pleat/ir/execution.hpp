// What an operator's `execute` sees: values of any kind, and a way to run its regions.
#pragma once

#include "pleat/ir/evaluation.hpp"
#include "pleat/ir/ids.hpp"
#include "pleat/ir/value.hpp"
#include "pleat/loops/preparations.hpp"

namespace pleat {

/// The argument of `execute`, which an operator has if it owns regions, or reads or gives something other than
/// tensors. Only the operand count has been checked. With several results it returns a tuple.
class Execution {
 public:
  /// What the interpreter does for the call; see the members of the same names.
  struct Runner {
    std::function<Result<Values>(RegionId, Span<Value>)> run;
    std::function<Type(RegionId, std::size_t)> parameter_type;
    std::function<std::optional<Failure>(std::int64_t, std::int64_t)> charge;
    Doubts doubts;
    std::int64_t max_tensor_bytes;
    loops::Preparations* preparations;
  };

  /// A call as of opset `version`, whose node has the type `type`.
  Execution(TypeTable& types, int version, Span<Value> operands, Type type, std::size_t result_count, Runner runner)
      : types_(types),
        version_(version),
        operands_(operands),
        type_(type),
        results_(result_count),
        runner_(std::move(runner)) {}

  /// Makes types, for evaluating other operators on the way.
  TypeTable& types() const { return types_; }
  /// What to do with a doubtful call.
  Doubts doubts() const { return runner_.doubts; }
  /// The opset version that gives the call its meaning.
  int version() const { return version_; }
  /// All operands; omitted ones are false.
  Span<Value> operands() const { return operands_; }
  /// Operand `i`; false if it is omitted.
  Value operator[](std::size_t i) const { return i < operands_.size() ? operands_[i] : Value(); }
  /// The number of results to return.
  std::size_t result_count() const { return results_; }
  /// What is known of the type of result `i`.
  Type type(std::size_t i = 0) const {
    const auto* tuple = type_.as<TupleType>();
    return tuple == nullptr ? type_ : i < tuple->fields.size() ? tuple->fields[i] : Type();
  }
  /// The results of one of the call's regions on these arguments.
  Result<Values> run(RegionId region, Span<Value> arguments) const { return runner_.run(region, arguments); }
  /// The type of a region's parameter `i`; Any if there is none.
  Type parameter_type(RegionId region, std::size_t i) const { return runner_.parameter_type(region, i); }
  /// Pays for scalar steps outside the regions, before a tensor of `bytes` is made; or says why the budgets forbid it.
  [[nodiscard]] std::optional<Failure> charge(std::int64_t steps, std::int64_t bytes = 0) const {
    return runner_.charge(steps, bytes);
  }
  /// The most bytes of one tensor that the call may make.
  std::int64_t max_tensor_bytes() const { return runner_.max_tensor_bytes; }
  /// The context's cache of prepared loop kernels.
  loops::Preparations* preparations() const { return runner_.preparations; }

 private:
  TypeTable& types_;
  int version_;
  Span<Value> operands_;
  Type type_;
  std::size_t results_;
  Runner runner_;
};

}  // namespace pleat
