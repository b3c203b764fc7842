// The operators that convert between element types.
#pragma once

#include "pleat/support/warnings.hpp"

PLEAT_BEGIN_HEADER

#include "pleat/ops/conversion/cast.hpp"
#include "pleat/ops/conversion/quantization.hpp"

namespace pleat::onnx {

/// Casts and linear quantization.
inline constexpr OperatorSet<Cast, CastLike, BitCast, QuantizeLinear, DequantizeLinear, DynamicQuantizeLinear>
    conversion_operators{};

}  // namespace pleat::onnx

PLEAT_END_HEADER
