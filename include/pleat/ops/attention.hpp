// Attention and the other operators of transformers.
#pragma once

#include "pleat/ops/common.hpp"

namespace pleat::onnx {

/// Attention and the other operators of transformers.
inline constexpr OperatorSet<> attention_operators{};

}  // namespace pleat::onnx
