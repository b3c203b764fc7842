// How a kernel's outputs depend on its inputs, which says what it can be fused with.
#pragma once

#include "pleat/loops/kernel.hpp"
#include "pleat/support/compilation.hpp"

namespace pleat::loops {

/// From the easiest to fuse to the hardest. The numbers are those of TVM's `OpPatternKind`.
enum class PatternKind : std::uint8_t {
  /// Each element comes from the same place in the inputs.
  elementwise = 0,
  /// An input lacks some axes of the output.
  broadcast = 1,
  /// Each element comes from places that its own indices give.
  injective = 2,
  /// A plain reduction.
  reduction = 3,
  /// Elementwise work can be fused to its output, as to that of a matrix product.
  output_fusable = 4,
  /// No kernel has it; it is there for the tuples of a fusion pass.
  tuple = 7,
  /// None of these.
  opaque = 8,
};

/// The name of the enumerator.
PLEAT_DECL std::string to_string(PatternKind kind);

/// The hardest kind among the kernel's blocks. Inits do not count, and a store outside any block is opaque.
PLEAT_DECL PatternKind pattern_kind(const Kernel& kernel);

}  // namespace pleat::loops

#if PLEAT_HAS_DEFINITIONS
#include "pleat/loops/pattern_kind.ipp"
#endif
