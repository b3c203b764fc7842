// Operators that lay elements out as an image: Col2Im, MaxUnpool, CenterCropPad and ImageDecoder.
#pragma once

#include "pleat/kernels/complex.hpp"
#include "pleat/kernels/matmul.hpp"
#include "pleat/kernels/pad.hpp"
#include "pleat/kernels/scatter.hpp"
#include "pleat/ops/lowering.hpp"
#include "pleat/ops/operand_checks.hpp"
#include "pleat/ops/sliding_window.hpp"

namespace pleat::onnx {

/// Adds up the blocks that a sliding window would cut from images, given as columns, into such images.
struct Col2Im : Composite<Col2Im> {
  static constexpr Signature signature{.name = "Col2Im", .versions = since(18), .inputs = {3}};
  Ints dilations{};
  Ints pads{};
  Ints strides{};
  static constexpr auto fields(auto list) {
    return list(field("dilations", &Col2Im::dilations), field("pads", &Col2Im::pads),
                field("strides", &Col2Im::strides));
  }

  Type infer(Inference& in) const {
    require_rank_of(in, 0, 3);
    for (const std::size_t i : {1U, 2U}) {
      require_rank_of(in, i, 1);
      require_element_type(in, i, DType::i64);
    }
    const auto length = unify(in, in[1][0], in[2][0]).literal();
    if (!length || *length > to_signed(limits::rank) - 2) return in.types().tensor(in[0].dtype());
    const std::size_t rank = attributes().spatial_rank(in, {in.types().ranked(DType::unknown, to_index(*length + 2))});
    if (rank == 0) return {};
    const Dims block = in.elements(2).value_or(Dims(rank));
    if (std::ranges::any_of(block, [](Dim size) { return provably_less(size, 1); }))
      return in.invalid("a block is empty");
    const WindowShape shape = window(in.elements(1).value_or(Dims(rank)), block);
    const Dim taps = product(block);
    const Dim channels = taps.literal() ? floor_div(in[0][1], taps) : Dim();
    unify(in, in[0][1], channels * taps);
    return in.types().tensor(in[0].dtype(), with_planes(in[0][0], channels, shape, &WindowDims::image));
  }

  Tensors lower(auto& g, const Evaluation& in) const {
    const bool has_parts = is_complex(in.dtype());
    if (!is_number(in.dtype()) && !has_parts) return g.decline("it adds only numbers");
    const auto placed = concrete(window(to<Dims>(*in.ints(1)), to<Dims>(*in.ints(2))));
    if (!placed) return g.decline(no_window);
    const std::int64_t positions = placed->count(&kernels::WindowAxis::positions);
    if (positions != in[0].shape()[2]) return g.decline("the number of blocks does not fit the image");
    const Tensor columns = (has_parts ? kernels::parts_as_channels(in[0]) : g[0]).dense();
    Ints shape = in.shape();
    if (has_parts) shape[1] *= 2;
    NewTensor images = NewTensor::zeros(columns.dtype(), shape);
    const std::int64_t pitch = placed->count(&kernels::WindowAxis::taps) * positions;
    kernels::with_ring(columns.dtype(), [&]<class T>(std::type_identity<T>) {
      const T* const terms = columns.values<T>().data();
      kernels::for_each_tap_run(*placed, extent(images.shape(), 0, 2), pitch, [&](const kernels::TapRun& run) {
        kernels::add_run(images.data<T>() + run.place, run.place_step, terms + run.tap * positions + run.position,
                         run.position_step, run.length);
      });
    });
    return has_parts ? kernels::channels_as_parts(images, in.shape()) : Tensor(images);
  }

 private:
  SlidingWindow attributes() const { return {.dilations = dilations, .pads = pads, .strides = strides}; }

  WindowShape window(const Dims& image, const Dims& block) const {
    WindowShape shape;
    for (std::size_t i = 0; i < image.size(); ++i) shape.push_back(attributes().sliding(i, image[i], block[i]));
    return shape;
  }
};

/// Puts the maxima of a MaxPool back at their offsets, among zeros.
struct MaxUnpool {
  static constexpr Signature signature{.name = "MaxUnpool", .versions = since(9), .inputs = {2, 3}};
  Ints kernel_shape{};
  Ints pads{};
  Ints strides{};
  static constexpr auto fields(auto list) {
    return list(field("kernel_shape", &MaxUnpool::kernel_shape), field("pads", &MaxUnpool::pads),
                field("strides", &MaxUnpool::strides));
  }

  Type infer(Inference& in) const {
    const DType dtype = float_dtype(in, 0, 1);
    require_element_type(in, 1, DType::i64);
    require_element_type(in, 2, DType::i64);
    if (kernel_shape.empty()) return in.invalid("kernel_shape is missing");
    const std::size_t rank = attributes().spatial_rank(in, {in[0], in[1]}) + 2;
    for (std::size_t axis = 0; axis < rank; ++axis) unify(in, in[0][axis], in[1][axis]);
    require_vector(in, 2, to_signed(rank));
    if (!in.problem().empty()) return {};
    return in.types().tensor(dtype, in.has(2) ? in.elements(2).value_or(Dims(rank)) : unpooled(in[0]));
  }

  template <class = void>
  Evaluated evaluate(const Evaluation& in) const {
    const Ints shape = in.shape();
    if (literals(unpooled(in.types().of(in[0]))) != shape) {
      return decline("runtimes disagree on the shape in which the offsets count");
    }
    const Tensor zeros = NewTensor::zeros(in.dtype(), shape);
    const Tensor offsets = in[1].dense();
    const auto is_inside = [&](std::int64_t offset) { return offset >= 0 && offset < zeros.count(); };
    if (!std::ranges::all_of(offsets.values<std::int64_t>(), is_inside)) return decline("an index is out of range");
    return only_result(kernels::scatter(zeros, {offsets, shape.size()}, in[0], kernels::Update::replace));
  }

 private:
  SlidingWindow attributes() const { return {.kernel_shape = kernel_shape, .pads = pads, .strides = strides}; }

  Dims unpooled(Type maxima) const {
    Dims dims{maxima[0], maxima[1]};
    for (std::size_t i = 0; i < kernel_shape.size(); ++i) {
      const WindowDims axis = attributes().stated(i, {});
      dims.push_back((maxima[i + 2] - 1) * axis.stride + axis.taps - axis.before - axis.after);
    }
    return dims;
  }
};

/// Crops some axes, or pads them with zeros, by as much at both ends. An odd element goes to the back.
struct CenterCropPad {
  static constexpr Signature signature{.name = "CenterCropPad", .versions = since(18), .inputs = {2}};
  std::optional<Ints> axes{};
  static constexpr auto fields(auto list) { return list(field("axes", &CenterCropPad::axes)); }

  Type infer(Inference& in) const {
    require_indices(in, 1);
    if (!in[0].has_rank()) return in.types().like(in[0]);
    const std::optional<Ints> changed = axes ? wrap_axes(*axes, in[0].rank()) : axes_between(0, in[0].rank());
    if (!changed) return in.invalid("an axis is out of range or repeated");
    require_vector(in, 1, std::ssize(*changed));
    if (!in.problem().empty()) return {};
    const Dims sizes = in.elements(1).value_or(Dims(changed->size()));
    auto dims = to<Dims>(in[0].dims());
    for (std::size_t i = 0; i < sizes.size(); ++i) dims[to_index((*changed)[i])] = sizes[i];
    return in.types().tensor(in[0].dtype(), dims);
  }

  template <class = void>
  Evaluated evaluate(const Evaluation& in) const {
    if (in.dtype() == DType::f8e8m0) return decline(in.dtype(), " has no zero");
    const Ints shape = in.shape();
    Ints before;
    Ints after;
    for (std::size_t axis = 0; axis < shape.size(); ++axis) {
      const std::int64_t growth = shape[axis] - in[0].shape()[axis];
      before.push_back(growth / 2);
      after.push_back(growth - growth / 2);
    }
    return only_result(kernels::pad(in[0], before, after, kernels::Border::constant, NewTensor::zeros(in.dtype(), {})));
  }
};

/// Decodes an image file into [height, width, channels]. It has no kernel.
struct ImageDecoder {
  static constexpr Signature signature{.name = "ImageDecoder", .versions = since(20)};
  std::string pixel_format = "RGB";
  static constexpr auto fields(auto list) { return list(field("pixel_format", &ImageDecoder::pixel_format)); }

  Type infer(Inference& in) const {
    require_element_type(in, 0, DType::u8);
    const bool has_colour = pixel_format == "RGB" || pixel_format == "BGR";
    if (!has_colour && pixel_format != "Grayscale") return in.invalid("pixel_format has an unknown value");
    return in.types().tensor(DType::u8, {Dim(), Dim(), has_colour ? 3 : 1});
  }
};

}  // namespace pleat::onnx
