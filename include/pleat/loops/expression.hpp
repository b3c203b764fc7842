// The expressions of loop kernels, and the buffers that they read.
#pragma once

#include <cmath>
#include <concepts>
#include <memory>

#include "pleat/support/error.hpp"
#include "pleat/support/visit.hpp"
#include "pleat/symbolic/arithmetic.hpp"
#include "pleat/tensor/dtype.hpp"

namespace pleat::loops {

class Expr;

/// A parameter or scratch array of one kernel. It has identity, and its name is a hint.
class Buffer {
 public:
  /// What a buffer is declared as.
  struct Declaration {
    std::string name;
    DType dtype = DType::unknown;
    Dims shape;
  };

  /// A new buffer. `KernelBuilder` makes the ones that a kernel may use.
  explicit Buffer(Declaration declaration) : declared_(std::make_shared<const Declaration>(std::move(declaration))) {}

  /// The name, element type and shape.
  const Declaration* operator->() const { return declared_.get(); }
  /// The size of one axis; invalid if there is no such axis.
  Expr dim(std::size_t axis) const;
  /// The sizes of all axes.
  std::vector<Expr> dims() const;
  /// The element at these indices, to read or to store to.
  Expr at(Span<Expr> indices) const;
  /// The element at these indices, to read or to store to.
  template <class... Indices>
  Expr operator()(const Indices&... indices) const;

  /// True for the same buffer.
  friend bool operator==(const Buffer&, const Buffer&) = default;
  /// A hash that agrees with equality.
  friend std::size_t hash_value(const Buffer& buffer) { return hash_of(buffer.declared_.get()); }

 private:
  std::shared_ptr<const Declaration> declared_;
};

/// What an `Operation` computes. `divide` and `modulo` round down, `divide` of reals excepted. `logical_and` and
/// `logical_or` evaluate their second operand only where it matters.
enum class Primitive : std::uint8_t {
  // clang-format off
  add, subtract, multiply, divide, modulo, min, max, negate, abs,
  equal, not_equal, less, less_equal, greater, greater_equal,
  logical_and, logical_or, logical_not,
  bit_and, bit_or, bit_xor, shift_left, shift_right,
  pow, floor, ceil, round, sqrt, exp, log, sin, cos, tanh, erf,
  // clang-format on
};

/// A number of any type but i64, whose numbers are an `Index`. Booleans are the integers 0 and 1.
struct Literal {
  std::variant<std::int64_t, double> number;
};

/// A symbolic integer over sizes, iterators and i64 parameters.
struct Index {
  Dim value;
};

/// The value of a `Let` or of a scalar parameter. The pointer is its identity.
struct Variable {
  std::shared_ptr<const std::string> name;
};

/// One element of a buffer. The operands are its indices.
struct Load {
  Buffer buffer;
};

/// A primitive on its operands.
struct Operation {
  Primitive primitive;
};

/// Its operand in another element type.
struct Cast {};

/// Its second operand, in which `variable` stands for the first.
struct Let {
  Variable variable;
};

/// Its second operand where the first holds, and else the third. Only the chosen one is evaluated.
struct Select {};

/// A call that pleat cannot look into: of a function of the module if `is_global`, and else of an outside one.
struct OpaqueCall {
  std::string callee;
  bool is_global = false;
};

/// A whole buffer, as an argument of an `OpaqueCall`.
struct Address {
  Buffer buffer;
};

/// What a wrong construction gives, and all that is built on it. No finished kernel holds one.
struct Invalid {
  std::string reason;
};

/// The kinds of expression.
using ExprKind =
    std::variant<Literal, Index, Variable, Load, Operation, Cast, Let, Select, OpaqueCall, Address, Invalid>;

/// An immutable, typed expression that is cheap to copy. operations.hpp has the functions that make them.
class Expr {
 public:
  /// An invalid expression.
  Expr() : Expr(decline("an expression is missing")) {}
  /// An invalid expression, for this reason.
  Expr(Failure failure) : node_(std::make_shared<const Node>(Node{Invalid{std::move(failure.reason)}})) {}
  /// A symbolic integer.
  Expr(Dim value) : Expr(value.is_known() ? Expr(Index{value}, DType::i64) : Expr(decline("a size is unknown"))) {}
  /// An i64, which takes the type of what it is combined with or stored to.
  template <std::integral T>
  Expr(T value) : Expr(Dim(static_cast<std::int64_t>(value))) {}
  /// An f64, which takes the real type of what it is combined with or stored to.
  Expr(double value) : Expr(Literal{std::isnan(value) ? double{NAN} : value}, DType::f64) {}

  /// The kind and its fields, for `visit`.
  const ExprKind& cases() const { return node_->kind; }
  /// The fields, if the expression is of this kind; else null.
  template <class Kind>
  const Kind* as() const {
    return std::get_if<Kind>(&cases());
  }
  /// The element type. An `Address`, and a call without a result, have none.
  DType dtype() const { return node_->dtype; }
  /// The expressions directly inside.
  Span<Expr> operands() const { return node_->operands; }
  /// One of them.
  const Expr& operator[](std::size_t i) const { return node_->operands[i]; }
  /// The value of an `Index`; else unknown.
  Dim index() const { return as<Index>() != nullptr ? as<Index>()->value : Dim(); }
  /// True for an `Operation` of this primitive.
  bool is(Primitive primitive) const { return as<Operation>() != nullptr && as<Operation>()->primitive == primitive; }

 private:
  friend struct ExprFactory;

  struct Node {
    ExprKind kind;
    DType dtype = DType::unknown;
    std::vector<Expr> operands{};
    // Shared parts count each time that they occur, as they do in every walk.
    std::size_t size = 1;
    int depth = 1;
  };

  [[gnu::noinline]] Expr(ExprKind kind, DType dtype, Span<Expr> operands = {}) {
    Node node{std::move(kind), dtype, to<std::vector<Expr>>(operands)};
    for (const Expr& operand : operands) {
      if (operand.as<Invalid>() != nullptr && !node_) node_ = operand.node_;
      node.size += operand.node_->size;
      node.depth = std::max(node.depth, operand.node_->depth + 1);
    }
    if (node.depth > limits::expression_depth) {
      node = {Invalid{str("an expression is nested more than ", limits::expression_depth, " deep")}};
    } else if (node.size > limits::expression_size) {
      node = {Invalid{str("an expression has more than ", limits::expression_size, " parts")}};
    }
    if (!node_) node_ = std::make_shared<const Node>(std::move(node));
  }

  std::shared_ptr<const Node> node_;
};

/// Makes expressions without checking their types. Only the library's own checked functions use it.
struct ExprFactory {
  /// The expression with these parts.
  static Expr make(ExprKind kind, DType dtype, Span<Expr> operands = {}) { return {std::move(kind), dtype, operands}; }
};

inline Expr Buffer::dim(std::size_t axis) const {
  if (axis >= declared_->shape.size()) return decline(in_quotes(declared_->name), " has no axis ", axis);
  return declared_->shape[axis];
}

inline std::vector<Expr> Buffer::dims() const { return to<std::vector<Expr>>(declared_->shape); }

inline Expr Buffer::at(Span<Expr> indices) const {
  if (indices.size() != declared_->shape.size()) {
    return decline(in_quotes(declared_->name), " takes ", declared_->shape.size(), " indices, not ", indices.size());
  }
  auto widened = to<std::vector<Expr>>(indices);
  for (Expr& index : widened) {
    if (index.as<Invalid>() != nullptr) return index;
    if (!is_integer(index.dtype())) return decline("an index is ", index.dtype(), ", not an integer");
    if (index.dtype() != DType::i64) index = ExprFactory::make(Cast{}, DType::i64, {index});
  }
  return ExprFactory::make(Load{*this}, declared_->dtype, widened);
}

template <class... Indices>
Expr Buffer::operator()(const Indices&... indices) const {
  return at({Expr(indices)...});
}

/// Calls `action(const Expr&)` for `expr` and then for each expression inside it.
template <class Action>
void for_each_part(const Expr& expr, Action&& action) {
  action(expr);
  for (const Expr& operand : expr.operands()) for_each_part(operand, action);
}

/// True if two expressions of one kernel are written alike.
inline bool identical(const Expr& a, const Expr& b);

/// True if two lists of expressions of one kernel are written alike.
inline bool identical(Span<Expr> a, Span<Expr> b) {
  return std::ranges::equal(a, b, [](const Expr& x, const Expr& y) { return identical(x, y); });
}

inline bool identical(const Expr& a, const Expr& b) {
  if (a.cases().index() != b.cases().index() || a.dtype() != b.dtype()) return false;
  const bool same_fields = visit(
      a, [&](const Literal& x) { return x.number == b.as<Literal>()->number; },
      [&](const Index& x) { return x.value == b.index(); },
      [&](const Variable& x) { return x.name == b.as<Variable>()->name; },
      [&](const Load& x) { return x.buffer == b.as<Load>()->buffer; },
      [&](const Operation& x) { return b.is(x.primitive); },
      [&](const Let& x) { return x.variable.name == b.as<Let>()->variable.name; }, [](const Cast&) { return true; },
      [](const Select&) { return true; }, [](const auto&) { return false; });
  return same_fields && identical(a.operands(), b.operands());
}

}  // namespace pleat::loops
