// The operators that resample images or work on boxes in them.
#pragma once

#include "pleat/support/warnings.hpp"

PLEAT_BEGIN_HEADER

#include "pleat/ops/image/canvas.hpp"
#include "pleat/ops/image/grids.hpp"
#include "pleat/ops/image/regions.hpp"
#include "pleat/ops/image/resize.hpp"

namespace pleat::onnx {

/// The operators that resample images or work on boxes in them.
inline constexpr OperatorSet<Resize, Upsample, NonMaxSuppression, RoiAlign, MaxRoiPool, GridSample, AffineGrid,
                             DeformConv, Col2Im, MaxUnpool, CenterCropPad, ImageDecoder>
    image_operators{};

}  // namespace pleat::onnx

PLEAT_END_HEADER
