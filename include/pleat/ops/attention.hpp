// Attention and the other operators of transformers.
#pragma once

#include "pleat/support/warnings.hpp"

PLEAT_BEGIN_HEADER

#include "pleat/ops/attention/caches.hpp"
#include "pleat/ops/attention/flex_attention.hpp"
#include "pleat/ops/attention/linear_attention.hpp"
#include "pleat/ops/attention/rotary.hpp"
#include "pleat/ops/attention/scaled_dot_product.hpp"

namespace pleat::onnx {

/// Attention and the other operators of transformers.
inline constexpr OperatorSet<Attention, FlexAttention, RotaryEmbedding, LinearAttention, CausalConvWithState,
                             TensorScatter>
    attention_operators{};

}  // namespace pleat::onnx

PLEAT_END_HEADER
