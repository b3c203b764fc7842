// The operators on text.
#pragma once

#include "pleat/ops/common.hpp"

namespace pleat::onnx {

/// The operators on text.
inline constexpr OperatorSet<> string_operators{};

}  // namespace pleat::onnx
