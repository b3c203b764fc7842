// Pools over a sliding window.
#pragma once

#include "pleat/kernels/pooling.hpp"
#include "pleat/ops/lowering.hpp"
#include "pleat/ops/math/arithmetic.hpp"
#include "pleat/ops/operand_checks.hpp"
#include "pleat/ops/sliding_window.hpp"

namespace pleat::onnx {

/// Declines a maximum over `x` that gave `maxima`, if runtimes disagree on it. They pass over NaNs or do not, and start
/// from minus infinity or from the least finite number.
void require_plain_maxima(auto& g, const Tensor& x, const Tensor& maxima) {
  g.decline_if_any(
      x, [](double value) { return std::isnan(value); }, "runtimes disagree on the maximum of a NaN");
  g.decline_if_any(
      maxima, [](double value) { return value <= std::numeric_limits<float>::lowest(); },
      "runtimes disagree on a window that holds only the least value");
}

/// The `p`-norms of operand 0, as steps of the `Lowering` `g`. `sum` adds up the elements that make each norm.
Tensor lp_norms(auto& g, std::int64_t p, auto sum) {
  if (p < 1) return g.decline("p is not positive");
  const auto power = static_cast<double>(p);
  const Tensor powers = g(Pow{}, g(Abs{}, g[0]), g.constant(power));
  return g.has_failed() ? Tensor() : g(Pow{}, sum(powers), g.constant(1 / power));
}

/// What the pools share. With `ceil_mode`, a last window may reach past the padding.
struct Pool : SlidingWindow {
  std::int64_t ceil_mode = 0;
  /// These fields, followed by `more`.
  static constexpr auto fields(auto list, auto... more) {
    return SlidingWindow::fields(list, field("ceil_mode", &Pool::ceil_mode), more...);
  }

  Type infer(Inference& in) const { return pooled_type(in, float_dtype(in)); }

  std::int64_t work(const Evaluation& in) const { return work_per_element(in, product(to<Dims>(kernel_shape))); }

 protected:
  Type pooled_type(Inference& in, DType dtype) const {
    if (kernel_shape.empty()) return in.invalid("kernel_shape is missing");
    if (spatial_rank(in, {in[0]}) == 0) return {};
    return in.types().tensor(dtype,
                             with_planes(in[0][0], in[0][1], window(in.version(), in[0]), &WindowDims::positions));
  }

  std::optional<kernels::Window> placed(const Evaluation& in) const {
    return concrete(window(in.version(), in.types().of(in[0])));
  }

 private:
  WindowShape window(int version, Type images) const {
    WindowShape shape;
    for (std::size_t i = 0; i < kernel_shape.size(); ++i) {
      WindowDims& axis = shape.emplace_back(sliding(i, images[i + 2]));
      axis.positions = agreed_positions(version, axis);
    }
    return shape;
  }

  // The number of windows, where onnxruntime and the specification give the same.
  Dim agreed_positions(int version, const WindowDims& axis) const {
    if (!is_flag(ceil_mode)) return {};
    // onnxruntime leaves the dilation out of the padding that it chooses.
    if (pads_to_same()) return axis.span() == axis.taps ? axis.positions : Dim();
    // It rounds towards zero, so it places one window that is larger than the image.
    if (ceil_mode == 0) return axis.stride == 1 || provably_nonnegative(axis.travel()) ? axis.positions : Dim();

    const Dim rounded_up = ceil_div(axis.travel(), axis.stride) + 1;
    if (auto_pad == "VALID") return rounded_up == axis.positions ? rounded_up : Dim();
    if (provably_at_most(axis.after + axis.stride, axis.span())) return rounded_up;
    // It drops a last window that starts behind the image, as the specification does from opset 22 on.
    const Dim starting_inside = ceil_div(axis.image + axis.before, axis.stride);
    if (version >= 22 && provably_less(axis.after, axis.span())) return minimum(rounded_up, starting_inside);
    return provably_at_most(rounded_up, starting_inside) ? rounded_up : Dim();
  }
};

/// The greatest element of each window, and optionally its offset in the operand.
struct MaxPool : Pool, Composite<MaxPool> {
  static constexpr Signature signature{.name = "MaxPool", .versions = since(1), .outputs = {1, 2}};
  std::int64_t storage_order = 0;
  static constexpr auto fields(auto list) {
    return Pool::fields(list, field("storage_order", &MaxPool::storage_order));
  }

  Type infer(Inference& in) const {
    const DType dtype = in[0].dtype();
    const Type values = pooled_type(in, dtype == DType::i8 || dtype == DType::u8 ? dtype : float_dtype(in));
    return in.results({values, in.types().like(values, DType::i64)});
  }

  Tensors lower(auto& g, const Evaluation& in) const {
    const auto window = placed(in);
    if (!window) return g.decline(no_window);
    if (!is_flag(storage_order)) return g.decline("storage_order has an unknown value");
    const DType dtype = in[0].dtype();
    const Tensor x = kernels::cast(in[0], dtype == DType::f64 ? dtype : DType::f32).dense();
    const kernels::WindowMaxima maxima = kernels::window_maxima(x, *window, in.result_count() > 1);
    require_plain_maxima(g, x, maxima.values);
    if (!maxima.places || g.has_failed()) return maxima.values;
    if (is_integer(dtype)) {
      const double least = dtype == DType::i8 ? INT8_MIN : 0;
      g.decline_if_any(
          maxima.values, [=](double value) { return value == least; },
          "onnxruntime finds no place for the least value");
    }
    return {maxima.values, storage_order == 0 ? maxima.places : kernels::column_major_places(maxima.places, *window)};
  }
};

/// The mean of each window. With `count_include_pad`, the padding counts as zeros.
struct AveragePool : Pool, Composite<AveragePool> {
  static constexpr Signature signature{.name = "AveragePool", .versions = since(7)};
  std::int64_t count_include_pad = 0;
  static constexpr auto fields(auto list) {
    return Pool::fields(list, field("count_include_pad", &AveragePool::count_include_pad));
  }

  Tensors lower(auto& g, const Evaluation& in) const {
    const auto window = placed(in);
    if (!window) return g.decline(no_window);
    if (!is_flag(count_include_pad)) return g.decline("count_include_pad has an unknown value");
    kernels::Window counted = *window;
    for (kernels::WindowAxis& axis : counted.axes) {
      if (count_include_pad == 0) break;
      if (axis.overhangs() && in.version() < 19) g.doubt("runtimes disagree on the size of the last window");
      axis.image += std::exchange(axis.before, 0) + std::exchange(axis.after, 0);
    }
    const Tensor counts = g.widened(kernels::taps_inside(counted));
    g.decline_if_any(
        counts, [](double count) { return count == 0; }, "a window holds only padding");
    return g(Div{}, kernels::window_sums(g[0], *window), counts);
  }
};

/// The `p`-norm of each window.
struct LpPool : Pool, Composite<LpPool> {
  static constexpr Signature signature{.name = "LpPool", .versions = since(2)};
  std::int64_t p = 2;
  static constexpr auto fields(auto list) { return Pool::fields(list, field("p", &LpPool::p)); }

  Tensors lower(auto& g, const Evaluation& in) const {
    const auto window = placed(in);
    if (!window) return g.decline(no_window);
    return lp_norms(g, p, [&](const Tensor& powers) { return kernels::window_sums(powers, *window); });
  }
};

}  // namespace pleat::onnx
