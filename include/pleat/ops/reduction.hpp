// The operators that reduce, accumulate or rank along axes.
#pragma once

#include "pleat/support/warnings.hpp"

PLEAT_BEGIN_HEADER

#include "pleat/ops/reduction/cumulative.hpp"
#include "pleat/ops/reduction/ranking.hpp"
#include "pleat/ops/reduction/reduce.hpp"

namespace pleat::onnx {

/// The operators that reduce, accumulate or rank along axes.
inline constexpr OperatorSet<ReduceSum, ReduceMean, ReduceMax, ReduceMin, ReduceProd, ReduceL1, ReduceL2,
                             ReduceSumSquare, ReduceLogSum, ReduceLogSumExp, ArgMax, ArgMin, CumSum, CumProd, TopK>
    reduction_operators{};

}  // namespace pleat::onnx

PLEAT_END_HEADER
