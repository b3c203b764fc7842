// The operators that pick, place or pad elements by position.
#pragma once

#include "pleat/support/warnings.hpp"

PLEAT_BEGIN_HEADER

#include "pleat/ops/indexing/gather_scatter.hpp"
#include "pleat/ops/indexing/pad.hpp"
#include "pleat/ops/indexing/patterns.hpp"
#include "pleat/ops/indexing/rearrange.hpp"
#include "pleat/ops/indexing/selection.hpp"

namespace pleat::onnx {

/// The operators that pick, place or pad elements by position.
inline constexpr OperatorSet<Pad, ScatterND, ScatterElements, Scatter, GatherElements, GatherND, Trilu, NonZero, OneHot,
                             Compress, EyeLike, DepthToSpace, SpaceToDepth, ReverseSequence, Unique>
    indexing_operators{};

}  // namespace pleat::onnx

PLEAT_END_HEADER
