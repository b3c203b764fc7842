// Losses and optimizers.
#pragma once

#include "pleat/support/warnings.hpp"

PLEAT_BEGIN_HEADER

#include "pleat/ops/training/losses.hpp"
#include "pleat/ops/training/optimizers.hpp"

namespace pleat::onnx {

/// Losses and optimizers.
inline constexpr OperatorSet<NegativeLogLikelihoodLoss, SoftmaxCrossEntropyLoss, Momentum, Adagrad, Adam>
    training_operators{};

}  // namespace pleat::onnx

PLEAT_END_HEADER
