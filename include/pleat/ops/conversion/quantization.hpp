// Linear quantization: per tensor, per axis or in blocks.
#pragma once

#include "pleat/kernels/quantization.hpp"
#include "pleat/ops/conversion/cast.hpp"

namespace pleat::onnx {
namespace detail {

constexpr bool is_quantized(DType dtype) {
  return (is_integer(dtype) && info(dtype).bits <= 16) ||
         (is_floating(dtype) && info(dtype).bits <= 8 && dtype != DType::f8e8m0);
}

// The type that an attribute names, or `otherwise` if it is 0.
constexpr DType dtype_or(std::int64_t number, DType otherwise) {
  return number != 0 ? dtype_from_number(number) : otherwise;
}

// True if the specification leaves some element open, or runtimes differ on it.
template <class Delay = void>
bool quantization_is_unspecified(const Tensor& quotient, const Tensor& zero_point, bool saturate, int version) {
  const DType dtype = zero_point.dtype();
  // Some of onnxruntime's kernels convert to a 32-bit integer before they saturate.
  if (is_integer(dtype)) return cast_is_unspecified<Delay>(quotient, DType::i32, saturate, version);
  // For 8-bit floats it never adds the zero point, so -0 stays too.
  const auto sum_differs = [](float x, float zero) { return zero != 0 || (x == 0 && std::signbit(x)); };
  return cast_is_unspecified<Delay>(quotient, dtype, saturate, version) ||
         (info(dtype).bits == 8 &&
          kernels::any_true(kernels::map<float, float>({quotient, zero_point}, DType::boolean, sum_differs)));
}

// How the scale and the zero point, operands 1 and 2, lie over the data.
struct Granularity {
  std::int64_t axis;
  std::int64_t block_size;

  void check(Inference& in) const {
    if (block_size < 0) in.invalid("block_size is negative");
    for (std::size_t i = 1; i < in.size(); ++i) {
      if (in[i].has_rank() && in[0].has_rank() && !may_fit(in[i], in[0])) {
        in.invalid("operand ", i, " does not fit the data, axis and block_size");
      }
    }
    if (provably_different(in[1].count(), in[2].count())) in.invalid("the scale and the zero point differ in size");
  }

  bool may_fit(Type parameter, Type data) const {
    const auto position = wrap_index(axis, data.rank());
    if (block_size <= 0) {
      return parameter.rank() <= 1 && (!provably_different(parameter.count(), 1) ||
                                       (position && !provably_different(parameter[0], data[*position])));
    }
    if (!position || parameter.rank() != data.rank()) return false;
    for (std::size_t k = 0; k < data.rank(); ++k) {
      const Dim size = k == *position ? floor_div(data[k] - 1, block_size) + 1 : data[k];
      if (provably_different(parameter[k], size)) return false;
    }
    return true;
  }

  // Operand `i` in a shape that broadcasts to the data; if it is omitted, a zero of type `dtype`.
  Tensor spread(const Evaluation& in, std::size_t i, DType dtype = DType::f32) const {
    if (!in.has(i) || in[0].count() == 0) return NewTensor::zeros(dtype, {});
    if (in[i].count() == 1) return in[i].reshaped({});
    const std::size_t position = *wrap_index(axis, in[0].rank());
    if (block_size > 0) return kernels::repeat_blocks(in[i], position, block_size, in[0].shape()[position]);
    Ints shape(in[0].rank() - position, 1);
    shape[0] = in[i].count();
    return in[i].reshaped(shape);
  }
};

}  // namespace detail

/// Divides by a scale, adds a zero point and saturates to a narrow type.
struct QuantizeLinear {
  static constexpr Signature signature{
      .name = "QuantizeLinear", .versions = since(10), .inputs = {2, 3}, .keep_unfolded = true};
  std::int64_t axis = 1;
  std::int64_t block_size = 0;
  std::int64_t output_dtype = 0;
  std::int64_t precision = 0;
  std::int64_t saturate = 1;
  static constexpr auto fields(auto list) {
    return list(field("axis", &QuantizeLinear::axis), field("block_size", &QuantizeLinear::block_size),
                field("output_dtype", &QuantizeLinear::output_dtype), field("precision", &QuantizeLinear::precision),
                field("saturate", &QuantizeLinear::saturate));
  }

  Type infer(Inference& in) const {
    detail::Granularity{axis, block_size}.check(in);
    const DType dtype = detail::dtype_or(output_dtype, in.has(2) ? in[2].dtype() : DType::u8);
    if (in[2].dtype() != DType::unknown && in[2].dtype() != dtype) {
      return in.invalid("output_dtype is not the type of the zero point");
    }
    return in.types().like(in[0], dtype);
  }

  template <class Delay = void>
  Evaluated evaluate(const Evaluation& in) const {
    const DType dtype = in.dtype();
    const DType division = detail::dtype_or(precision, in[1].dtype());
    const auto fits = [](DType type) { return kernels::carrier_of(type) == DType::f32 || type == DType::i32; };
    if (!detail::is_quantized(dtype) || !fits(in[0].dtype()) || !fits(in[1].dtype()) || !fits(division) ||
        info(division).bits < 16) {
      return decline("it has no kernel for these element types");
    }
    const detail::Granularity granularity{axis, block_size};
    const Tensor scale = granularity.spread(in, 1);
    const Tensor zero_point = granularity.spread(in, 2, dtype);
    const auto divided_in = [&](DType type) {
      if (type == DType::i32) {
        // The quotient is exact until it is rounded. A double keeps it on its side of every tie.
        const auto divide = [whole = is_integer(dtype)](double x, double step) {
          return whole ? std::rint(x / step) : x / step;
        };
        return kernels::map<double, double>({in[0], scale}, DType::f32, divide);
      }
      const std::array operands{kernels::cast<Delay>(in[0], type), kernels::cast<Delay>(scale, type)};
      return kernels::map<float, float>(operands, type, kernels::Divide{});
    };
    const Tensor quotient = divided_in(DType::f32);
    if (in.is_wary() && detail::quantization_is_unspecified<Delay>(quotient, zero_point, saturate != 0, in.version())) {
      return decline("an element has no specified value in ", dtype);
    }
    Tensor result = kernels::quantize<Delay>(quotient, zero_point, saturate != 0);
    // The specification divides in the type that the call names, and onnxruntime in float.
    if (in.is_wary() && division != DType::f32 &&
        !identical(result, kernels::quantize<Delay>(divided_in(division), zero_point, saturate != 0))) {
      return decline("the result depends on the precision of the division");
    }
    return result;
  }
};

/// Subtracts a zero point and multiplies by a scale.
struct DequantizeLinear {
  static constexpr Signature signature{
      .name = "DequantizeLinear", .versions = since(10), .inputs = {2, 3}, .keep_unfolded = true};
  std::int64_t axis = 1;
  std::int64_t block_size = 0;
  std::int64_t output_dtype = 0;
  static constexpr auto fields(auto list) {
    return list(field("axis", &DequantizeLinear::axis), field("block_size", &DequantizeLinear::block_size),
                field("output_dtype", &DequantizeLinear::output_dtype));
  }

  Type infer(Inference& in) const {
    detail::Granularity{axis, block_size}.check(in);
    if (in[0].dtype() != in[2].dtype() && in[0].dtype() != DType::unknown && in[2].dtype() != DType::unknown) {
      return in.invalid("the data and the zero point differ in type");
    }
    return in.types().like(in[0], detail::dtype_or(output_dtype, in[1].dtype()));
  }

  template <class Delay = void>
  Evaluated evaluate(const Evaluation& in) const {
    const DType from = in[0].dtype();
    if ((!detail::is_quantized(from) && from != DType::i32) || kernels::carrier_of(in[1].dtype()) != DType::f32 ||
        kernels::carrier_of(in.dtype()) != DType::f32 || info(in.dtype()).bits < 16) {
      return decline("it has no kernel for these element types");
    }
    if (from == DType::i32 && in.has(2) && kernels::any_true(kernels::cast<Delay>(in[2], DType::boolean))) {
      return decline("the zero point of 32-bit data is not zero");
    }
    const detail::Granularity granularity{axis, block_size};
    return kernels::dequantize<Delay>(in[0], granularity.spread(in, 1), granularity.spread(in, 2), in.dtype());
  }
};

/// Quantizes to u8 over the range of the data, widened to hold zero. Also gives the scale and the zero point.
struct DynamicQuantizeLinear {
  static constexpr Signature signature{
      .name = "DynamicQuantizeLinear", .versions = since(11), .outputs = {3}, .keep_unfolded = true};

  Type infer(Inference& in) const {
    if (in[0].dtype() != DType::unknown && in[0].dtype() != DType::f32) return in.invalid("it takes only f32");
    TypeTable& types = in.types();
    return in.results({types.like(in[0], DType::u8), types.ranked(DType::f32, 0), types.ranked(DType::u8, 0)});
  }

  template <class Delay = void>
  Evaluated evaluate(const Evaluation& in) const {
    const Tensor x = in[0].dense();
    float low = 0;
    float high = 0;
    for (const float value : x.values<float>()) {
      low = kernels::Minimum{}(low, value);
      high = kernels::Maximum{}(high, value);
    }
    // The specification would divide by zero for data that is all zero, and its reference and onnxruntime do not.
    const float step = high == low && !in.is_wary() ? 1 : (high - low) / 255;
    if (!std::isnormal(step)) return decline("the range of the data is empty or not finite");
    const Tensor scale = Tensor::scalar(step);
    const Tensor zero_point =
        kernels::quantize<Delay>(Tensor::scalar(-low / step), Tensor::scalar<std::uint8_t>(0), true);
    const Tensor quotient = kernels::map<float, float>({x, scale}, DType::f32, kernels::Divide{});
    return Tensors{kernels::quantize<Delay>(quotient, zero_point, true), scale, zero_point};
  }
};

}  // namespace pleat::onnx
