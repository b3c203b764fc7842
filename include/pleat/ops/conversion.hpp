// The operators that convert between element types.
#pragma once

#include "pleat/ops/conversion/cast.hpp"
#include "pleat/ops/conversion/quantization.hpp"

namespace pleat::onnx {

/// Casts and linear quantization.
inline constexpr OperatorSet<Cast, CastLike, BitCast, QuantizeLinear, DequantizeLinear, DynamicQuantizeLinear>
    conversion_operators{};

}  // namespace pleat::onnx
