// Operators that sample images at computed points: GridSample, AffineGrid and DeformConv.
#pragma once

#include "pleat/kernels/complex.hpp"
#include "pleat/kernels/points.hpp"
#include "pleat/ops/linear/convolution.hpp"

namespace pleat::onnx {

/// Samples images at the points of a grid, which spans each axis from -1 to 1.
struct GridSample {
  static constexpr Signature signature{.name = "GridSample", .versions = since(16), .inputs = {2}};
  std::int64_t align_corners = 0;
  std::optional<std::string> mode{};
  std::string padding_mode = "zeros";
  static constexpr auto fields(auto list) {
    return list(field("align_corners", &GridSample::align_corners), field("mode", &GridSample::mode),
                field("padding_mode", &GridSample::padding_mode));
  }

  static Type infer(Inference& in) {
    float_dtype(in, 1, 2);
    if (!in[0].has_rank() && !in[1].has_rank()) return in.types().tensor(in[0].dtype());
    const std::size_t rank = std::max(in[0].rank(), in[1].rank());
    if (rank < 3) return in.invalid("the operands need at least three axes");
    require_rank_of(in, 0, rank);
    require_rank_of(in, 1, rank);
    unify(in, in[1][rank - 1], to_signed(rank - 2));
    Dims dims{unify(in, in[0][0], in[1][0]), in[0][1]};
    for (std::size_t axis = 1; axis + 1 < rank; ++axis) dims.push_back(in[1][axis]);
    return in.types().tensor(in[0].dtype(), dims);
  }

  std::int64_t work(const Evaluation& in) const {
    const auto how = sampling(in.version());
    return how ? work_per_element(in, how->tap_count(in[0].rank() - 2)) : 0;
  }

  template <class = void>
  Evaluated evaluate(const Evaluation& in) const {
    const auto how = sampling(in.version());
    if (!how) return decline("a mode is unknown");
    if (in.type().count() == 0) return NewTensor(in.dtype(), in.shape());
    const DType dtype = in.dtype();
    if (!is_number(dtype) && !is_complex(dtype) && (dtype != DType::boolean || how->filter)) {
      return decline("this sampling of ", dtype, " is not defined");
    }
    const Result<Tensor> points = kernels::grid_points(in[1], Span<std::int64_t>(in[0].shape()).subspan(2), *how);
    if (!points) return points.failure();
    const Tensor images = is_complex(dtype)    ? kernels::parts_as_channels(in[0])
                          : is_floating(dtype) ? in[0]
                                               : kernels::cast(in[0], DType::f64);
    const Result<Tensor> samples = kernels::sample_points(images, *points, *how);
    if (!samples) return samples.failure();
    if (is_complex(dtype)) return kernels::channels_as_parts(*samples, in.shape());
    if (is_integer(dtype) && in.is_wary() && !truncates_surely(images, *samples, dtype, how->filter.has_value())) {
      return decline("rounding errors or overflow decide an integer sample");
    }
    return kernels::cast(*samples, dtype).reshaped(in.shape());
  }

 private:
  // True if `samples` of the integer `images`, both as f64, give the same `dtype` when they are computed in float.
  template <class = void>
  static bool truncates_surely(const Tensor& images, const Tensor& samples, DType dtype, bool interpolates) {
    const Tensor elements = images.dense();
    double largest = 0;
    for (const double value : elements.values<double>()) largest = std::max(largest, std::abs(value));
    // The error of a coordinate grows with the size of the image, and moves a sample by that part of a slope.
    const double error =
        interpolates ? largest * static_cast<double>(std::ranges::max(images.shape()) + 8) * 0x1p-20 : 0;
    const Bounds range = range_of(dtype);
    const auto is_sure = [&](double sample) {
      const double whole = std::trunc(sample - error);
      return whole == std::trunc(sample + error) && whole >= static_cast<double>(range.low) &&
             whole <= static_cast<double>(range.high);
    };
    return largest <= 0x1p24 && std::ranges::all_of(samples.values<double>(), is_sure);
  }

  std::optional<kernels::PointSampling> sampling(int version) const {
    const auto surround = named_case<kernels::Surround>(padding_mode, {"zeros", "border", "reflection"});
    if (!surround || !is_flag(align_corners)) return std::nullopt;
    const bool is_cubic = mode == (version < 20 ? "bicubic" : "cubic");
    const bool is_linear = !mode || mode == (version < 20 ? "bilinear" : "linear");
    if (!is_cubic && !is_linear && mode != "nearest") return std::nullopt;
    const auto filter = mode == "nearest" ? std::nullopt : std::optional(kernels::Filter{.cubic = is_cubic});
    return kernels::PointSampling{filter, *surround, align_corners == 1};
  }
};

/// The grid for GridSample that applies an affine map to each image of a batch.
struct AffineGrid : Composite<AffineGrid> {
  static constexpr Signature signature{.name = "AffineGrid", .versions = since(20), .inputs = {2}};
  std::int64_t align_corners = 0;
  static constexpr auto fields(auto list) { return list(field("align_corners", &AffineGrid::align_corners)); }

  static Type infer(Inference& in) {
    const DType dtype = float_dtype(in, 0, 1);
    require_rank_of(in, 0, 3);
    require_rank_of(in, 1, 1);
    require_element_type(in, 1, DType::i64);
    const auto rank = unify(in, unify(in, in[0][1], in[0][2] - 1), in[1][0] - 2).literal();
    if (!rank) return in.types().tensor(dtype);
    if (*rank != 2 && *rank != 3) return in.invalid("the images must have two or three spatial axes");
    if (!in.problem().empty()) return {};
    Dims dims = in.elements(1).value_or(Dims(to_index(*rank + 2)));
    dims.erase(dims.begin() + 1);
    dims[0] = unify(in, in[0][0], dims[0]);
    dims.push_back(*rank);
    return in.types().tensor(dtype, dims);
  }

  Tensors lower(auto& g, const Evaluation& in) const {
    const Ints shape = in.shape();
    const auto sizes = Span<std::int64_t>(shape).subspan(1, shape.size() - 2);
    if (!is_flag(align_corners)) return g.decline("align_corners has an unknown value");
    if (align_corners == 1 && std::ranges::min(sizes) == 1) return g.decline("runtimes disagree on a single corner");
    g.decline_if_any(g[0], is_not_finite, "runtimes disagree on how far an infinity or NaN spreads");
    const Tensor grid = g.widened(kernels::homogeneous_grid(sizes, align_corners == 1));
    return kernels::matmul(grid, g[0].transposed({0, 2, 1}), {shape[0]});
  }
};

/// A convolution in which each tap, at each position, is moved by an offset and scaled by a mask.
struct DeformConv : GroupedWindow, Composite<DeformConv> {
  static constexpr Signature signature{.name = "DeformConv", .versions = since(19), .inputs = {3, 5}};
  std::int64_t offset_group = 1;
  static constexpr auto fields(auto list) {
    return GroupedWindow::fields(list, field("offset_group", &DeformConv::offset_group));
  }

  Type infer(Inference& in) const {
    if (auto_pad != "NOTSET") return in.invalid("it has no attribute auto_pad");
    if (offset_group < 1 || in[0][1].literal().value_or(0) % offset_group != 0) {
      return in.invalid("the channels do not split into offset groups");
    }
    require_vector(in, 3, in[1][0]);
    const Type result = convolved_type(in, in[0], in[1], float_dtype(in));
    if (!result.has_rank()) return result;
    const Dim taps = in[1].rank() == result.rank() ? product(in[1].dims().subspan(2)) : Dim();
    require_planes(in, 2, result, taps * offset_group * to_signed(result.rank() - 2));
    require_planes(in, 4, result, taps * offset_group);
    return result;
  }

  static std::int64_t work(const Evaluation& in) {
    return saturating_multiply(convolution_work(in), kernels::PointSampling{}.tap_count(in[0].rank() - 2));
  }

  Tensors lower(auto& g, const Evaluation& in) const {
    const Ints shape = in.shape();
    WindowShape dims;
    for (std::size_t i = 2; i < shape.size(); ++i) dims.push_back(sliding(i - 2, in[0].shape()[i], in[1].shape()[i]));
    const auto window = concrete(dims);
    if (!window || in[0].count() == 0) return g.decline(no_window);
    const std::int64_t taps = window->count(&kernels::WindowAxis::taps);
    const std::int64_t positions = window->count(&kernels::WindowAxis::positions);
    if (!element_count({shape[0], in[0].shape()[1], taps, positions})) return g.decline(no_window);

    // Each offset group is sampled as an image of its own.
    Ints slabs = in[0].shape();
    slabs[0] *= offset_group;
    slabs[1] /= offset_group;
    const Tensor offsets = in[2].reshaped({slabs[0], taps, std::ssize(dims), positions});
    const auto samples = kernels::sample_points(g[0].reshaped(slabs), kernels::displaced_taps(*window, offsets), {});
    if (!samples) return g.decline(samples.reason());
    const Tensor masked = in.has(4) ? g(Mul{}, *samples, g[4].reshaped({slabs[0], 1, taps * positions})) : *samples;
    if (g.has_failed()) return Tensor();

    const std::int64_t depth = in[1].shape()[1] * taps;
    const Tensor sums = kernels::matmul(g[1].reshaped({group, shape[1] / group, depth}),
                                        masked.reshaped({shape[0], group, depth, positions}), {shape[0], group});
    return in.has(3) ? g(Add{}, sums.reshaped(shape), g.per_channel(3, shape.size())) : sums;
  }

 private:
  // Operand `i` has the shape of `result`, but for its `channels`.
  static void require_planes(Inference& in, std::size_t i, Type result, Dim channels) {
    require_rank_of(in, i, result.rank());
    for (std::size_t axis = 0; axis < result.rank(); ++axis) {
      const Dim wanted = axis == 1 ? channels : result[axis];
      unify(in, in[i][axis], wanted);
    }
    // A product that overflows is unknown, and so is not caught above.
    if (in[1].static_shape() && !channels.is_known()) in.invalid("there are too many taps");
  }
};

}  // namespace pleat::onnx
