// Losses and optimizers.
#pragma once

#include "pleat/ops/common.hpp"

namespace pleat::onnx {

/// Losses and optimizers.
inline constexpr OperatorSet<> training_operators{};

}  // namespace pleat::onnx
