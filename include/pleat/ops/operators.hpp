// The ONNX operator set.
#pragma once

#include "pleat/support/warnings.hpp"

PLEAT_BEGIN_HEADER

#include "pleat/ops/attention.hpp"
#include "pleat/ops/call_kernel.hpp"
#include "pleat/ops/control.hpp"
#include "pleat/ops/conversion.hpp"
#include "pleat/ops/core.hpp"
#include "pleat/ops/image.hpp"
#include "pleat/ops/indexing.hpp"
#include "pleat/ops/linear.hpp"
#include "pleat/ops/math.hpp"
#include "pleat/ops/ml.hpp"
#include "pleat/ops/nn.hpp"
#include "pleat/ops/reduction.hpp"
#include "pleat/ops/rewrites.hpp"
#include "pleat/ops/shape.hpp"
#include "pleat/ops/signal.hpp"
#include "pleat/ops/strings.hpp"
#include "pleat/ops/training.hpp"

namespace pleat::onnx {

/// Every ONNX operator that pleat knows, and the core ones: `Context context{onnx::operators}`.
inline constexpr auto operators = core::operators + core::kernel_operators + shape_operators + control_operators +
                                  conversion_operators + math_operators + reduction_operators + indexing_operators +
                                  image_operators + linear_operators + nn_operators + attention_operators +
                                  training_operators + signal_operators + string_operators + ml_operators;

}  // namespace pleat::onnx

#if defined(PLEAT_IMPLEMENTATION)
template std::vector<const pleat::OperatorDefinition*> pleat::detail::definitions_of(decltype(onnx::operators));
#elif defined(PLEAT_SEPARATE_COMPILATION)
extern template std::vector<const pleat::OperatorDefinition*> pleat::detail::definitions_of(decltype(onnx::operators));
#endif

PLEAT_END_HEADER
