#include "operators.hpp"
#include "pleat/ops/control.hpp"
#include "pleat/ops/core.hpp"
#include "pleat/ops/indexing.hpp"
#include "pleat/ops/ml.hpp"
#include "pleat/ops/shape.hpp"
#include "pleat/ops/strings.hpp"

pleat::OperatorTable data_operators() {
  return pleat::core::operators + pleat::onnx::control_operators + pleat::onnx::ml_operators +
         pleat::onnx::indexing_operators + pleat::onnx::string_operators + pleat::onnx::shape_operators;
}
