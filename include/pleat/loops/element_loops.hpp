// The vector loop behind each primitive. They are the loops of the tensor kernels, so both give the same values.
#pragma once

#include "pleat/kernels/arithmetic.hpp"
#include "pleat/kernels/power.hpp"
#include "pleat/loops/operations.hpp"

namespace pleat::loops::detail {

struct FloorDivide {
  template <class T>
  T operator()(T a, T b) const {
    const T quotient = kernels::Divide{}(a, b);
    if constexpr (std::is_same_v<T, std::int64_t>) return quotient - (quotient * b != a && (a < 0) != (b < 0) ? 1 : 0);
    return quotient;
  }
};

struct FloorModulo {
  template <class T>
  T operator()(T a, T b) const {
    if constexpr (std::is_integral_v<T>) {
      return kernels::Modulo{}(a, b);
    } else {
      const T rest = std::fmod(a, b);
      return rest == 0 ? std::copysign(T{0}, b) : (rest < 0) != (b < 0) ? rest + b : rest;
    }
  }
};

// A loop refers to its function, so that must never go away.
template <class Function>
inline constexpr Function lasting{};

template <std::size_t Count, class Function>
kernels::ElementLoop loop_in_carrier(const Function& function, DType dtype) {
  return kernels::detail::loop_for(function, dtype, dtype, std::make_index_sequence<Count>{});
}

// The loop on booleans that `function` is, on bytes that are 0 or 1.
template <std::size_t Count, class Function>
kernels::ElementLoop loop_on_flags(const Function& function) {
  kernels::ElementLoop loop = kernels::detail::loop_in<std::uint8_t>(function, std::make_index_sequence<Count>{});
  loop.reads.fill(DType::boolean);
  loop.writes = DType::boolean;
  return loop;
}

// The loop may read and write wider types than `dtype`. `greater` and `greater_equal` want their operands swapped.
template <class Delay>
kernels::ElementLoop loop_of_primitive(Primitive primitive, DType dtype) {
  namespace k = kernels;
  using P = Primitive;
  static constexpr k::Shift left{true};
  static constexpr k::Shift right{false};
  static constexpr auto both = [](std::uint8_t a, std::uint8_t b) -> bool { return (a != 0 ? b : 0) != 0; };
  static constexpr auto either = [](std::uint8_t a, std::uint8_t b) -> bool { return (a | b) != 0; };
  switch (primitive) {
    case P::add: return loop_in_carrier<2>(lasting<k::Add>, dtype);
    case P::subtract: return loop_in_carrier<2>(lasting<k::Subtract>, dtype);
    case P::multiply: return loop_in_carrier<2>(lasting<k::Multiply>, dtype);
    case P::divide: return loop_in_carrier<2>(lasting<FloorDivide>, dtype);
    case P::modulo: return loop_in_carrier<2>(lasting<FloorModulo>, dtype);
    case P::min: return loop_in_carrier<2>(lasting<k::Minimum>, dtype);
    case P::max: return loop_in_carrier<2>(lasting<k::Maximum>, dtype);
    case P::negate: return loop_in_carrier<1>(lasting<k::Negate>, dtype);
    case P::abs: return loop_in_carrier<1>(lasting<k::Absolute>, dtype);
    case P::equal: return loop_in_carrier<2>(lasting<std::equal_to<>>, dtype);
    case P::not_equal: return loop_in_carrier<2>(lasting<std::not_equal_to<>>, dtype);
    case P::less:
    case P::greater: return loop_in_carrier<2>(lasting<std::less<>>, dtype);
    case P::less_equal:
    case P::greater_equal: return loop_in_carrier<2>(lasting<std::less_equal<>>, dtype);
    case P::logical_and: return loop_on_flags<2>(both);
    case P::logical_or: return loop_on_flags<2>(either);
    case P::logical_not: return loop_on_flags<1>(lasting<std::logical_not<>>);
    case P::bit_and: return loop_in_carrier<2>(lasting<k::Bitwise<std::bit_and<>>>, dtype);
    case P::bit_or: return loop_in_carrier<2>(lasting<k::Bitwise<std::bit_or<>>>, dtype);
    case P::bit_xor: return loop_in_carrier<2>(lasting<k::Bitwise<std::bit_xor<>>>, dtype);
    case P::shift_left: return loop_in_carrier<2>(left, dtype);
    case P::shift_right: return loop_in_carrier<2>(right, dtype);
    case P::pow: return loop_in_carrier<2>(k::detail::raise, dtype);
    case P::floor: return loop_in_carrier<1>(lasting<k::Floor>, dtype);
    case P::ceil: return loop_in_carrier<1>(lasting<k::Ceil>, dtype);
    case P::round: return loop_in_carrier<1>(lasting<k::Round>, dtype);
    case P::sqrt: return loop_in_carrier<1>(lasting<k::SquareRoot>, dtype);
    case P::exp: return loop_in_carrier<1>(lasting<k::Exp>, dtype);
    case P::log: return loop_in_carrier<1>(lasting<k::Log>, dtype);
    case P::sin: return loop_in_carrier<1>(lasting<k::Sin>, dtype);
    case P::cos: return loop_in_carrier<1>(lasting<k::Cos>, dtype);
    case P::tanh: return loop_in_carrier<1>(lasting<k::Tanh>, dtype);
    default: return loop_in_carrier<1>(lasting<k::Erf>, dtype);
  }
}

// `a * b + c` in one pass, rounded twice like the two passes. The loop reads `one` at run time, so a compiler that
// contracts can fuse only the product with it.
struct MultiplyAdd {
  float one = 1;
  float operator()(float a, float b, float c) const { return a * b * one + c; }
};

template <class Delay>
kernels::ElementLoop loop_of_multiply_add() {
  return kernels::loop_of<float, float, float>(lasting<MultiplyAdd>);
}

// Marks where a division of integers of this type has no result.
template <class Delay>
kernels::ElementLoop loop_of_traps(DType dtype) {
  static constexpr std::array<kernels::DivisionTraps, 4> traps{{{INT8_MIN}, {INT16_MIN}, {INT32_MIN}, {INT64_MIN}}};
  return loop_in_carrier<2>(traps[to_index(std::countr_zero(element_size(dtype)))], dtype);
}

// Takes its second operand where the first holds, and else its third.
template <class Delay>
kernels::ElementLoop loop_of_select(DType dtype) {
  // A mask, not a branch, lets the loop vectorize.
  static constexpr auto choose = []<class T>(std::uint8_t flag, T yes, T no) {
    const auto mask = static_cast<T>(T{0} - T{flag != 0});
    return static_cast<T>(no ^ ((yes ^ no) & mask));
  };
  const auto of_width = [&]<class T>(T) {
    return kernels::ElementLoop{
        kernels::loop_of<std::uint8_t, T, T>(choose).run, &choose, {DType::boolean, dtype, dtype}, dtype};
  };
  switch (element_size(dtype)) {
    case 1: return of_width(std::uint8_t{});
    case 2: return of_width(std::uint16_t{});
    case 4: return of_width(std::uint32_t{});
    default: return of_width(std::uint64_t{});
  }
}

}  // namespace pleat::loops::detail
