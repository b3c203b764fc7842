#include "operators.hpp"
#include "pleat/ops/image.hpp"
#include "pleat/ops/linear.hpp"
#include "pleat/ops/nn.hpp"
#include "pleat/ops/reduction.hpp"

pleat::OperatorTable network_operators() {
  return pleat::onnx::image_operators + pleat::onnx::linear_operators + pleat::onnx::nn_operators +
         pleat::onnx::reduction_operators;
}
