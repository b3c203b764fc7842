// TypeProto to Type.
#pragma once

#include "pleat/onnx/wire.hpp"

namespace pleat::onnx::detail {

// `named(std::string_view)` gives the dim that a name stands for. Maps and sparse tensors are Any.
template <class Named>
Type read_type(TypeTable& types, std::string_view message, Named&& named, int depth = 0) {
  wire::check_depth(depth);
  const auto read_dim = [&](std::string_view dimension) {
    Dim dim;
    wire::for_each(dimension, [&](const wire::Field& field) {
      // Some exporters write -1 for an unknown size.
      if (field.is_integer(wire::type::dim_value)) dim = field.integer >= 0 ? Dim(field.integer) : Dim();
      if (field.is_message(wire::type::dim_param)) dim = named(field.bytes);
    });
    return dim;
  };
  const auto read_tensor_type = [&](std::string_view tensor_type) {
    TensorType tensor;
    wire::for_each(tensor_type, [&](const wire::Field& field) {
      if (field.is_integer(wire::type::element)) tensor.dtype = dtype_from_number(field.integer);
      if (!field.is_message(wire::type::shape)) return;
      tensor.dims.emplace();
      wire::for_each(field.bytes, [&](const wire::Field& dim) {
        if (dim.is_message(wire::type::dim)) tensor.dims->push_back(read_dim(dim.bytes));
      });
      if (tensor.dims->size() > limits::rank) fail("a type has more than ", limits::rank, " axes");
    });
    return types.get(std::move(tensor));
  };
  Type type;
  wire::for_each(message, [&](const wire::Field& field) {
    const auto element = [&] {
      return read_type(types, wire::find(field.bytes, wire::type::element), named, depth + 1);
    };
    if (field.is_message(wire::type::tensor)) type = read_tensor_type(field.bytes);
    if (field.is_message(wire::type::sequence)) type = types.get(SequenceType{element()});
    if (field.is_message(wire::type::optional)) type = types.get(OptionalType{element()});
  });
  return type;
}

// The kind and the element type of `type`, without any shape.
inline Type without_shape(TypeTable& types, Type type) {
  if (const auto* sequence = type.as<SequenceType>())
    return types.get(SequenceType{without_shape(types, sequence->element)});
  if (const auto* optional = type.as<OptionalType>())
    return types.get(OptionalType{without_shape(types, optional->element)});
  return type.as<TensorType>() != nullptr ? types.tensor(type.dtype()) : type;
}

}  // namespace pleat::onnx::detail
