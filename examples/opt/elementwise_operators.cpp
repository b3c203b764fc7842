#include "operators.hpp"
#include "pleat/ops/conversion.hpp"
#include "pleat/ops/math.hpp"

pleat::OperatorTable elementwise_operators() { return pleat::onnx::conversion_operators + pleat::onnx::math_operators; }
