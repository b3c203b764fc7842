// The operators of linear algebra: matrix products, convolutions and recurrent layers.
#pragma once

#include "pleat/support/warnings.hpp"

PLEAT_BEGIN_HEADER

#include "pleat/ops/linear/convolution.hpp"
#include "pleat/ops/linear/determinant.hpp"
#include "pleat/ops/linear/einsum.hpp"
#include "pleat/ops/linear/matmul.hpp"
#include "pleat/ops/linear/quantized.hpp"
#include "pleat/ops/linear/recurrent.hpp"

namespace pleat::onnx {

/// The operators of this group.
inline constexpr OperatorSet<MatMul, Gemm, Conv, ConvTranspose, MatMulInteger, ConvInteger, Einsum, QLinearMatMul,
                             QLinearConv, RNN, GRU, LSTM, Det>
    linear_operators{};

}  // namespace pleat::onnx

PLEAT_END_HEADER
