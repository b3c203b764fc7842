// Fourier transforms and windows.
#pragma once

#include "pleat/ops/common.hpp"

namespace pleat::onnx {

/// Fourier transforms and windows.
inline constexpr OperatorSet<> signal_operators{};

}  // namespace pleat::onnx
