// Making expressions. A wrong construction raises nothing: it gives an `Invalid` one, which `finish` reports.
#pragma once

#include "pleat/kernels/carrier.hpp"
#include "pleat/kernels/narrow_float.hpp"
#include "pleat/loops/expression.hpp"

namespace pleat::loops {

/// True for the element types that kernels hold: real numbers, integers and bool.
constexpr bool is_element_type(DType dtype) {
  return kernels::carrier_of(dtype) != DType::unknown || dtype == DType::boolean;
}

/// What there is to know about a primitive.
struct PrimitiveInfo {
  /// Its mark or its name in the text format.
  std::string_view spelling;
  std::size_t arity;
  /// The element types that it takes.
  bool (*takes)(DType);
  /// How tightly a mark binds, from 1 up; 0 for a name.
  int precedence = 0;
  /// Its result is a boolean.
  bool compares = false;
};

/// The facts about each primitive, in the order of the enumeration.
inline constexpr auto primitives = [] {
  constexpr auto comparable = +[](DType dtype) { return is_number(dtype) || is_boolean(dtype); };
  return std::to_array<PrimitiveInfo>({
      // clang-format off
      {"+", 2, is_number, 4}, {"-", 2, is_number, 4}, {"*", 2, is_number, 5}, {"/", 2, is_number, 5},
      {"%", 2, is_number, 5}, {"min", 2, is_number}, {"max", 2, is_number}, {"-", 1, is_number, 6},
      {"abs", 1, is_number},
      {"==", 2, comparable, 3, true}, {"!=", 2, comparable, 3, true}, {"<", 2, is_number, 3, true},
      {"<=", 2, is_number, 3, true}, {">", 2, is_number, 3, true}, {">=", 2, is_number, 3, true},
      {"&&", 2, is_boolean, 2}, {"||", 2, is_boolean, 1}, {"!", 1, is_boolean, 6},
      {"bit_and", 2, is_wide_integer}, {"bit_or", 2, is_wide_integer}, {"bit_xor", 2, is_wide_integer},
      {"shift_left", 2, is_wide_integer}, {"shift_right", 2, is_wide_integer},
      {"pow", 2, is_wide_float}, {"floor", 1, is_wide_float}, {"ceil", 1, is_wide_float}, {"round", 1, is_wide_float},
      {"sqrt", 1, is_wide_float}, {"exp", 1, is_wide_float}, {"log", 1, is_wide_float}, {"sin", 1, is_wide_float},
      {"cos", 1, is_wide_float}, {"tanh", 1, is_wide_float}, {"erf", 1, is_wide_float},
      // clang-format on
  });
}();
static_assert(primitives.size() == static_cast<std::size_t>(Primitive::erf) + 1);

/// The facts about `primitive`.
constexpr const PrimitiveInfo& facts_of(Primitive primitive) { return primitives[static_cast<std::size_t>(primitive)]; }

namespace detail {

inline bool holds_integer(DType dtype, std::int64_t value) {
  const int bits = is_boolean(dtype) ? 1 : info(dtype).bits;
  if (info(dtype).kind == DTypeKind::signed_integer) return value >> (bits - 1) == value >> 63;
  return value >= 0 && (bits == 64 || value >> bits == 0);
}

inline Expr real_literal(DType dtype, double value) {
  if (dtype != DType::f64 && !std::isnan(value)) {
    const auto narrow = static_cast<float>(value);
    value =
        dtype == DType::f32 ? narrow : kernels::NarrowFloat(dtype).decode(kernels::NarrowFloat(dtype).encode(narrow));
  }
  return ExprFactory::make(Literal{value}, dtype);
}

// A bare number as a literal of type `dtype`, if it can be one.
inline std::optional<Expr> retyped_number(const Expr& number, DType dtype) {
  if (number.as<Literal>() != nullptr && number.dtype() == DType::f64 && is_wide_float(dtype)) {
    return real_literal(dtype, std::get<double>(number.as<Literal>()->number));
  }
  const auto integer = number.index().literal();
  if (integer && is_wide_float(dtype)) return real_literal(dtype, static_cast<double>(*integer));
  if (!integer || !(is_wide_integer(dtype) || is_boolean(dtype)) || !holds_integer(dtype, *integer))
    return std::nullopt;
  return ExprFactory::make(Literal{*integer}, dtype);
}

// `value` in the type `dtype` if it is a bare number or a choice between such; else as it is.
inline Expr adapted(const Expr& value, DType dtype) {
  if (value.dtype() == dtype) return value;
  if (value.as<Select>() == nullptr) return retyped_number(value, dtype).value_or(value);
  const Expr yes = adapted(value[1], dtype);
  const Expr no = adapted(value[2], dtype);
  return yes.dtype() == dtype && no.dtype() == dtype ? ExprFactory::make(Select{}, dtype, {value[0], yes, no}) : value;
}

// Gives both one type. The result is an invalid expression if there is none.
inline std::optional<Expr> unify(Expr& a, Expr& b) {
  if (a.as<Invalid>() != nullptr || b.as<Invalid>() != nullptr) return a.as<Invalid>() != nullptr ? a : b;
  if (a.dtype() == DType::i64 || a.dtype() == DType::f64) a = adapted(a, b.dtype());
  b = adapted(b, a.dtype());
  if (a.dtype() == b.dtype()) return std::nullopt;
  return decline("operands of type ", a.dtype(), " and ", b.dtype(), " are mixed; cast one");
}

// Unknown where the symbolic engine has no such operation, or would simplify away a division by zero.
inline Dim symbolic_result(Primitive primitive, Dim a, Dim b) {
  const auto unless_hidden = [&](Dim result) {
    return provably_different(b, 0) || (result.atom() != nullptr && result.atom()->right == b) ? result : Dim();
  };
  if (!a.is_known() || !b.is_known()) return {};
  switch (primitive) {
    case Primitive::add: return a + b;
    case Primitive::subtract: return a - b;
    case Primitive::multiply: return a * b;
    case Primitive::divide: return unless_hidden(floor_div(a, b));
    case Primitive::modulo: return unless_hidden(floor_mod(a, b));
    case Primitive::min: return minimum(a, b);
    case Primitive::max: return maximum(a, b);
    case Primitive::negate: return -a;
    default: return {};
  }
}

}  // namespace detail

/// `primitive` of the operands, which have one type. Arithmetic on symbolic integers gives a symbolic integer.
[[gnu::noinline]] inline Expr compute(Primitive primitive, Span<Expr> operands) {
  const PrimitiveInfo& facts = facts_of(primitive);
  if (operands.size() != facts.arity) return decline(facts.spelling, " takes ", facts.arity, " operands");
  auto unified = to<std::vector<Expr>>(operands);
  if (const auto invalid = detail::unify(unified.front(), unified.back())) return *invalid;
  const Expr& first = unified.front();
  if (!facts.takes(first.dtype())) return decline(facts.spelling, " does not take ", first.dtype());
  if (const Dim dim = detail::symbolic_result(primitive, first.index(), unified.back().index()); dim.is_known()) {
    return dim;
  }
  if (primitive == Primitive::negate && first.as<Literal>() != nullptr && first.dtype() == DType::f64) {
    return -std::get<double>(first.as<Literal>()->number);
  }
  return ExprFactory::make(Operation{primitive}, facts.compares ? DType::boolean : first.dtype(), unified);
}

/// `value` as `dtype`, converted as by `kernels::cast`.
inline Expr cast(const Expr& value, DType dtype) {
  if (value.as<Invalid>() != nullptr) return value;
  if (!is_element_type(value.dtype()) || !is_element_type(dtype)) {
    return decline("cannot cast ", value.dtype(), " to ", dtype);
  }
  if (value.dtype() == dtype) return value;
  return detail::retyped_number(value, dtype).value_or(ExprFactory::make(Cast{}, dtype, {value}));
}

/// `yes` where `condition` holds, and else `no`. The other one is not evaluated, so it may be out of range.
inline Expr select(const Expr& condition, Expr yes, Expr no) {
  if (condition.as<Invalid>() != nullptr) return condition;
  if (const auto invalid = detail::unify(yes, no)) return *invalid;
  if (!is_boolean(condition.dtype())) return decline("the condition is ", condition.dtype(), ", not bool");
  if (!is_element_type(yes.dtype())) return decline("a branch has no value");
  return ExprFactory::make(Select{}, yes.dtype(), {condition, yes, no});
}

/// `body(variable)`, where the variable stands for `value`, which is evaluated once. A symbolic integer needs none.
template <class Body>
Expr let(std::string_view name, const Expr& value, Body body) {
  if (value.as<Index>() != nullptr || value.as<Invalid>() != nullptr) return body(value);
  const Variable variable{std::make_shared<const std::string>(name)};
  const Expr result = body(ExprFactory::make(variable, value.dtype()));
  if (result.as<Invalid>() == nullptr && (!is_element_type(value.dtype()) || !is_element_type(result.dtype()))) {
    return decline("a part of a let has no value");
  }
  return ExprFactory::make(Let{variable}, result.dtype(), {value, result});
}

/// A call that gives a `dtype`; `DType::unknown` stands for no result. A kernel with one is never evaluated.
inline Expr call(OpaqueCall callee, DType dtype, Span<Expr> arguments) {
  if (dtype != DType::unknown && !is_element_type(dtype)) return decline("a call cannot give ", dtype);
  return ExprFactory::make(std::move(callee), dtype, arguments);
}

/// A whole buffer, to pass to a `call`.
inline Expr address_of(const Buffer& buffer) { return ExprFactory::make(Address{buffer}, DType::unknown); }

/// The sum.
inline Expr operator+(const Expr& a, const Expr& b) { return compute(Primitive::add, {a, b}); }
/// The difference.
inline Expr operator-(const Expr& a, const Expr& b) { return compute(Primitive::subtract, {a, b}); }
/// The product.
inline Expr operator*(const Expr& a, const Expr& b) { return compute(Primitive::multiply, {a, b}); }
/// The quotient, rounded down for integers.
inline Expr operator/(const Expr& a, const Expr& b) { return compute(Primitive::divide, {a, b}); }
/// The remainder, which has the sign of `b`.
inline Expr operator%(const Expr& a, const Expr& b) { return compute(Primitive::modulo, {a, b}); }
/// The negation.
inline Expr operator-(const Expr& a) { return compute(Primitive::negate, {a}); }
/// The lesser value, or NaN if either is.
inline Expr min(const Expr& a, const Expr& b) { return compute(Primitive::min, {a, b}); }
/// The greater value, or NaN if either is.
inline Expr max(const Expr& a, const Expr& b) { return compute(Primitive::max, {a, b}); }
/// Whether both are equal.
inline Expr equal(const Expr& a, const Expr& b) { return compute(Primitive::equal, {a, b}); }
/// Whether `a` is less.
inline Expr operator<(const Expr& a, const Expr& b) { return compute(Primitive::less, {a, b}); }
/// Whether `a` is less or equal.
inline Expr operator<=(const Expr& a, const Expr& b) { return compute(Primitive::less_equal, {a, b}); }
/// Whether `a` is greater.
inline Expr operator>(const Expr& a, const Expr& b) { return compute(Primitive::greater, {a, b}); }
/// Whether `a` is greater or equal.
inline Expr operator>=(const Expr& a, const Expr& b) { return compute(Primitive::greater_equal, {a, b}); }
/// Whether both hold.
inline Expr operator&&(const Expr& a, const Expr& b) { return compute(Primitive::logical_and, {a, b}); }
/// Whether either holds.
inline Expr operator||(const Expr& a, const Expr& b) { return compute(Primitive::logical_or, {a, b}); }
/// Whether `a` does not hold.
inline Expr operator!(const Expr& a) { return compute(Primitive::logical_not, {a}); }

}  // namespace pleat::loops
