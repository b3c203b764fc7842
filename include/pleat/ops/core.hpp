// The operators that connect tensors with shape values. Their domain is `pleat`.
#pragma once

#include "pleat/support/warnings.hpp"

PLEAT_BEGIN_HEADER

#include "pleat/ir/operator_set.hpp"

namespace pleat::core {

/// The domain of these operators.
inline constexpr std::string_view domain = "pleat";

/// The shape of a tensor.
struct ShapeOf {
  static constexpr Signature signature{.name = "shape_of", .domain = domain};

  static Type infer(Inference& in) {
    if (!in[0].is_any() && in[0].as<TensorType>() == nullptr) return in.invalid("the operand is not a tensor");
    return in.types().get(ShapeType{in[0].has_rank() ? std::optional(to<Dims>(in[0].dims())) : std::nullopt});
  }

  static Result<Value> execute(const Execution& in) {
    if (!in[0].tensor()) return decline("the operand is not a tensor");
    return ShapeValue{in[0].tensor().shape()};
  }
};

/// The shape whose sizes a vector of integers lists.
struct TensorToShape {
  static constexpr Signature signature{.name = "tensor_to_shape", .domain = domain};

  static Type infer(Inference& in) {
    const bool is_other_kind = !in[0].is_any() && in[0].as<TensorType>() == nullptr;
    if (is_other_kind || (in[0].dtype() != DType::unknown && !is_integer(in[0].dtype())) ||
        (in[0].has_rank() && (in[0].rank() != 1 || in[0][0].bounds().low > to_signed(limits::rank)))) {
      return in.invalid("the operand is not a short vector of integers");
    }
    const auto length = in[0].count().literal();
    return in.types().get(ShapeType{length ? in.elements(0).value_or(Dims(to_index(*length))) : std::optional<Dims>()});
  }

  static Result<Value> execute(const Execution& in) {
    const Tensor sizes = in[0].tensor();
    const auto values = sizes && sizes.rank() == 1 && is_integer(sizes.dtype()) ? to_ints(sizes) : std::nullopt;
    if (!values) return decline("the operand is not a vector of integers");
    return ShapeValue{*values};
  }
};

/// The sizes of a shape, as a vector of i64.
struct ShapeToTensor {
  static constexpr Signature signature{.name = "shape_to_tensor", .domain = domain};

  static Type infer(Inference& in) {
    if (!in[0].is_any() && in[0].as<ShapeType>() == nullptr) return in.invalid("the operand is not a shape");
    const auto dims = extents_of(in[0]);
    return dims ? in.types().tensor(DType::i64, {std::ssize(*dims)}, *dims) : in.types().ranked(DType::i64, 1);
  }

  static Result<Value> execute(const Execution& in) {
    const Value shape = in[0];
    if (shape.as<ShapeValue>() == nullptr) return decline("the operand is not a shape");
    return Tensor::vector<std::int64_t>(shape.as<ShapeValue>()->dims);
  }
};

/// A tensor of the given shape that holds one value; by default a float zero.
struct Full {
  static constexpr Signature signature{.name = "full", .domain = domain};
  std::optional<Tensor> value{};
  static constexpr auto fields(auto list) { return list(field("value", &Full::value)); }

  Type infer(Inference& in) const {
    if (value && (value->count() != 1 || !value->is_readable())) return in.invalid("the value is not one element");
    if (!in[0].is_any() && in[0].as<ShapeType>() == nullptr) return in.invalid("the operand is not a shape");
    const auto dims = extents_of(in[0]);
    return in.types().get(TensorType{.dtype = value ? value->dtype() : DType::f32,
                                     .dims = dims ? std::optional(to<Dims>(*dims)) : std::nullopt,
                                     .shape_variable = shape_variable_of(in[0])});
  }

  Result<Value> execute(const Execution& in) const {
    const Value given = in[0];
    const auto* shape = given.as<ShapeValue>();
    if (shape == nullptr || !element_count(shape->dims)) return decline("the operand is not a valid shape");
    if (value && (value->count() != 1 || !value->is_readable())) return decline("the value is not one element");
    return (value ? value->dense().reshaped({}) : Tensor::scalar(0.0F)).broadcast_to(shape->dims);
  }
};

/// The core operators. `onnx::operators` includes them.
inline constexpr OperatorSet<ShapeOf, TensorToShape, ShapeToTensor, Full> operators{};

}  // namespace pleat::core

PLEAT_END_HEADER
