// Comparisons, tests for special values, and selection.
#pragma once

#include "pleat/kernels/select.hpp"
#include "pleat/ops/math/elementwise.hpp"

namespace pleat::onnx {
namespace detail {

// An unknown u64 may lie beyond the bounds of an unknown dim, so nothing is proved about one.
inline Dim proved_less(Dim a, Dim b) {
  if (!a.is_known() || !b.is_known()) return {};
  if (provably_less(a, b)) return 1;
  return provably_at_most(b, a) ? Dim(0) : Dim();
}

}  // namespace detail

/// The base of an `Op` that orders two numbers by `Function`, and tracked elements by its `track`.
template <class Op, class Function>
struct Ordering {
  Type infer(Inference& in) const {
    operand_dtype(in, is_number);
    return broadcast_type(in, 2, DType::boolean, &Op::track);
  }
  Evaluated evaluate(const Evaluation& in) const {
    return kernels::apply<2>(Function{}, in.operands(), DType::boolean);
  }
};

/// `a < b`.
struct Less : Ordering<Less, std::less<>> {
  static constexpr Signature signature = binary("Less", 1);
  static Dim track(Span<Dim> x) { return detail::proved_less(x[0], x[1]); }
};

/// `a <= b`.
struct LessOrEqual : Ordering<LessOrEqual, std::less_equal<>> {
  static constexpr Signature signature = binary("LessOrEqual", 12);
  static Dim track(Span<Dim> x) { return 1 - detail::proved_less(x[1], x[0]); }
};

/// `a > b`.
struct Greater : Ordering<Greater, std::greater<>> {
  static constexpr Signature signature = binary("Greater", 1);
  static Dim track(Span<Dim> x) { return detail::proved_less(x[1], x[0]); }
};

/// `a >= b`.
struct GreaterOrEqual : Ordering<GreaterOrEqual, std::greater_equal<>> {
  static constexpr Signature signature = binary("GreaterOrEqual", 12);
  static Dim track(Span<Dim> x) { return 1 - detail::proved_less(x[0], x[1]); }
};

/// `a == b`, for numbers, bools and strings.
struct Equal {
  static constexpr Signature signature = commutative("Equal", 1);
  static Dim track(Span<Dim> x) { return x[0] == x[1] ? Dim(1) : provably_different(x[0], x[1]) ? Dim(0) : Dim(); }

  Type infer(Inference& in) const {
    operand_dtype(in, [](DType dtype) { return is_number(dtype) || is_boolean(dtype) || dtype == DType::string; });
    return broadcast_type(in, 2, DType::boolean, &track);
  }

  template <class Delay = void>
  Evaluated evaluate(const Evaluation& in) const {
    return kernels::equal<Delay>(in[0], in[1]);
  }
};

/// Finds NaNs.
struct IsNaN {
  static constexpr Signature signature = unary("IsNaN", 9);

  Type infer(Inference& in) const {
    operand_dtype(in, is_floating);
    return in.types().like(in[0], DType::boolean);
  }

  template <class = void>
  Evaluated evaluate(const Evaluation& in) const {
    return kernels::apply<1>([](std::floating_point auto x) { return std::isnan(x); }, in.operands(), DType::boolean);
  }
};

/// Finds infinities of the chosen signs.
struct IsInf {
  static constexpr Signature signature = unary("IsInf", 10);
  std::int64_t detect_negative = 1;
  std::int64_t detect_positive = 1;
  static constexpr auto fields(auto list) {
    return list(field("detect_negative", &IsInf::detect_negative), field("detect_positive", &IsInf::detect_positive));
  }

  Type infer(Inference& in) const { return IsNaN{}.infer(in); }

  template <class = void>
  Evaluated evaluate(const Evaluation& in) const {
    const auto is_detected = [*this](std::floating_point auto x) {
      return std::isinf(x) && (x < 0 ? detect_negative : detect_positive) != 0;
    };
    return kernels::apply<1>(is_detected, in.operands(), DType::boolean);
  }
};

/// Takes the second operand where the first is true, and the third elsewhere. onnxruntime turns a -0 from the second
/// into 0, against the specification. So this declines such a call, and is not `elementwise`.
struct Where {
  static constexpr Signature signature{.name = "Where", .versions = since(9), .inputs = {3}};
  static Dim track(Span<Dim> x) { return x[0] == 0 ? x[2] : x[0] == 1 || x[1] == x[2] ? x[1] : Dim(); }

  Type infer(Inference& in) const {
    operand_dtype(in, is_boolean, 0, 1);
    return broadcast_type(in, 3, common_dtype(in, 1), &track);
  }

  template <class Delay = void>
  Evaluated evaluate(const Evaluation& in) const {
    const auto takes_negative_zero = []<std::floating_point T>(T x, T taken) {
      return x == 0 && std::signbit(x) && taken != 0;
    };
    if (in.is_wary() && is_floating(in.dtype()) && kernels::holds_anywhere<2>(takes_negative_zero, {in[1], in[0]})) {
      return decline("runtimes disagree on selecting -0");
    }
    // onnxruntime loses a -0 of the last operand too, where only the other one spans the innermost axis.
    const auto leaves_negative_zero = []<std::floating_point T>(T y, T taken) {
      return y == 0 && std::signbit(y) && taken == 0;
    };
    const auto innermost = [](const Tensor& tensor) {
      for (std::size_t back = 1; back <= tensor.rank(); ++back) {
        if (tensor.shape()[tensor.rank() - back] != 1) return back;
      }
      return std::size_t{SIZE_MAX};
    };
    if (in.is_wary() && is_floating(in.dtype()) && innermost(in[1]) < std::min(innermost(in[0]), innermost(in[2])) &&
        kernels::holds_anywhere<2>(leaves_negative_zero, {in[2], in[0]})) {
      return decline("runtimes disagree on selecting -0");
    }
    return kernels::select<Delay>(in[0], in[1], in[2]);
  }
};

}  // namespace pleat::onnx
