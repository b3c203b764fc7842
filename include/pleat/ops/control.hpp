// Loops, sequences, optionals and random numbers.
#pragma once

#include "pleat/support/warnings.hpp"

PLEAT_BEGIN_HEADER

#include "pleat/ops/control/loops.hpp"
#include "pleat/ops/control/optionals.hpp"
#include "pleat/ops/control/random.hpp"
#include "pleat/ops/control/sequence_tensors.hpp"

namespace pleat::onnx {

/// Loops, sequences, optionals and random numbers.
inline constexpr OperatorSet<Loop, Scan, SequenceMap, SequenceEmpty, SequenceConstruct, SequenceInsert, SequenceErase,
                             SequenceAt, SequenceLength, SplitToSequence, ConcatFromSequence, Optional,
                             OptionalHasElement, OptionalGetElement, RandomUniform, RandomNormal, RandomUniformLike,
                             RandomNormalLike, Bernoulli, Multinomial, Dropout>
    control_operators{};

}  // namespace pleat::onnx

PLEAT_END_HEADER
