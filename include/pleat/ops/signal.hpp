// Fourier transforms and windows.
#pragma once

#include "pleat/support/warnings.hpp"

PLEAT_BEGIN_HEADER

#include "pleat/ops/signal/transforms.hpp"
#include "pleat/ops/signal/windows.hpp"

namespace pleat::onnx {

/// Fourier transforms and windows.
inline constexpr OperatorSet<DFT, STFT, HannWindow, HammingWindow, BlackmanWindow, MelWeightMatrix> signal_operators{};

}  // namespace pleat::onnx

PLEAT_END_HEADER
