// Converting tensors between element types.
#pragma once

#include "pleat/kernels/elementwise.hpp"

namespace pleat::kernels {

/// True for the types that `cast` converts: real numbers and bool.
constexpr bool is_castable(DType dtype) { return carrier_of(dtype) != DType::unknown || dtype == DType::boolean; }

/// The elements of `tensor` as `dtype`; `tensor` itself if it has that type. The result need not be dense.
/// Integers wrap around. Floats are rounded once, to nearest even, and truncated on the way to an integer. A NaN, or a
/// float out of range, gives an arbitrary integer.
template <class Delay = void>
Tensor cast(const Tensor& tensor, DType dtype, CastOptions options = {}) {
  if (tensor.dtype() == dtype) return tensor;
  if (!is_castable(tensor.dtype()) || !is_castable(dtype)) fail("cannot cast ", tensor.dtype(), " to ", dtype);
  Converter<Delay> converter;
  converter.plan(tensor.dtype(), dtype, options);
  const auto run = [](void* out, const void* const* in, std::int64_t count, const void* state) {
    (*static_cast<const Converter<Delay>*>(state))(out, in[0], count);
  };
  return map_elements<Delay>({run, &converter, {tensor.dtype()}, dtype}, Span<Tensor>(&tensor, 1), dtype);
}

}  // namespace pleat::kernels
