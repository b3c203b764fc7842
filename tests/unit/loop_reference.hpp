// A naive evaluator of loop kernels: it walks the tree for each element, and shares no arithmetic with the library.
#pragma once

#include <Eigen/Core>
#include <map>

#include "pleat/loops/kernel.hpp"
#include "pleat/loops/operations.hpp"

namespace loop_reference {

namespace lp = pleat::loops;
using pleat::DType;
using P = lp::Primitive;

/// Holds every f64 and every 64-bit integer exactly.
using Number = long double;
static_assert(std::numeric_limits<Number>::digits >= 64);
__extension__ using Wide = __int128;

/// The elements of one argument.
struct Array {
  pleat::Ints shape;
  std::vector<Number> elements;
};

/// What ends a run that has no result.
struct Fault {};

inline Number wrapped(Wide value, DType dtype) {
  const Wide modulus = Wide{1} << info(dtype).bits;
  value &= modulus - 1;
  const bool is_negative = info(dtype).kind == pleat::DTypeKind::signed_integer && value >= modulus / 2;
  return static_cast<Number>(is_negative ? value - modulus : value);
}

inline Number converted(Number value, DType dtype) {
  switch (dtype) {
    case DType::boolean: return value != 0 ? 1 : 0;
    case DType::f64: return static_cast<double>(value);
    case DType::f32: return static_cast<float>(value);
    case DType::f16: return static_cast<float>(Eigen::half(static_cast<float>(value)));
    case DType::bf16: return static_cast<float>(Eigen::bfloat16(static_cast<float>(value)));
    default: return wrapped(static_cast<Wide>(value), dtype);
  }
}

inline Wide floor_quotient(Wide a, Wide b) {
  if (b == 0) throw Fault{};
  const Wide rest = (a % b + b) % b;
  return (a - rest) / b;
}

/// The value of a symbolic integer.
inline std::int64_t value_of(pleat::Dim dim, const std::map<const void*, Number>& values) {
  using Kind = pleat::AtomKind;
  std::int64_t sum = dim.offset();
  if (dim.polynomial() == nullptr) return sum;
  for (const pleat::Term& term : dim.polynomial()->terms) {
    std::int64_t part = term.coefficient;
    for (const pleat::Atom* atom : term.factors) {
      const std::int64_t a = value_of(atom->left, values);
      const std::int64_t b = value_of(atom->right, values);
      part *= atom->kind == Kind::symbol      ? static_cast<std::int64_t>(values.at(atom))
              : atom->kind == Kind::min       ? std::min(a, b)
              : atom->kind == Kind::max       ? std::max(a, b)
              : atom->kind == Kind::floor_div ? static_cast<std::int64_t>(floor_quotient(a, b))
                                              : a - b * static_cast<std::int64_t>(floor_quotient(a, b));
    }
    sum += part;
  }
  return sum;
}

class Walker {
 public:
  /// What the parameters hold after a run on `arguments`, which has one for each; nothing after a fault.
  std::optional<std::vector<Array>> run(const lp::Kernel& kernel, std::vector<Array> arguments) {
    for (std::size_t i = 0; i < arguments.size(); ++i) {
      if (const auto* buffer = std::get_if<lp::Buffer>(&kernel.parameters()[i])) {
        arrays_[buffer->operator->()] = &arguments[i];
        for (std::size_t axis = 0; axis < arguments[i].shape.size(); ++axis) {
          values_.emplace((*buffer)->shape[axis].symbol(), static_cast<Number>(arguments[i].shape[axis]));
        }
      } else {
        const lp::Expr& value = std::get<lp::ScalarParameter>(kernel.parameters()[i]).value;
        const auto* variable = value.as<lp::Variable>();
        values_[variable ? static_cast<const void*>(variable->name.get()) : value.index().symbol()] =
            arguments[i].elements[0];
      }
    }
    std::deque<Array> scratch;
    for (const lp::Buffer& buffer : kernel.scratch()) {
      Array& array = *(arrays_[buffer.operator->()] = &scratch.emplace_back());
      for (const pleat::Dim dim : buffer->shape) array.shape.push_back(value_of(dim, values_));
      array.elements.resize(pleat::to_index(
          std::accumulate(array.shape.begin(), array.shape.end(), std::int64_t{1}, std::multiplies<>{})));
    }
    try {
      run(kernel.body());
    } catch (const Fault&) {
      return std::nullopt;
    }
    return arguments;
  }

 private:
  void run(const lp::Sequence& statements) {
    for (const lp::Statement& statement : statements) {
      pleat::visit(
          statement, [&](const lp::Store& store) { element(store.target) = value(store.value); },
          [&](const lp::Loop& loop) { run({loop.iterator}, true, {}, loop.body); },
          [&](const lp::Block& block) { run(block.iterators, true, block.init, block.body); },
          [](const lp::Invoke&) { throw Fault{}; });
    }
  }

  void run(pleat::Span<lp::Iterator> iterators, bool is_first, const lp::Sequence& init, const lp::Sequence& body) {
    if (iterators.empty()) {
      if (is_first) run(init);
      return run(body);
    }
    for (std::int64_t i = 0, extent = value_of(iterators[0].extent, values_); i < extent; ++i) {
      values_[iterators[0].variable.symbol()] = static_cast<Number>(i);
      run(iterators.subspan(1), is_first && (i == 0 || iterators[0].kind != lp::IteratorKind::reducing), init, body);
    }
  }

  Number& element(const lp::Expr& load) {
    Array& array = *arrays_.at(load.as<lp::Load>()->buffer.operator->());
    Number offset = 0;
    for (std::size_t axis = 0; axis < array.shape.size(); ++axis) {
      const Number index = value(load[axis]);
      if (index < 0 || index >= static_cast<Number>(array.shape[axis])) throw Fault{};
      offset = offset * static_cast<Number>(array.shape[axis]) + index;
    }
    return array.elements[static_cast<std::size_t>(offset)];
  }

  Number value(const lp::Expr& expr) {
    return pleat::visit(
        expr,
        [](const lp::Literal& literal) {
          return pleat::visit(literal.number, [](const auto& x) { return static_cast<Number>(x); });
        },
        [&](const lp::Index& index) { return static_cast<Number>(value_of(index.value, values_)); },
        [&](const lp::Variable& variable) { return values_.at(variable.name.get()); },
        [&](const lp::Load&) { return element(expr); },
        [&](const lp::Operation& operation) { return compute(operation.primitive, expr); },
        [&](const lp::Cast&) { return converted(value(expr[0]), expr.dtype()); },
        [&](const lp::Let& let) {
          values_[let.variable.name.get()] = value(expr[0]);
          return value(expr[1]);
        },
        [&](const lp::Select&) { return value(expr[value(expr[0]) != 0 ? 1 : 2]); },
        [](const auto&) -> Number { throw Fault{}; });
  }

  Number compute(P primitive, const lp::Expr& expr) {
    const Number a = value(expr[0]);
    if (primitive == P::logical_and || primitive == P::logical_or)
      return (a != 0) == (primitive == P::logical_or) ? a : value(expr[1]);
    const Number b = expr.operands().size() > 1 ? value(expr[1]) : 0;
    const auto truth = [](bool holds) -> Number { return holds ? 1 : 0; };
    switch (primitive) {
      case P::equal: return truth(a == b);
      case P::not_equal: return truth(a != b);
      case P::less: return truth(a < b);
      case P::less_equal: return truth(a <= b);
      case P::greater: return truth(a > b);
      case P::greater_equal: return truth(a >= b);
      case P::logical_not: return truth(a == 0);
      case P::min: return std::isnan(a) || a < b ? a : b;
      case P::max: return std::isnan(a) || a > b ? a : b;
      default: break;
    }
    const DType dtype = expr.dtype();
    if (is_integer(dtype))
      return wrapped(on_integers(primitive, static_cast<Wide>(a), static_cast<Wide>(b), dtype), dtype);
    return converted(on_reals(primitive, static_cast<double>(a), static_cast<double>(b)), dtype);
  }

  static Wide on_integers(P primitive, Wide a, Wide b, DType dtype) {
    const auto low = [](Wide x) { return static_cast<std::uint64_t>(x); };
    if ((primitive == P::divide || primitive == P::modulo) && b == -1 && a < 0 && wrapped(-a, dtype) < 0) throw Fault{};
    switch (primitive) {
      case P::add: return a + b;
      case P::subtract: return a - b;
      case P::multiply: return static_cast<Wide>(static_cast<std::int64_t>(low(a) * low(b)));
      case P::divide: return floor_quotient(a, b);
      case P::modulo: return a - b * floor_quotient(a, b);
      case P::negate: return -a;
      case P::abs: return a < 0 ? -a : a;
      case P::bit_and: return a & b;
      case P::bit_or: return a | b;
      case P::bit_xor: return a ^ b;
      case P::shift_left: return low(a) << (b & 63);
      default: return a >> (b & 63);
    }
  }

  static double on_reals(P primitive, double a, double b) {
    switch (primitive) {
      case P::add: return a + b;
      case P::subtract: return a - b;
      case P::multiply: return a * b;
      case P::divide: return a / b;
      case P::modulo: return a - b * std::floor(a / b);
      case P::negate: return -a;
      case P::abs: return std::abs(a);
      case P::pow: return std::pow(a, b);
      case P::floor: return std::floor(a);
      case P::ceil: return std::ceil(a);
      case P::round: return std::nearbyint(a);
      case P::sqrt: return std::sqrt(a);
      case P::exp: return std::exp(a);
      case P::log: return std::log(a);
      case P::sin: return std::sin(a);
      case P::cos: return std::cos(a);
      case P::tanh: return std::tanh(a);
      default: return std::erf(a);
    }
  }

  std::map<const void*, Number> values_;
  std::map<const void*, Array*> arrays_;
};

}  // namespace loop_reference
