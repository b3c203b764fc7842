// Compile-time lists of operators, and the run-time tables made from them.
#pragma once

#include "pleat/ir/operator.hpp"

namespace pleat {

/// A list of operator structs. It costs nothing until it becomes an `OperatorTable`.
template <class... Ops>
struct OperatorSet {};

/// The set of the given operators: `onnx::operators + operators<MyOp>`.
template <class... Ops>
inline constexpr OperatorSet<Ops...> operators{};

/// The union of two sets. Where both define an operator, the right one counts.
template <class... Left, class... Right>
constexpr OperatorSet<Left..., Right...> operator+(OperatorSet<Left...> /*left*/, OperatorSet<Right...> /*right*/) {
  return {};
}

namespace detail {

// Not inline, so that `extern template` can leave it to another file.
template <class... Ops>
std::vector<const OperatorDefinition*> definitions_of(OperatorSet<Ops...> /*set*/) {
  return {&definition_of<Ops>...};
}

}  // namespace detail

/// Operator definitions at run time. Making one from a set is the only step that instantiates kernels, so a program
/// compiles them once by returning the table from a function in a file of its own.
struct OperatorTable {
  std::vector<const OperatorDefinition*> definitions;

  /// No operators.
  OperatorTable() = default;
  /// The operators of a set.
  template <class... Ops>
  OperatorTable(OperatorSet<Ops...> set) : definitions(detail::definitions_of(set)) {}

  /// The union of two tables. Where both define an operator, the right one counts.
  friend OperatorTable operator+(OperatorTable left, const OperatorTable& right) {
    left.definitions.insert(left.definitions.end(), right.definitions.begin(), right.definitions.end());
    return left;
  }
};

}  // namespace pleat
