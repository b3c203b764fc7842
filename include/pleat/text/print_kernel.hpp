// A loop kernel as text. docs/loop-kernels.md describes the form.
#pragma once

#include "pleat/loops/index_map.hpp"
#include "pleat/loops/kernel.hpp"
#include "pleat/support/compilation.hpp"

namespace pleat::loops {

/// A kernel as text, from its parameters on. `parse_kernel` gives one of the same structure.
PLEAT_DECL std::string to_string(const Kernel& kernel);

/// An index map as text, such as `(i,j)->(j/2,i,j%2)`.
PLEAT_DECL std::string to_string(const IndexMap& map);

}  // namespace pleat::loops

#if PLEAT_HAS_DEFINITIONS
#include "pleat/text/print_kernel.ipp"
#endif
