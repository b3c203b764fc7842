// Operators on boxes in images: NonMaxSuppression, RoiAlign and MaxRoiPool.
#pragma once

#include "pleat/kernels/box_maxima.hpp"
#include "pleat/kernels/boxes.hpp"
#include "pleat/kernels/finite.hpp"
#include "pleat/ops/lowering.hpp"
#include "pleat/ops/operand_checks.hpp"

namespace pleat::onnx {

/// Picks boxes by falling score, and skips those that overlap a picked one too much.
struct NonMaxSuppression {
  static constexpr Signature signature{
      .name = "NonMaxSuppression", .versions = since(10), .inputs = {2, 5}, .data_dependent = true};
  std::int64_t center_point_box = 0;
  static constexpr auto fields(auto list) {
    return list(field("center_point_box", &NonMaxSuppression::center_point_box));
  }

  Type infer(Inference& in) const {
    if (!is_flag(center_point_box)) return in.invalid("center_point_box must be 0 or 1");
    for (std::size_t i = 0; i < in.size(); ++i) require_element_type(in, i, i == 2 ? DType::i64 : DType::f32);
    require_rank_of(in, 0, 3);
    require_rank_of(in, 1, 3);
    unify(in, in[0][0], in[1][0]);
    unify(in, in[0][1], in[1][2]);
    unify(in, in[0][2], 4);
    return in.types().tensor(DType::i64, {Dim(), 3});
  }

  std::int64_t work(const Evaluation& in) const {
    const Ints most = in.ints(2).value_or(Ints{});
    return saturating_multiply(in[1].count(),
                               std::clamp<std::int64_t>(most.empty() ? 0 : most[0], 0, in[1].shape()[2]));
  }

  template <class = void>
  Evaluated evaluate(const Evaluation& in) const {
    for (std::size_t i = 2; i < in.size(); ++i) {
      if (in.has(i) && in[i].count() != 1) return decline("operand ", i, " is not a scalar");
    }
    const auto threshold = [&](std::size_t i) {
      return in.has(i) ? std::optional(static_cast<float>(short_reals(in[i])->front())) : std::nullopt;
    };
    const kernels::Suppression how{center_point_box == 1, in.has(2) ? in.ints(2)->front() : 0, threshold(3).value_or(0),
                                   threshold(4)};
    const bool is_fraction = how.overlap >= 0 && how.overlap <= 1;
    if (!is_fraction) return decline("the overlap threshold is out of range");
    if (!kernels::all_finite(in[0]) || !kernels::all_finite(in[1])) return decline("a box or score is not finite");
    return only_result(kernels::suppress_boxes(in[0], in[1], how));
  }
};

/// Pools each region of interest into a fixed number of bins.
struct RoiAlign {
  static constexpr Signature signature{.name = "RoiAlign", .versions = since(10), .inputs = {3}};
  std::string coordinate_transformation_mode = "half_pixel";
  std::string mode = "avg";
  std::int64_t output_height = 1;
  std::int64_t output_width = 1;
  std::int64_t sampling_ratio = 0;
  float spatial_scale = 1;
  static constexpr auto fields(auto list) {
    return list(field("coordinate_transformation_mode", &RoiAlign::coordinate_transformation_mode),
                field("mode", &RoiAlign::mode), field("output_height", &RoiAlign::output_height),
                field("output_width", &RoiAlign::output_width), field("sampling_ratio", &RoiAlign::sampling_ratio),
                field("spatial_scale", &RoiAlign::spatial_scale));
  }

  Type infer(Inference& in) const {
    const DType dtype = common_dtype(in, 0, 2);
    if (dtype != DType::unknown && !(is_floating(dtype) && is_number(dtype))) {
      return in.invalid("it cannot pool ", dtype);
    }
    if (sampling_ratio < 0) return in.invalid("sampling_ratio is negative");
    require_indices(in, 2);
    require_rank_of(in, 0, 4);
    require_rank_of(in, 1, 2);
    require_rank_of(in, 2, 1);
    unify(in, in[1][1], 4);
    return in.types().tensor(dtype, {unify(in, in[1][0], in[2][0]), in[0][1], output_height, output_width});
  }

  template <class = void>
  std::int64_t work(const Evaluation& in) const {
    if (element_count(in.shape()) == 0) return 0;
    return saturating_multiply(kernels::box_sample_count(in[1], pooling(in.version())), 4 * in[0].shape()[1]);
  }

  template <class = void>
  Evaluated evaluate(const Evaluation& in) const {
    const std::string& alignment = coordinate_transformation_mode;
    if ((mode != "avg" && mode != "max") || (alignment != "half_pixel" && alignment != "output_half_pixel")) {
      return decline("a mode is unknown");
    }
    if (element_count(in.shape()) == 0) return NewTensor(in.dtype(), in.shape());
    if (in[0].count() == 0 || !std::isfinite(spatial_scale) || !kernels::all_finite(in[0]) ||
        !kernels::all_finite(in[1]) || work(in) > limits::elements) {
      return decline("the images are empty, or a value is too large or not a number");
    }
    const Ints owners = *in.ints(2);
    if (std::ranges::any_of(owners, [&](std::int64_t owner) { return owner < 0 || owner >= in[0].shape()[0]; })) {
      return decline("a batch index is out of range");
    }
    return kernels::pool_boxes(in[0], in[1], owners, pooling(in.version()));
  }

 private:
  kernels::BoxPooling pooling(int version) const {
    const bool half_pixel = version >= 16 && coordinate_transformation_mode == "half_pixel";
    return {mode == "max", half_pixel, {output_height, output_width}, sampling_ratio, spatial_scale};
  }
};

/// The maximum of each of a fixed number of bins in each region of interest.
struct MaxRoiPool {
  static constexpr Signature signature{.name = "MaxRoiPool", .versions = since(1), .inputs = {2}};
  Ints pooled_shape{};
  float spatial_scale = 1;
  static constexpr auto fields(auto list) {
    return list(field("pooled_shape", &MaxRoiPool::pooled_shape), field("spatial_scale", &MaxRoiPool::spatial_scale));
  }

  Type infer(Inference& in) const {
    if (pooled_shape.size() != 2 || std::ranges::min(pooled_shape) < 1 || !(spatial_scale > 0)) {
      return in.invalid("pooled_shape must be two positive sizes, and spatial_scale positive");
    }
    require_rank_of(in, 0, 4);
    require_rank_of(in, 1, 2);
    unify(in, in[1][1], 5);
    return in.types().tensor(float_dtype(in), {in[1][0], in[0][1], pooled_shape[0], pooled_shape[1]});
  }

  static std::int64_t work(const Evaluation& in) { return work_per_element(in, extent(in[0].shape(), 2, 4)); }

  template <class = void>
  Evaluated evaluate(const Evaluation& in) const {
    if (in.type().count() == 0) return NewTensor(in.dtype(), in.shape());
    return only_result(kernels::box_maxima(in[0], in[1], spatial_scale, in.shape()));
  }
};

}  // namespace pleat::onnx
