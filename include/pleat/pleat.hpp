// All of pleat but .onnx files. It needs Boost's headers and Eigen.
#pragma once

#include "pleat/core.hpp"
#include "pleat/loops.hpp"
#include "pleat/ops/kernel_lowering.hpp"
#include "pleat/ops/operators.hpp"
