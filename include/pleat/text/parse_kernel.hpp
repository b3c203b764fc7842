// Reading a loop kernel, or an index map.
#pragma once

#include "pleat/loops/index_map.hpp"
#include "pleat/loops/kernel.hpp"
#include "pleat/support/compilation.hpp"
#include "pleat/text/print_kernel.hpp"

namespace pleat {

/// The kernel that `text` describes from its parameters on, or the line, column and cause of the first error.
PLEAT_DECL Result<loops::KernelPtr> parse_kernel(std::string_view text);

/// The map that `text` describes, such as `(i,j)->(j/2,i,j%2)`. Other names stand for a kernel's sizes.
PLEAT_DECL Result<loops::IndexMap> parse_index_map(std::string_view text);

}  // namespace pleat

#if PLEAT_HAS_DEFINITIONS
#include "pleat/text/parse_kernel.ipp"
#endif
