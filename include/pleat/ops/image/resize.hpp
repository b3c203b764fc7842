// Resize, and Upsample, which it replaced.
#pragma once

#include "pleat/kernels/resize.hpp"
#include "pleat/ops/operand_checks.hpp"

namespace pleat::onnx {
namespace detail {

// floor(size * scale) for a positive scale, where it does not matter that runtimes round the product to float.
inline Dim scaled_size(Dim size, double scale) {
  if (const auto literal = size.literal()) {
    const double exact = std::floor(static_cast<double>(*literal) * scale);
    const float rough = std::floor(static_cast<float>(*literal) * static_cast<float>(scale));
    return scale == 1 ? size : exact == rough && exact < 0x1p62 ? Dim(static_cast<std::int64_t>(exact)) : Dim();
  }
  int exponent = 0;
  if (std::frexp(scale, &exponent) != 0.5 || std::abs(exponent) > 30) return {};
  return exponent > 0 ? size * (std::int64_t{1} << (exponent - 1)) : floor_div(size, std::int64_t{2} << -exponent);
}

// `size * scale` rounded to the nearest integer, on the same condition.
inline Dim rounded_size(std::int64_t size, const kernels::ResizedAxis& scale) {
  const double exact = std::round(static_cast<double>(size) * scale.numerator / scale.denominator);
  const float rough = std::round(static_cast<float>(size) * scale.scale<float>());
  return exact == rough && exact < 0x1p62 ? Dim(static_cast<std::int64_t>(exact)) : Dim();
}

}  // namespace detail

/// Samples a tensor on a finer or coarser grid, given by scales or by sizes.
struct Resize {
  static constexpr Signature signature{.name = "Resize", .versions = since(10), .inputs = {1, 4}};
  std::int64_t antialias = 0;
  std::optional<Ints> axes{};
  std::string coordinate_transformation_mode = "half_pixel";
  float cubic_coeff_a = -0.75F;
  std::int64_t exclude_outside = 0;
  float extrapolation_value = 0;
  std::string keep_aspect_ratio_policy = "stretch";
  std::string mode = "nearest";
  std::string nearest_mode = "round_prefer_floor";
  static constexpr auto fields(auto list) {
    return list(field("antialias", &Resize::antialias), field("axes", &Resize::axes),
                field("coordinate_transformation_mode", &Resize::coordinate_transformation_mode),
                field("cubic_coeff_a", &Resize::cubic_coeff_a), field("exclude_outside", &Resize::exclude_outside),
                field("extrapolation_value", &Resize::extrapolation_value),
                field("keep_aspect_ratio_policy", &Resize::keep_aspect_ratio_policy), field("mode", &Resize::mode),
                field("nearest_mode", &Resize::nearest_mode));
  }

  Type infer(Inference& in) const {
    if (in.version() < 11 && in.size() != 2) return in.invalid("it takes two operands");
    const std::size_t scales = scales_operand(in.version());
    require_element_type(in, scales, DType::f32);
    require_element_type(in, 3, DType::i64);
    if (in.has(3) && in[3].count().bounds().low > 0 && in.has(scales) && in[scales].count().bounds().low > 0) {
      return in.invalid("it takes scales or sizes, not both");
    }
    return infer_with(in, short_reals(in.constant(scales)));
  }

  template <class = void>
  Evaluated evaluate(const Evaluation& in) const {
    const std::size_t scales = scales_operand(in.version());
    return evaluate_with(in, short_reals(in.has(scales) ? in[scales] : Tensor()).value_or(std::vector<double>{}));
  }

  /// The type of the call, with its scales if they are known.
  Type infer_with(Inference& in, const std::optional<std::vector<double>>& scales) const {
    const std::optional<kernels::Resizing> how = resizing(in.version());
    if (!how || !policy()) return in.invalid("a mode is unknown");
    const DType dtype = in[0].dtype();
    if (!in[0].has_rank()) {
      const auto sizes = in.has(3) && !axes && policy() == Policy::stretch ? in.elements(3) : std::nullopt;
      return sizes && !sizes->empty() ? in.types().tensor(dtype, *sizes) : in.types().tensor(dtype);
    }
    const std::optional<Ints> resized = resized_axes(in[0].rank());
    if (!resized) return in.types().ranked(dtype, in[0].rank());

    Dims sizes(resized->size());
    if (scales && !scales->empty()) {
      if (scales->size() != sizes.size()) return in.invalid("there must be one scale for each axis");
      for (std::size_t i = 0; i < sizes.size(); ++i) {
        if (!((*scales)[i] > 0)) return in.invalid("a scale is not positive");
        // The specification scales the cropped part, and onnxruntime the whole axis.
        if (how->alignment == kernels::Alignment::crop) continue;
        sizes[i] = detail::scaled_size(in[0][to_index((*resized)[i])], (*scales)[i]);
      }
    } else if (const auto given = in.has(3) ? in.elements(3) : std::nullopt; given && !given->empty()) {
      if (given->size() != sizes.size()) return in.invalid("there must be one size for each axis");
      sizes = policy() == Policy::stretch ? *given : fitted_sizes(in[0], *resized, *given);
    }
    auto dims = to<Dims>(in[0].dims());
    for (std::size_t i = 0; i < sizes.size(); ++i) dims[to_index((*resized)[i])] = sizes[i];
    return in.types().tensor(dtype, dims);
  }

  /// The result of the call, with its scales; none if it has sizes.
  template <class = void>
  Evaluated evaluate_with(const Evaluation& in, Span<double> scales) const {
    const Ints shape = in.shape();
    if (element_count(shape) == 0) return NewTensor(in.dtype(), shape);
    if (in[0].count() == 0) return decline("there is nothing to sample");
    kernels::Resizing how = *resizing(in.version());
    how.is_wary = in.is_wary();
    if (!is_flag(antialias) || !is_flag(exclude_outside) || (antialias == 1 && !how.filter) ||
        (!scales.empty() && policy() != Policy::stretch)) {
      return decline("the attributes do not fit together");
    }
    const Result<std::vector<kernels::ResizedAxis>> plan = planned_axes(in, scales, how.alignment);
    if (!plan) return plan.failure();
    for (const kernels::ResizedAxis& axis : *plan) {
      const auto scale = axis.scale<double>();
      const bool is_whole =
          static_cast<double>(axis.from) * axis.numerator == static_cast<double>(axis.to) * axis.denominator;
      const bool by_length = how.alignment == kernels::Alignment::corners || how.alignment == kernels::Alignment::crop;
      const bool is_skipped = antialias == 1 ? axis.from == axis.to : shape == in[0].shape();
      if (!is_whole && (by_length || is_skipped) && in.is_wary())
        return decline("runtimes disagree on a fractional size");
      if (in.version() < 11 && !how.filter && scale < 1) return decline("this opset does not say how to round");
    }
    return only_result(kernels::resize(in[0], *plan, how));
  }

 private:
  enum class Policy : std::uint8_t { stretch, not_larger, not_smaller };

  static std::size_t scales_operand(int version) { return version < 11 ? 1 : 2; }

  std::optional<Policy> policy() const {
    return named_case<Policy>(keep_aspect_ratio_policy, {"stretch", "not_larger", "not_smaller"});
  }

  std::optional<Ints> resized_axes(std::size_t rank) const {
    if (!axes) return axes_between(0, rank);
    return axes->empty() ? std::nullopt : wrap_axes(*axes, rank);
  }

  std::optional<kernels::Resizing> resizing(int version) const {
    const auto alignment = named_case<kernels::Alignment>(
        coordinate_transformation_mode, {"half_pixel", "half_pixel_symmetric", "pytorch_half_pixel",
                                         "tf_half_pixel_for_nn", "align_corners", "asymmetric", "tf_crop_and_resize"});
    const auto rounding =
        named_case<kernels::Nearest>(nearest_mode, {"round_prefer_floor", "round_prefer_ceil", "floor", "ceil"});
    if (!alignment || !rounding || (mode != "nearest" && mode != "linear" && mode != "cubic")) return std::nullopt;
    std::optional<kernels::Filter> filter;
    if (mode != "nearest") filter = {mode == "cubic", cubic_coeff_a, antialias == 1, exclude_outside == 1};
    if (version < 11) return kernels::Resizing{kernels::Alignment::asymmetric, filter, kernels::Nearest::floor};
    return kernels::Resizing{*alignment, filter, *rounding, extrapolation_value};
  }

  // The one scale at which axes of the sizes `from`, which are positive, fit `sizes` as the policy asks.
  kernels::ResizedAxis common_scale(Span<std::int64_t> from, Span<std::int64_t> sizes) const {
    kernels::ResizedAxis best;
    for (std::size_t i = 0; i < from.size(); ++i) {
      const kernels::ResizedAxis next{.numerator = static_cast<double>(sizes[i]),
                                      .denominator = static_cast<double>(from[i])};
      if (i == 0 || (next.scale<double>() < best.scale<double>()) == (policy() == Policy::not_larger)) best = next;
    }
    return best;
  }

  Dims fitted_sizes(Type operand, const Ints& resized, const Dims& given) const {
    Dims fitted(given.size());
    Ints from;
    for (const std::int64_t axis : resized) from.push_back(operand[to_index(axis)].literal().value_or(0));
    const std::optional<Ints> sizes = literals(given);
    const auto all_positive = [](const Ints& values) { return *std::ranges::min_element(values) > 0; };
    if (!sizes || !all_positive(from) || !all_positive(*sizes)) return fitted;
    const kernels::ResizedAxis scale = common_scale(from, *sizes);
    for (std::size_t i = 0; i < fitted.size(); ++i) fitted[i] = detail::rounded_size(from[i], scale);
    return fitted;
  }

  Result<std::vector<kernels::ResizedAxis>> planned_axes(const Evaluation& in, Span<double> scales,
                                                         kernels::Alignment alignment) const {
    const Ints resized = *resized_axes(in[0].rank());
    const Ints shape = in.shape();
    const bool crops = alignment == kernels::Alignment::crop;
    const auto roi = crops && in.has(1) ? short_reals(in[1]) : std::nullopt;
    if (crops && (!roi || roi->size() != 2 * resized.size())) return decline("the region to crop is not given");
    Ints from;
    for (const std::int64_t axis : resized) from.push_back(in[0].shape()[to_index(axis)]);

    std::vector<kernels::ResizedAxis> plan(shape.size());
    for (std::size_t i = 0; i < resized.size(); ++i) {
      kernels::ResizedAxis& axis = plan[to_index(resized[i])];
      if (!scales.empty()) {
        axis.numerator = scales[i];
      } else if (policy() == Policy::stretch) {
        axis = common_scale({from[i]}, {shape[to_index(resized[i])]});
      } else {
        axis = common_scale(from, *in.ints(3));
      }
      if (crops) std::tie(axis.start, axis.end) = std::pair((*roi)[i], (*roi)[i + resized.size()]);
    }
    for (std::size_t axis = 0; axis < shape.size(); ++axis) {
      plan[axis].from = in[0].shape()[axis];
      plan[axis].to = shape[axis];
    }
    return plan;
  }
};

/// Resize by scales of at least 1, before opset 10.
struct Upsample {
  static constexpr Signature signature{.name = "Upsample", .versions = {7, 9}, .inputs = {1, 2}};
  std::string mode = "nearest";
  std::optional<std::vector<float>> scales{};
  static constexpr auto fields(auto list) {
    return list(field("mode", &Upsample::mode), field("scales", &Upsample::scales));
  }

  Type infer(Inference& in) const {
    const bool is_operand = in.version() >= 9;
    if (in.has(1) != is_operand || scales.has_value() == is_operand) {
      return in.invalid("the scales are not given as this opset asks");
    }
    require_element_type(in, 1, DType::f32);
    const auto values = scales ? to<std::vector<double>>(*scales) : short_reals(in.constant(1));
    if (values && std::ranges::any_of(*values, [](double scale) { return scale < 1; })) {
      return in.invalid("a scale is less than 1");
    }
    return Resize{.mode = mode}.infer_with(in, values);
  }

  template <class = void>
  Evaluated evaluate(const Evaluation& in) const {
    return Resize{.mode = mode}.evaluate_with(in, scales ? to<std::vector<double>>(*scales) : *short_reals(in[1]));
  }
};

}  // namespace pleat::onnx
