// The ONNX operator set, compiled once. It is in several files, so that they can compile side by side.
#pragma once

#include "pleat/ir/operator_set.hpp"

/// The operators that move data or steer control.
pleat::OperatorTable data_operators();
/// The elementwise operators and conversions.
pleat::OperatorTable elementwise_operators();
/// Reductions, matrix products and the layers of neural networks.
pleat::OperatorTable network_operators();
/// Attention, losses and signal processing.
pleat::OperatorTable composite_operators();
/// The calls of loop kernels.
pleat::OperatorTable kernel_operators();

/// The same operators as `pleat::onnx::operators`.
inline pleat::OperatorTable all_operators() {
  return data_operators() + elementwise_operators() + network_operators() + composite_operators() + kernel_operators();
}
