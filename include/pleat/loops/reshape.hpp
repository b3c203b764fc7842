// Recognizing a kernel that only gives its input another shape.
#pragma once

#include "pleat/loops/kernel.hpp"
#include "pleat/support/compilation.hpp"

namespace pleat::loops {

/// True if the kernel provably copies all of its first buffer parameter to its last one, each element to the same
/// row-major offset, whatever its sizes are. False means "not proved".
PLEAT_DECL bool is_reshape(const Kernel& kernel);

}  // namespace pleat::loops

#if PLEAT_HAS_DEFINITIONS
#include "pleat/loops/reshape.ipp"
#endif
