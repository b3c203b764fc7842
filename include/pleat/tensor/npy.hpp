// Reading NumPy's .npy format.
#pragma once

#include "pleat/support/compilation.hpp"
#include "pleat/tensor/elements.hpp"

namespace pleat {

/// The array in the bytes of a `.npy` file, or why there is none. Numbers are borrowed where they lie; `owner` keeps
/// them alive.
PLEAT_DECL Result<Tensor> read_npy(std::string_view bytes, std::shared_ptr<const void> owner);

}  // namespace pleat

#if PLEAT_HAS_DEFINITIONS
#include "pleat/tensor/npy.ipp"
#endif
