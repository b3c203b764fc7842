// Rules for arithmetic, casts, limits and broadcasting.
#pragma once

#include "pleat/ops/math.hpp"
#include "pleat/ops/rewrites/zero_signs.hpp"
#include "pleat/ops/shape.hpp"

namespace pleat::onnx::rewrites {

/// Matches a constant whose elements are all `value`.
constexpr auto filled_with(double value) {
  return where(y, [value](const Module& module, NodeId id) {
    if (module[id].as<pleat::Constant>() == nullptr) return false;
    if (const Dims* elements = module[id].type.elements()) {
      return std::ranges::all_of(*elements, [&](Dim each) { return each == static_cast<std::int64_t>(value); });
    }
    const auto number = repeated_number(module, id);
    return number == value && (!is_floating(module[id].type.dtype()) || same_number(*number, value));
  });
}

/// True if `id` may be the quotient of a normalization, or that quotient scaled.
inline bool looks_normalized(const Module& module, NodeId id, int level = 0) {
  constexpr int deepest = 3;
  if (is_call_of<Div, Reciprocal>(module, id)) return true;
  return level < deepest && is_call_of<Mul, Cast>(module, id) &&
         std::ranges::any_of(module.operands(id),
                             [&](NodeId each) { return looks_normalized(module, each, level + 1); });
}

/// The operand `x`, unless the neutral `y` broadcasts it. Runtimes recognize a normalization by its vectors of scales
/// and shifts, so those stay.
inline NodeId unless_needed(Match& m) {
  const Type neutral = m.type(m[y]);
  if (neutral.rank() > 0 && !same_shape(m.type(m[x]), m.type(m.node()))) return {};
  const bool is_vector = is_floating(neutral.dtype()) && !(neutral.count() == 1);
  return is_vector && looks_normalized(m.module(), m[x]) ? NodeId() : same_as(m, m[x]);
}

/// x * 1 = x / 1 = x + -0 = x - 0 = x and true = x or false = x. For floats, x + 0 is not x where x is -0.
inline constexpr auto neutral_operand =
    first_match(rule("neutral-operand", op<Mul>(x, filled_with(1)), &unless_needed),
                rule("neutral-operand", op<Div>(x, filled_with(1)), &unless_needed),
                rule("neutral-operand", op<Add>(x, filled_with(-0.0)), &unless_needed),
                rule("neutral-operand", op<Sub>(x, filled_with(0)), &unless_needed),
                rule("neutral-operand", op<And>(x, filled_with(1)), &unless_needed),
                rule("neutral-operand", op<Or>(x, filled_with(0)), &unless_needed));

/// x + 0 = x - -0 = x, if the -0 that this lets through cannot reach a result.
inline constexpr auto add_zero = [] {
  constexpr auto action = [](Match& m) {
    const NodeId same = unless_needed(m);
    return same && hides_zero_sign(m.module(), m.node()) ? same : NodeId();
  };
  return first_match(rule("add-zero", op<Add>(x, filled_with(0)), action),
                     rule("add-zero", op<Sub>(x, filled_with(-0.0)), action));
}();

/// The capture `x`.
inline NodeId just_x(Match& m) { return same_as(m, m[x]); }

/// -(-x) = not not x = x.
inline constexpr auto double_negation = first_match(rule("double-negation", op<Neg>(op<Neg>(x)), &just_x),
                                                    rule("double-negation", op<Not>(op<Not>(x)), &just_x));

/// Sum(x) = Min(x) = Max(x) = x.
inline constexpr auto lone_operand =
    rule("lone-operand", op_on<Sum, Min, Max>(x), [](Match& m) { return m.size() == 1 ? just_x(m) : NodeId(); });

/// Where(true, x, y) = x and Where(false, x, y) = y. Runtimes disagree on selecting a -0 from x.
inline constexpr auto where_constant = rule("where-constant", op<Where>(constant(z), x, y), [](Match& m) -> NodeId {
  const auto flags = ints_of(m.module(), m[z]);
  if (!flags || flags->empty() || *flags != Ints(flags->size(), flags->front())) return {};
  const NodeId taken = flags->front() != 0 ? m[x] : m[y];
  const DType dtype = m.type(taken).dtype();
  if (!is_plain(dtype) || !same_shape(m.type(taken), m.type(m.node()))) return {};
  return !is_floating(dtype) || hides_zero_sign(m.module(), m.node()) ? same_as(m, taken) : NodeId();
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

/// True if a cast from `from` to `into` gives what two casts through `between` do.
inline bool may_skip(DType from, DType between, DType into) {
  if (!is_plain(from) || !is_plain(between) || !is_plain(into)) return false;
  // An integer wraps around where a float of its value is out of range.
  if (!is_floating(from) && is_floating(between) && is_integer(into) && !holds_all(into, from)) return false;
  if (holds_all(between, from)) return true;
  if (!is_integer(from)) return false;
  // The integers that a float rounds are infinite in float16, and wrapping around twice keeps the low bits.
  if (into == DType::f16) return between == DType::f32 || between == DType::f64;
  return is_integer(between) && is_integer(into) && info(into).bits <= info(between).bits;
}

/// Cast(Cast(x, a), b) = Cast(x, b), if a loses nothing that b keeps.
inline constexpr auto cast_cast = rule("cast-cast", op<Cast>(both(y, op<Cast>(x))), [](Match& m) -> NodeId {
  const bool skips = may_skip(m.type(m[x]).dtype(), m.type(m[y]).dtype(), m.type(m.node()).dtype());
  return skips ? m.emit_like(m.node(), {m[x]}) : NodeId();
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
        if (is_floating(dtype) ? is_call_of<Min, Max, Where>(module, m.node()) && !hides_zero_sign(module, m.node())
                               : is_call_of<Div>(module, m.node())) {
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
  /// It is a Min or Max of floats with a bound of 0. Which of 0 and -0 wins in those is not specified.
  bool picks_zero = false;

  /// True if a bound is 0.
  bool ends_at_zero() const { return low == 0 || high == 0; }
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
  if (std::isnan(*bound)) return std::nullopt;
  limits.picks_zero = *bound == 0 && is_floating(module[id].type.dtype());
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
  const bool is_zero = merged.low == 0 && merged.high == 0 && is_floating(dtype);
  const bool meets_zero = (inner->picks_zero || outer->picks_zero) && merged.low <= 0 && merged.high >= 0;
  const bool minds_sign = (is_zero || meets_zero) && !hides_zero_sign(m.module(), m.node());
  if (minds_sign && is_zero) return {};
  if (merged.is_like(*inner) && !(minds_sign && outer->ends_at_zero())) return same_as(m, outer->value);
  if (merged.is_like(*outer) && !(minds_sign && inner->ends_at_zero())) {
    return m.emit_with(m.node(), outer->value == m[x] ? 0 : 1, inner->value);
  }
  return !minds_sign && has_single_use(m.module(), outer->value) ? emit_clip(m, merged) : NodeId();
});

/// The constant and the other operand of `id`, if it is a call of `Op` on two such; else no nodes.
template <class Op>
std::pair<NodeId, NodeId> bound_and_value(const Module& module, NodeId id) {
  if (!is_call_of<Op>(module, id) || module.operand_count(id) != 2) return {};
  const std::size_t place = constant_value(module, module.operand(id, 1)) ? 1 : 0;
  if (!constant_value(module, module.operand(id, place))) return {};
  return {module.operand(id, place), module.operand(id, 1 - place)};
}

/// The site's call of `Op`, merged with the one that it reads.
template <class Op>
NodeId emit_merged_bounds(Match& m) {
  const Module& module = m.module();
  const auto [outer, between] = bound_and_value<Op>(module, m.node());
  const auto [inner, value] = bound_and_value<Op>(module, between);
  if (!inner || !has_single_use(module, between)) return {};
  const std::int64_t most = std::max(m.value(inner).count(), m.value(outer).count());
  // Bounds that broadcast against each other would make a larger one.
  if (most > most_scanned || !(m.type(m.emit(Op{}, {inner, outer})).count() == most)) return {};
  const Tensor merged = evaluated(module, Op{}, {m.value(inner), m.value(outer)});
  if (!merged) return {};
  const std::vector<double> bounds = is_floating(merged.dtype()) ? reals_of(module, merged) : std::vector<double>();
  if (std::ranges::any_of(bounds, [](double bound) { return std::isnan(bound); })) return {};
  if (std::ranges::count(bounds, 0) > 0 && !hides_zero_sign(module, m.node())) return {};
  return m.emit(Op{}, {value, m.constant(merged)});
}

/// Min(Min(x, a), b) = Min(x, Min(a, b)), for constant tensors a and b, and likewise for Max.
inline constexpr auto min_min = first_match(rule("min-min", op_on<Min>(x), &emit_merged_bounds<Min>),
                                            rule("min-min", op_on<Max>(x), &emit_merged_bounds<Max>));

/// The rules of this file.
inline constexpr auto elementwise_rules =
    first_match(neutral_operand, add_zero, double_negation, lone_operand, where_constant, cast_cast, cast_fill,
                absorb_expand, clip_clip, min_min);

}  // namespace pleat::onnx::rewrites
