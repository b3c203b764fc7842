// Operators that change the element type: Cast, CastLike and BitCast.
#pragma once

#include "pleat/kernels/apply.hpp"
#include "pleat/kernels/bit_cast.hpp"
#include "pleat/kernels/text.hpp"
#include "pleat/ops/operand_checks.hpp"
#include "pleat/ops/shape/identity.hpp"
#include "pleat/ops/tracked_arithmetic.hpp"

namespace pleat::onnx {
namespace detail {

inline std::optional<kernels::PowerRounding> power_rounding(std::string_view mode) {
  if (mode == "up") return kernels::PowerRounding::up;
  if (mode == "down") return kernels::PowerRounding::down;
  return mode == "nearest" ? std::optional(kernels::PowerRounding::nearest) : std::nullopt;
}

inline Type cast_type(Inference& in, DType dtype, std::string_view round_mode) {
  if (!power_rounding(round_mode)) return in.invalid("round_mode is not up, down or nearest");
  return broadcast_type(in, 1, dtype, [&](Span<Dim> x) {
    if (dtype != DType::boolean || x[0] == 0) return x[0];
    return provably_different(x[0], 0) ? Dim(1) : Dim();
  });
}

// True if the specification leaves the cast of some element open, or runtimes differ on it.
template <class = void>
bool cast_is_unspecified(const Tensor& source, DType dtype, bool saturate, int version) {
  const auto anywhere = [&](auto predicate) {
    return kernels::any_element(kernels::loop_of<double>(predicate), {source});
  };
  if (dtype == DType::f8e8m0) {
    return anywhere([=](double x) { return std::signbit(x) || (!saturate && (x < 0x1p-126 || x > 0x1p127)); });
  }
  if (!is_floating(source.dtype())) return false;
  if (is_integer(dtype)) {
    // On the way to a sub-byte type, runtimes wrap a 32-bit integer around, but some round to it and others truncate.
    const DType reached = is_sub_byte(dtype) ? DType::i32 : dtype;
    const auto low = static_cast<double>(range_of(reached).low);
    const double past = low + 2 * static_cast<double>(std::uint64_t{1} << (info(reached).bits - 1));
    if (is_sub_byte(dtype) && anywhere([](double x) { return x != std::trunc(x); })) return true;
    const auto is_outside = [=]<std::floating_point T>(T x) {
      return static_cast<int>(x - static_cast<T>(low) > -1) + static_cast<int>(x < static_cast<T>(past)) < 2;
    };
    return kernels::holds_anywhere<1>(is_outside, {source});
  }
  if (dtype == DType::f8e5m2 && !saturate) {
    // These round up to infinity, but onnxruntime makes them NaN.
    return anywhere([](double x) { return std::abs(x) >= 61440 && std::abs(x) < 65536; });
  }
  // Before opset 24 the specification wants NaN here, and onnxruntime saturates.
  const bool disputes_infinity = (dtype == DType::f8e4m3fnuz || dtype == DType::f8e5m2fnuz) && saturate && version < 24;
  return disputes_infinity && anywhere([](double x) { return std::isinf(x); });
}

template <class Delay = void>
Evaluated evaluate_cast(const Evaluation& in, bool saturate, std::string_view round_mode) {
  const DType from = in[0].dtype();
  const DType dtype = in.dtype();
  if (from == dtype) return in[0];
  if (from == DType::string && is_number(dtype)) return only_result(kernels::parse_numbers<Delay>(in[0], dtype));
  // Runtimes spell floats and truth values differently.
  if (is_integer(from) && dtype == DType::string) return kernels::spell_integers<Delay>(in[0]);
  if (!kernels::is_castable(from) || !kernels::is_castable(dtype)) {
    return decline("a cast from ", from, " to ", dtype, " is not specified exactly");
  }
  Tensor source = in[0].resident();
  if (dtype == DType::f4e2m1 && is_floating(from)) {
    // The type has no NaN. ONNX's operator tests and its reference make it the zero of the other sign.
    source =
        kernels::map<double>({source}, DType::f64, [](double x) { return std::isnan(x) ? -std::copysign(0.0, x) : x; });
  }
  if (in.is_wary() && cast_is_unspecified<Delay>(source, dtype, saturate, in.version())) {
    return decline("an element has no specified value in ", dtype);
  }
  return kernels::cast<Delay>(source, dtype, {saturate && info(dtype).bits == 8, *power_rounding(round_mode)});
}

}  // namespace detail

/// Converts the elements to the type `to`. `saturate` applies to 8-bit floats, and `round_mode` to f8e8m0.
struct Cast {
  static constexpr Signature signature{.name = "Cast", .versions = since(1), .elementwise = true};
  std::optional<std::int64_t> to{};
  std::int64_t saturate = 1;
  std::string round_mode = "up";
  static constexpr auto fields(auto list) {
    return list(field("to", &Cast::to), field("saturate", &Cast::saturate), field("round_mode", &Cast::round_mode));
  }

  Type infer(Inference& in) const {
    if (!to) return in.invalid("the attribute to is missing");
    return detail::cast_type(in, dtype_from_number(*to), round_mode);
  }

  template <class Delay = void>
  Evaluated evaluate(const Evaluation& in) const {
    return detail::evaluate_cast<Delay>(in, saturate != 0, round_mode);
  }

  static NodeId simplify(Site& site) {
    const DType from = site.type(site.operand(0)).dtype();
    return from != DType::unknown && from == site.type(site.node()).dtype() ? same_as(site, site.operand(0)) : NodeId();
  }
};

/// Converts the elements of the first operand to the type of the second, as Cast does.
struct CastLike {
  static constexpr Signature signature{.name = "CastLike", .versions = since(15), .inputs = {2}};
  std::int64_t saturate = 1;
  std::string round_mode = "up";
  static constexpr auto fields(auto list) {
    return list(field("saturate", &CastLike::saturate), field("round_mode", &CastLike::round_mode));
  }

  Type infer(Inference& in) const { return detail::cast_type(in, in[1].dtype(), round_mode); }

  template <class Delay = void>
  Evaluated evaluate(const Evaluation& in) const {
    return detail::evaluate_cast<Delay>(in, saturate != 0, round_mode);
  }

  NodeId simplify(Site& site) const {
    const DType target = site.type(site.operand(1)).dtype();
    if (target == DType::unknown) return {};
    return site.emit(Cast{static_cast<std::int64_t>(target), saturate, round_mode}, {site.operand(0)});
  }
};

/// Reads the bits of each element as the type `to`, which has the same width.
struct BitCast {
  static constexpr Signature signature{.name = "BitCast", .versions = since(26)};
  std::optional<std::int64_t> to{};
  static constexpr auto fields(auto list) { return list(field("to", &BitCast::to)); }

  Type infer(Inference& in) const {
    const DType dtype = dtype_from_number(to.value_or(0));
    if (info(dtype).bits == 0) return in.invalid("to does not name a type of fixed width");
    if (in[0].dtype() != DType::unknown && info(in[0].dtype()).bits != info(dtype).bits) {
      return in.invalid(in[0].dtype(), " and ", dtype, " differ in width");
    }
    return in.types().like(in[0], dtype);
  }

  template <class Delay = void>
  Evaluated evaluate(const Evaluation& in) const {
    if (in.dtype() == DType::boolean || in[0].dtype() == DType::boolean) {
      const Tensor bytes = kernels::bit_cast<Delay>(in[0], DType::u8);
      if (kernels::any_element(kernels::loop_of<std::uint8_t>([](int byte) { return byte > 1; }), {bytes})) {
        return decline("a bool is neither 0 nor 1");
      }
    }
    return kernels::bit_cast<Delay>(in[0], in.dtype());
  }
};

}  // namespace pleat::onnx
