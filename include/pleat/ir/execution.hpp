// What an operator's `execute` sees: values of any kind, and a way to run its regions.
#pragma once

#include "pleat/ir/ids.hpp"
#include "pleat/ir/value.hpp"
#include "pleat/loops/preparations.hpp"

namespace pleat {

/// The argument of `execute`, which an operator has in place of `evaluate` if it owns regions, or reads or gives
/// something other than tensors. Only the operand count has been checked. With several results it returns a tuple.
class Execution {
 public:
  /// Runs a region on arguments and gives its results.
  using RegionRunner = std::function<Result<Values>(RegionId, Span<Value>)>;

  /// What a call may use whose cost shows only as it runs.
  struct Resources {
    /// Takes scalar steps from the work budget, or says that it does not cover them. Empty if there is no budget.
    std::function<bool(std::int64_t)> spend;
    std::int64_t max_tensor_bytes;
    loops::Preparations* preparations;
  };

  /// A call as of opset `version`, whose node has the type `type`.
  Execution(TypeTable& types, int version, Span<Value> operands, Type type, std::size_t result_count, RegionRunner run,
            Resources resources = {{}, INT64_MAX, nullptr})
      : types_(types),
        version_(version),
        operands_(operands),
        type_(type),
        results_(result_count),
        run_(std::move(run)),
        resources_(std::move(resources)) {}

  /// Makes types, for evaluating other operators on the way.
  TypeTable& types() const { return types_; }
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
    return tuple != nullptr ? tuple->fields[i] : type_;
  }
  /// The results of one of the call's regions on these arguments.
  Result<Values> run(RegionId region, Span<Value> arguments) const { return run_(region, arguments); }
  /// The budgets and caches of the interpreter.
  const Resources& resources() const { return resources_; }

 private:
  TypeTable& types_;
  int version_;
  Span<Value> operands_;
  Type type_;
  std::size_t results_;
  RegionRunner run_;
  Resources resources_;
};

}  // namespace pleat
