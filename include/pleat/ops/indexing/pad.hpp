// Pad.
#pragma once

#include "pleat/kernels/cast.hpp"
#include "pleat/kernels/pad.hpp"
#include "pleat/ops/operand_checks.hpp"

namespace pleat::onnx {

/// Adds a border along some axes, or removes one where a pad is negative.
struct Pad {
  static constexpr Signature signature{.name = "Pad", .versions = since(2), .inputs = {1, 4}};
  std::string mode = "constant";
  std::optional<Ints> pads{};
  std::optional<float> value{};
  static constexpr auto fields(auto list) {
    return list(field("mode", &Pad::mode), field("pads", &Pad::pads), field("value", &Pad::value));
  }

  /// What `mode` names, if anything.
  std::optional<kernels::Border> border() const {
    return named_case<kernels::Border>(mode, {"constant", "edge", "reflect", "wrap"});
  }

  Type infer(Inference& in) const {
    if (!border()) return in.invalid("there is no mode ", in_quotes(mode));
    if (pads.has_value() == in.has(1) || (in.version() < 11 ? in.size() > 1 : pads || value)) {
      return in.invalid("the pads and the value are not given as this opset asks");
    }
    if (in.version() < 11) require_real(in, 0);
    if (in[0].dtype() != DType::unknown) require_element_type(in, 2, in[0].dtype());
    require_indices(in, 1);
    require_indices(in, 3);
    if (!in[0].has_rank()) return in.types().tensor(in[0].dtype());
    const std::optional<Ints> listed = in.has(3) ? in.ints(3) : axes_between(0, in[0].rank());
    const std::optional<Ints> axes = listed ? wrap_axes(*listed, in[0].rank()) : std::nullopt;
    if (!axes) return in.types().ranked(in[0].dtype(), in[0].rank());
    const Dims widths = pads ? to<Dims>(*pads) : in.elements(1).value_or(Dims(2 * axes->size()));
    if (widths.size() != 2 * axes->size()) return in.invalid("there must be two pads for each axis");
    auto dims = to<Dims>(in[0].dims());
    for (std::size_t i = 0; i < axes->size(); ++i) {
      Dim& dim = dims[to_index((*axes)[i])];
      dim = dim + widths[i] + widths[i + axes->size()];
    }
    return in.types().tensor(in[0].dtype(), dims);
  }

  template <class = void>
  Evaluated evaluate(const Evaluation& in) const {
    const DType dtype = in[0].dtype();
    const Tensor fill = in.has(2) ? in[2]
                        : value   ? kernels::cast(Tensor::scalar(*value), dtype)
                                  : NewTensor::zeros(dtype, {});
    if (border() == kernels::Border::constant && (fill.count() != 1 || (dtype == DType::f8e8m0 && !in.has(2)))) {
      return decline("the border has no value");
    }
    const Ints axes = in.has(3) ? *wrap_axes(*in.ints(3), in[0].rank()) : axes_between(0, in[0].rank());
    const Ints widths = pads ? *pads : *in.ints(1);
    Ints before(in[0].rank());
    Ints after(in[0].rank());
    for (std::size_t i = 0; i < axes.size(); ++i) {
      before[to_index(axes[i])] = widths[i];
      after[to_index(axes[i])] = widths[i + axes.size()];
    }
    return only_result(kernels::pad(in[0], before, after, *border(), fill));
  }
};

}  // namespace pleat::onnx
