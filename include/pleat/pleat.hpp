// All of pleat but .onnx files. It needs Boost's headers and Eigen.
#pragma once

#include "pleat/support/warnings.hpp"

PLEAT_BEGIN_HEADER

#include "pleat/core.hpp"
#include "pleat/host.hpp"
#include "pleat/loops.hpp"
#include "pleat/ops/kernel_lowering.hpp"
#include "pleat/ops/operators.hpp"

PLEAT_END_HEADER
