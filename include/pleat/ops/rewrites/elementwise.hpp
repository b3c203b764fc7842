// Rules for arithmetic, casts, limits and broadcasting.
#pragma once

#include "pleat/ops/math.hpp"
#include "pleat/ops/rewrites/common.hpp"
#include "pleat/ops/shape.hpp"

namespace pleat::onnx::rewrites {

/// Matches a constant that is `value`. Of floats it must have one element: runtimes fuse a normalization by the shape
/// of its scale, even if that is all ones.
constexpr auto filled_with(double value) {
  return where(y, [value](const Module& module, NodeId id) {
    if (module[id].as<pleat::Constant>() == nullptr) return false;
    if (const Dims* elements = module[id].type.elements()) {
      return std::ranges::all_of(*elements, [&](Dim each) { return each == static_cast<std::int64_t>(value); });
    }
    const auto number = is_floating(module[id].type.dtype()) ? number_of(module, id) : std::nullopt;
    return number && same_number(*number, value);
  });
}

/// The operand `x`, unless the neutral `y` broadcasts it.
inline NodeId unless_broadcast(Match& m) {
  return m.type(m[y]).rank() == 0 || same_shape(m.type(m[x]), m.type(m.node())) ? same_as(m, m[x]) : NodeId();
}

/// x * 1 = x / 1 = x + -0 = x - 0 = x and true = x or false = x. For floats, x + 0 is not x where x is -0.
inline constexpr auto neutral_operand =
    first_match(rule("neutral-operand", op<Mul>(x, filled_with(1)), &unless_broadcast),
                rule("neutral-operand", op<Div>(x, filled_with(1)), &unless_broadcast),
                rule("neutral-operand", op<Add>(x, filled_with(-0.0)), &unless_broadcast),
                rule("neutral-operand", op<Sub>(x, filled_with(0)), &unless_broadcast),
                rule("neutral-operand", op<And>(x, filled_with(1)), &unless_broadcast),
                rule("neutral-operand", op<Or>(x, filled_with(0)), &unless_broadcast));

/// The capture `x`.
inline NodeId just_x(Match& m) { return same_as(m, m[x]); }

/// -(-x) = not not x = x.
inline constexpr auto double_negation = first_match(rule("double-negation", op<Neg>(op<Neg>(x)), &just_x),
                                                    rule("double-negation", op<Not>(op<Not>(x)), &just_x));

/// Sum(x) = Min(x) = Max(x) = x.
inline constexpr auto lone_operand =
    rule("lone-operand", op_on<Sum, Min, Max>(x), [](Match& m) { return m.size() == 1 ? just_x(m) : NodeId(); });

/// Where(true, x, y) = x and Where(false, x, y) = y. Runtimes disagree on selecting a -0 from x, so that is no float.
inline constexpr auto where_constant = rule("where-constant", op<Where>(constant(z), x, y), [](Match& m) -> NodeId {
  const auto flags = ints_of(m.module(), m[z]);
  if (!flags || flags->empty() || *flags != Ints(flags->size(), flags->front())) return {};
  const NodeId taken = flags->front() != 0 ? m[x] : m[y];
  const DType dtype = m.type(taken).dtype();
  const bool is_settled = is_plain(dtype) && !is_floating(dtype);
  return is_settled && same_shape(m.type(taken), m.type(m.node())) ? same_as(m, taken) : NodeId();
});

/// True if `wide` holds every value of `narrow`.
inline bool holds_all(DType wide, DType narrow) {
  if (!is_plain(wide) || !is_plain(narrow)) return false;
  if (wide == narrow || narrow == DType::boolean) return true;
  if (is_floating(narrow)) return is_floating(wide) && info(wide).bits > info(narrow).bits;
  if (is_floating(wide)) {
    const int digits = wide == DType::f64 ? 53 : wide == DType::f32 ? 24 : wide == DType::f16 ? 11 : 8;
    return info(narrow).bits <= digits;
  }
  return info(wide).bits > info(narrow).bits && range_of(wide).low <= range_of(narrow).low;
}

/// Cast(Cast(x, a), b) = Cast(x, b), if a holds every value of x.
inline constexpr auto cast_cast = rule("cast-cast", op<Cast>(both(y, op<Cast>(x))), [](Match& m) -> NodeId {
  const DType from = m.type(m[x]).dtype();
  const DType between = m.type(m[y]).dtype();
  const DType into = m.type(m.node()).dtype();
  // An integer wraps around where a float of its value is out of range.
  const bool may_wrap = !is_floating(from) && is_floating(between) && is_integer(into) && !holds_all(into, from);
  return holds_all(between, from) && is_plain(into) && !may_wrap ? m.emit_like(m.node(), {m[x]}) : NodeId();
});

/// The value that the ConstantOfShape `id` repeats, as a scalar.
inline Tensor repeated_value(const Match& m, NodeId id) {
  return m.attributes<ConstantOfShape>(id).value.value_or(Tensor::scalar(0.0F)).dense().reshaped({});
}

/// Cast(ConstantOfShape(x, c)) = ConstantOfShape(x, Cast(c)).
inline constexpr auto cast_fill =
    rule("cast-fill", op<Cast>(single_use(both(y, op<ConstantOfShape>(x)))), [](Match& m) -> NodeId {
      const DType into = m.type(m.node()).dtype();
      if (!is_plain(into) || into == DType::bf16) return {};
      const Tensor value = converted(m.module(), repeated_value(m, m[y]), into);
      return value ? m.emit(ConstantOfShape{value.reshaped({1})}, {m[x]}) : NodeId();
    });

/// f(Expand(x), y) = f(x, y) and f(ConstantOfShape(c), y) = f(c, y), if f broadcasts to the same shape by itself.
inline constexpr auto absorb_expand = rule(
    "absorb-expand",
    op_on<Add, Sub, Mul, Div, Min, Max, Where, And, Or, Xor, Equal, Less, LessOrEqual, Greater, GreaterOrEqual, Expand>(
        x),
    [](Match& m) -> NodeId {
      const Module& module = m.module();
      const std::size_t count = is_call_of<Expand>(module, m.node()) ? 1 : std::min<std::size_t>(m.size(), 3);
      for (std::size_t i = 0; i < count; ++i) {
        const NodeId wide = m.operand(i);
        if (!is_call_of<Expand, ConstantOfShape>(module, wide)) continue;
        // In runtimes, the zero that these give depends on the layout, and a divisor of 0 fails even if unused.
        const DType dtype = m.type(m.node()).dtype();
        if (!is_plain(dtype) || m.version() < 8) return {};
        if (is_floating(dtype) ? is_call_of<Min, Max, Where>(module, m.node()) : is_call_of<Div>(module, m.node())) {
          return {};
        }
        const NodeId narrow =
            is_call_of<Expand>(module, wide) ? module.operand(wide, 0) : m.constant(repeated_value(m, wide));
        const NodeId direct = m.emit_with(m.node(), i, narrow);
        if (same_shape(m.type(direct), m.type(m.node()))) return direct;
      }
      return {};
    });

/// A call that limits `value` to a range. Where the bounds cross, the upper one wins.
struct Limits {
  NodeId value;
  double low = -std::numeric_limits<double>::infinity();
  double high = std::numeric_limits<double>::infinity();

  /// What the call makes of `number`.
  double operator()(double number) const { return std::min(std::max(number, low), high); }
  /// True if both have the same bounds.
  bool is_like(const Limits& other) const { return same_number(low, other.low) && same_number(high, other.high); }
};

/// The limits of the Clip `id`. A float's bound that is left out is the greatest finite value.
inline std::optional<Limits> limits_of_clip(const Module& module, NodeId id) {
  const Clip clip = *as_call<Clip>(module, id);
  const DType dtype = module[id].type.dtype();
  const double widest = dtype == DType::f32   ? std::numeric_limits<float>::max()
                        : dtype == DType::f64 ? std::numeric_limits<double>::max()
                        : dtype == DType::f16 ? 65504
                                              : Limits().high;
  const auto bound = [&](std::size_t i, std::optional<float> attribute, double absent) {
    return module.operand(id, i) ? number_of(module, module.operand(id, i)) : attribute ? double{*attribute} : absent;
  };
  const auto low = bound(1, clip.min, -widest);
  const auto high = bound(2, clip.max, widest);
  if (!low || !high || std::isnan(*low) || std::isnan(*high)) return std::nullopt;
  return Limits{module.operand(id, 0), *low, *high};
}

/// The limits of `id`, if it is a Relu, or a Clip, Min or Max with constant bounds.
inline std::optional<Limits> limits_of(const Module& module, NodeId id) {
  if (is_call_of<Relu>(module, id)) return Limits{module.operand(id, 0), 0};
  if (is_call_of<Clip>(module, id)) return limits_of_clip(module, id);
  if (!is_call_of<Min, Max>(module, id) || module.operand_count(id) != 2) return std::nullopt;
  const std::size_t place = number_of(module, module.operand(id, 1)) ? 1 : 0;
  const auto bound = number_of(module, module.operand(id, place));
  Limits limits{module.operand(id, 1 - place)};
  if (!bound || module[module.operand(id, place)].type.rank() > module[limits.value].type.rank()) return std::nullopt;
  // Which of 0 and -0 wins in Min and Max is not specified.
  if (std::isnan(*bound) || (*bound == 0 && is_floating(module[id].type.dtype()))) return std::nullopt;
  (is_call_of<Max>(module, id) ? limits.low : limits.high) = *bound;
  return limits;
}

/// The Clip to `limits`, in the form that the site's opset has.
inline NodeId emit_clip(Site& site, const Limits& limits) {
  const DType dtype = site.type(limits.value).dtype();
  if (site.version() < 11) {
    return site.emit(Clip{static_cast<float>(limits.low), static_cast<float>(limits.high)}, {limits.value});
  }
  NodeIds operands = {limits.value};
  for (const double bound : {limits.low, limits.high}) {
    const bool is_open = !is_floating(dtype) && std::isinf(bound);
    const Tensor value = is_open ? Tensor() : converted(site.module(), Tensor::scalar(bound), dtype);
    if (!is_open && !value) return {};
    operands.push_back(is_open ? NodeId() : site.constant(value));
  }
  return site.emit(Clip{}, operands);
}

/// g(f(x)) = Clip(x, g(f(-inf)), g(f(inf))), where each of f and g is a Relu, Clip, Min or Max.
inline constexpr auto clip_clip = rule("clip-clip", op_on<Relu, Clip, Min, Max>(x), [](Match& m) -> NodeId {
  const auto outer = limits_of(m.module(), m.node());
  const auto inner = outer ? limits_of(m.module(), outer->value) : std::nullopt;
  if (!inner) return {};
  const DType dtype = m.type(m.node()).dtype();
  const bool has_later_clip = dtype == DType::f16 || dtype == DType::f64 || dtype == DType::i32 || dtype == DType::i64;
  if (dtype != DType::f32 && (!has_later_clip || m.version() < 12)) return {};
  const Limits merged{inner->value, (*outer)((*inner)(Limits().low)), (*outer)((*inner)(Limits().high))};
  // A Clip to 0 lets both zeros through.
  if (merged.low == 0 && merged.high == 0 && is_floating(dtype)) return {};
  if (merged.is_like(*inner)) return same_as(m, outer->value);
  if (merged.is_like(*outer)) return m.emit_with(m.node(), outer->value == m[x] ? 0 : 1, inner->value);
  return has_single_use(m.module(), outer->value) ? emit_clip(m, merged) : NodeId();
});

/// The rules of this file.
inline constexpr auto elementwise_rules = first_match(neutral_operand, double_negation, lone_operand, where_constant,
                                                      cast_cast, cast_fill, absorb_expand, clip_clip);

}  // namespace pleat::onnx::rewrites
