// Loop kernels: their builder, their analyses and their text. It needs only Boost's headers. To run them, include
// loops/evaluate.hpp; to call them from a module, ops/call_kernel.hpp.
#pragma once

#include "pleat/support/warnings.hpp"

PLEAT_BEGIN_HEADER

#include "pleat/ir/kernel_function.hpp"
#include "pleat/loops/builder.hpp"
#include "pleat/loops/layout.hpp"
#include "pleat/loops/pattern_kind.hpp"
#include "pleat/loops/reshape.hpp"
#include "pleat/text/parse_kernel.hpp"

PLEAT_END_HEADER
