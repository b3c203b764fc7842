#include "operators.hpp"
#include "pleat/ops/attention.hpp"
#include "pleat/ops/signal.hpp"
#include "pleat/ops/training.hpp"

pleat::OperatorTable composite_operators() {
  namespace onnx = pleat::onnx;
  return onnx::attention_operators + onnx::training_operators + onnx::signal_operators;
}
