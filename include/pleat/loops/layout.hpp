// Carrying the layouts wanted for a kernel's outputs over to its blocks and inputs.
#pragma once

#include "pleat/loops/index_map.hpp"
#include "pleat/loops/kernel.hpp"
#include "pleat/support/compilation.hpp"

namespace pleat::loops {

/// A layout for one buffer.
struct BufferLayout {
  Buffer buffer;
  IndexMap map;
};

/// What is suggested for one block, which belongs to the kernel.
struct BlockLayout {
  const Block* block = nullptr;
  /// The order in which to run its iterators.
  IndexMap iterators;
  /// The buffer that it writes, and then those that it reads and that had no layout yet.
  std::vector<BufferLayout> buffers;
};

/// Layouts for the kernel's blocks, in program order, that suit `maps` for its last parameters. A block gets one only
/// if that is provably a bijection on its ranges. Raises an error if the maps do not fit the parameters.
PLEAT_DECL std::vector<BlockLayout> suggest_layouts(const Kernel& kernel, Span<IndexMap> maps);

/// The shape that `map` turns `shape` into, if it provably reaches each of its places once.
PLEAT_DECL std::optional<Ints> mapped_shape(const IndexMap& map, Span<std::int64_t> shape);

}  // namespace pleat::loops

#if PLEAT_HAS_DEFINITIONS
#include "pleat/loops/layout.ipp"
#endif
