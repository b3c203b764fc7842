// The Reduce operators.
#pragma once

#include "pleat/kernels/reduce.hpp"
#include "pleat/ops/reduction/shapes.hpp"
#include "pleat/ops/tracked_arithmetic.hpp"

namespace pleat::onnx {

/// What the Reduce operators share. `axes` is an operand from opset `AxesMovedIn` on.
template <kernels::Reduction Kind, int AxesMovedIn = 18>
struct Reduce {
  std::optional<Ints> axes{};
  std::int64_t keepdims = 1;
  std::int64_t noop_with_empty_axes = 0;
  static constexpr auto fields(auto list) {
    return list(field("axes", &Reduce::axes), field("keepdims", &Reduce::keepdims),
                field("noop_with_empty_axes", &Reduce::noop_with_empty_axes));
  }

  /// The signature of the reduction called `name`.
  static constexpr Signature named(std::string_view name) {
    return {.name = name, .versions = since(1), .inputs = {1, 2}};
  }

  Type infer(Inference& in) const {
    const DType dtype = in[0].dtype();
    if (!is_extreme || dtype != DType::boolean) require_real(in, 0);
    const IntsArgument listed(in, 1, AxesMovedIn, axes);
    if (!in.problem().empty() || !is_flag(keepdims) || !is_flag(noop_with_empty_axes)) return in.types().tensor(dtype);
    const std::optional<Ints> values = listed.given ? listed.ints() : Ints{};
    if (!values) return with_unknown_axes(in);
    const bool is_noop = values->empty() && noop_with_empty_axes == 1;
    if (!in[0].has_rank()) {
      return values->empty() && !is_noop && keepdims == 0 ? in.types().ranked(dtype, 0) : in.types().tensor(dtype);
    }
    for (const std::int64_t axis : *values) {
      if (!wrap_index(axis, in[0].rank())) return in.invalid("axis ", axis, " is out of range");
    }
    const std::optional<Ints> reduced = reduced_axes(*values, in[0].rank());
    if (!reduced || (is_noop && in[0].count() == 0) || has_disputed_shape(in[0], *values)) {
      return in.types().tensor(dtype);
    }
    const Dims dims = reduced_dims(in[0].dims(), *reduced, keepdims == 1);
    if (in[0].elements() == nullptr || !(product(dims) == 1)) return in.types().tensor(dtype, dims);
    return in.types().tensor(dtype, dims, {total(*in[0].elements(), dtype)});
  }

  template <class = void>
  Evaluated evaluate(const Evaluation& in) const {
    const std::optional<Ints> given = in.ints(1);
    const std::optional<Ints>& listed = given ? given : axes;
    const std::optional<Ints> reduced =
        reduced_axes(listed ? Span<std::int64_t>(*listed) : Span<std::int64_t>(), in[0].rank());
    const Result<Tensor> result = kernels::reduce(Kind, in[0], *reduced, in.is_wary());
    if (!result) return result.failure();
    return keepdims == 1 ? *result : result->reshaped(in.shape());
  }

 private:
  static constexpr bool is_extreme = Kind == kernels::Reduction::max || Kind == kernels::Reduction::min;

  std::optional<Ints> reduced_axes(Span<std::int64_t> listed, std::size_t rank) const {
    return listed.empty() && noop_with_empty_axes == 0 ? axes_between(0, rank) : wrap_axes(listed, rank);
  }

  // Without `keepdims` not even the rank is certain, because runtimes let an axis be named twice.
  Type with_unknown_axes(Inference& in) const {
    const DType dtype = in[0].dtype();
    if (!in[0].has_rank()) return in.types().tensor(dtype);
    if (keepdims == 0)
      return in[1].count() == 1 ? in.types().ranked(dtype, in[0].rank() - 1) : in.types().tensor(dtype);
    Dims dims;
    for (const Dim dim : in[0].dims()) dims.push_back(dim == 1 ? dim : Dim());
    return in.types().tensor(dtype, dims);
  }

  static Dim total(const Dims& elements, DType dtype) {
    if (elements.empty()) return {};
    const Dim value = std::accumulate(elements.begin() + 1, elements.end(), elements.front(), [](Dim a, Dim b) {
      switch (Kind) {
        case kernels::Reduction::sum: return a + b;
        case kernels::Reduction::product: return a * b;
        case kernels::Reduction::max: return maximum(a, b);
        default: return minimum(a, b);
      }
    });
    if (is_extreme) return value;
    return Kind == kernels::Reduction::sum || Kind == kernels::Reduction::product ? unless_wrapped(value, dtype)
                                                                                  : Dim();
  }
};

/// The sum.
struct ReduceSum : Reduce<kernels::Reduction::sum, 13> {
  static constexpr Signature signature = named("ReduceSum");
};

/// The arithmetic mean; for integers, rounded towards zero.
struct ReduceMean : Reduce<kernels::Reduction::mean> {
  static constexpr Signature signature = named("ReduceMean");
};

/// The greatest element.
struct ReduceMax : Reduce<kernels::Reduction::max> {
  static constexpr Signature signature = named("ReduceMax");
};

/// The least element.
struct ReduceMin : Reduce<kernels::Reduction::min> {
  static constexpr Signature signature = named("ReduceMin");
};

/// The product.
struct ReduceProd : Reduce<kernels::Reduction::product> {
  static constexpr Signature signature = named("ReduceProd");
};

/// The sum of magnitudes.
struct ReduceL1 : Reduce<kernels::Reduction::l1> {
  static constexpr Signature signature = named("ReduceL1");
};

/// The Euclidean norm.
struct ReduceL2 : Reduce<kernels::Reduction::l2> {
  static constexpr Signature signature = named("ReduceL2");
};

/// The sum of squares.
struct ReduceSumSquare : Reduce<kernels::Reduction::sum_square> {
  static constexpr Signature signature = named("ReduceSumSquare");
};

/// The logarithm of the sum.
struct ReduceLogSum : Reduce<kernels::Reduction::log_sum> {
  static constexpr Signature signature = named("ReduceLogSum");
};

/// The logarithm of the sum of exponentials.
struct ReduceLogSumExp : Reduce<kernels::Reduction::log_sum_exp> {
  static constexpr Signature signature = named("ReduceLogSumExp");
};

}  // namespace pleat::onnx
