// The layers of neural networks: softmaxes, normalizations and pools.
#pragma once

#include "pleat/support/warnings.hpp"

PLEAT_BEGIN_HEADER

#include "pleat/ops/nn/channel_normalization.hpp"
#include "pleat/ops/nn/global_pool.hpp"
#include "pleat/ops/nn/normalization.hpp"
#include "pleat/ops/nn/pool.hpp"
#include "pleat/ops/nn/softmax.hpp"

namespace pleat::onnx {

/// The operators of this group.
inline constexpr OperatorSet<Softmax, LogSoftmax, Hardmax, LayerNormalization, RMSNormalization, LpNormalization,
                             MeanVarianceNormalization, BatchNormalization, InstanceNormalization, GroupNormalization,
                             LRN, MaxPool, AveragePool, LpPool, GlobalAveragePool, GlobalMaxPool, GlobalLpPool>
    nn_operators{};

}  // namespace pleat::onnx

PLEAT_END_HEADER
