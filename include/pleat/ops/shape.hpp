// The operators that make, measure and rearrange tensors.
#pragma once

#include "pleat/support/warnings.hpp"

PLEAT_BEGIN_HEADER

#include "pleat/ops/shape/generators.hpp"
#include "pleat/ops/shape/joining.hpp"
#include "pleat/ops/shape/layout.hpp"
#include "pleat/ops/shape/queries.hpp"
#include "pleat/ops/shape/reshape.hpp"
#include "pleat/ops/shape/slicing.hpp"

namespace pleat::onnx {

/// The operators that make, measure and rearrange tensors.
inline constexpr OperatorSet<Identity, Constant, ConstantOfShape, Range, Shape, Size, Reshape, Flatten, Squeeze,
                             Unsqueeze, Transpose, Expand, Tile, Slice, Gather, Concat, Split>
    shape_operators{};

}  // namespace pleat::onnx

PLEAT_END_HEADER
