// Conv and ConvTranspose.
#pragma once

#include "pleat/kernels/convolution.hpp"
#include "pleat/ops/lowering.hpp"
#include "pleat/ops/math/arithmetic.hpp"
#include "pleat/ops/operand_checks.hpp"
#include "pleat/ops/sliding_window.hpp"

namespace pleat::onnx {

/// The attributes of all convolutions: a window, and the number of groups that the channels are split into.
struct GroupedWindow : SlidingWindow {
  std::int64_t group = 1;
  /// These fields, followed by `more`.
  static constexpr auto fields(auto list, auto... more) {
    return SlidingWindow::fields(list, field("group", &GroupedWindow::group), more...);
  }

  /// The type of the convolution of `images` with `filters`, with elements of `dtype`.
  Type convolved_type(Inference& in, Type images, Type filters, DType dtype) const {
    const std::size_t rank = checked_rank(in, images, filters);
    if (rank == 0) return in.types().tensor(dtype);
    unify(in, images[1], filters[1] * group);
    const WindowShape shape = window(rank, images, filters);
    return in.types().tensor(dtype, with_planes(images[0], filters[0], shape, &WindowDims::positions));
  }

  /// The convolution of `images` with `filters`, as a step of the `Lowering` `g`.
  Tensor convolved(auto& g, const Tensor& images, const Tensor& filters) const {
    if (g.has_failed()) return {};
    const auto placed = concrete(window(images.rank() - 2, images.shape(), filters.shape()));
    return placed ? kernels::convolve(images, filters, group, *placed) : g.decline(no_window);
  }

 protected:
  // The spatial rank, or 0, after the checks that hold in both directions.
  std::size_t checked_rank(Inference& in, Type images, Type filters) const {
    if (group < 1 || filters[0].literal().value_or(0) % group != 0) in.invalid("the filters do not split into groups");
    const std::size_t rank = spatial_rank(in, {images, filters});
    for (std::size_t i = 0; i < std::min(rank, kernel_shape.size()); ++i) unify(in, filters[i + 2], kernel_shape[i]);
    return rank;
  }

 private:
  // `Shape` is a type or a tensor's shape.
  template <class Shape>
  WindowShape window(std::size_t rank, const Shape& images, const Shape& filters) const {
    WindowShape shape;
    for (std::size_t i = 0; i < rank; ++i) shape.push_back(sliding(i, images[i + 2], filters[i + 2]));
    return shape;
  }
};

/// The `work` of a convolution with the operand `filters`.
inline std::int64_t convolution_work(const Evaluation& in, std::size_t filters = 1) {
  return work_per_element(in, extent(in[filters].shape(), 1, in[filters].rank()));
}

/// Correlates images with filters, and adds a bias to each feature.
struct Conv : GroupedWindow, Composite<Conv> {
  static constexpr Signature signature{.name = "Conv", .versions = since(1), .inputs = {2, 3}};

  Type infer(Inference& in) const {
    require_vector(in, 2, in[1][0]);
    return convolved_type(in, in[0], in[1], float_dtype(in));
  }

  static std::int64_t work(const Evaluation& in) { return convolution_work(in); }

  Tensors lower(auto& g, const Evaluation& in) const {
    const Tensor result = convolved(g, g[0], g[1]);
    return in.has(2) ? g(Add{}, result, g.per_channel(2, in[0].rank())) : result;
  }
};

/// The transpose of Conv: each input element adds a scaled copy of its filters to the result.
struct ConvTranspose : GroupedWindow, Composite<ConvTranspose> {
  static constexpr Signature signature{.name = "ConvTranspose", .versions = since(1), .inputs = {2, 3}};
  Ints output_padding{};
  Ints output_shape{};
  static constexpr auto fields(auto list) {
    return GroupedWindow::fields(list, field("output_padding", &ConvTranspose::output_padding),
                                 field("output_shape", &ConvTranspose::output_shape));
  }

  Type infer(Inference& in) const {
    const DType dtype = float_dtype(in);
    const std::size_t rank = checked_rank(in, in[0], in[1]);
    if (rank == 0) return in.types().tensor(dtype);
    if (!output_padding.empty() && output_padding.size() != rank)
      return in.invalid("output_padding has a wrong length");
    unify(in, in[0][1], in[1][0]);
    const Dim channels = in[1][1] * group;
    require_vector(in, 2, channels);
    const WindowShape shape = window(in.version(), rank, in[0], in[1]);
    return in.types().tensor(dtype, with_planes(in[0][0], channels, shape, &WindowDims::image));
  }

  static std::int64_t work(const Evaluation& in) {
    return saturating_multiply(in[0].count(), extent(in[1].shape(), 1, in[1].rank()));
  }

  Tensors lower(auto& g, const Evaluation& in) const {
    const auto placed = concrete(window(in.version(), in[0].rank() - 2, in.types().of(in[0]), in.types().of(in[1])));
    if (!placed) return g.decline(no_window);
    for (const kernels::WindowAxis& axis : placed->axes) {
      const bool has_room = axis.place(axis.positions, axis.taps - 1) < axis.image + axis.after;
      if (has_room) return g.decline("runtimes disagree on a result that is lengthened by a whole stride");
    }
    const Tensor result = kernels::convolve_transposed(g[0], g[1], group, *placed);
    return in.has(2) ? g(Add{}, result, g.per_channel(2, in[0].rank())) : result;
  }

 private:
  // The window of the Conv that this is the transpose of: its image is the result.
  WindowShape window(int version, std::size_t rank, Type inputs, Type filters) const {
    WindowShape shape;
    for (std::size_t i = 0; i < rank; ++i) {
      WindowDims& axis = shape.emplace_back(stated(i, filters[i + 2]));
      axis.positions = inputs[i + 2];
      const std::int64_t extra = output_padding.empty() ? 0 : output_padding[i];
      const Dim uncropped = (axis.positions - 1) * axis.stride + axis.span() + (extra >= 0 ? Dim(extra) : Dim());
      if (output_shape.empty() && !pads_to_same()) {
        axis.image = uncropped - axis.before - axis.after;
        continue;
      }
      // onnxruntime also takes an output_shape with batch and channels, and does not lengthen a result to pad to same.
      if (output_shape.size() == rank && output_shape[i] >= 0) axis.image = output_shape[i];
      if (output_shape.empty() && provably_at_most(axis.positions * axis.stride, uncropped)) {
        axis.image = axis.positions * axis.stride;
      }
      share_padding(axis, uncropped - axis.image);
      // Before opset 11 the specification crops the odd element at the other end than onnxruntime does.
      if (version < 11 && !(axis.before == axis.after)) axis.before = {};
    }
    return shape;
  }
};

}  // namespace pleat::onnx
