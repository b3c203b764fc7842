// Every fixed limit of the library. docs/guarantees.md says what happens past each.
#pragma once

#include <cstddef>
#include <cstdint>

#include "pleat/support/integers.hpp"

namespace pleat::limits {

/// Depth of subgraphs, and of types, inside one another.
inline constexpr int nesting = 100;
/// Tuples, sequences, optionals and functions in one type or value, repeats counted, apart from its own plain fields.
inline constexpr std::int64_t compound_parts = 1024;
/// Rank of a tensor.
inline constexpr std::size_t rank = 64;
/// Elements of one tensor. Sizes in bits stay far from overflow.
inline constexpr std::int64_t elements = std::int64_t{1} << 48;
/// Elements of an integer or boolean tensor whose values are tracked symbolically.
inline constexpr std::int64_t tracked_elements = 32;
/// Symbols and operations in one symbolic dim. A larger one is unknown.
inline constexpr std::size_t dim_size = 96;
/// Length of a chain of deferred or unstored constants.
inline constexpr int deferred_depth = 16;
/// Bytes from which a result that cannot fail is deferred.
inline constexpr std::int64_t deferred_bytes = std::int64_t{1} << 16;
/// Pieces that a sequence of known length is split into.
inline constexpr std::int64_t sequence_length = 4096;
/// Elements of a known sequence whose insertions and erasures are followed.
inline constexpr std::int64_t edited_sequence_length = 256;
/// Results of one call in the text format.
inline constexpr std::size_t results = std::size_t{1} << 17;
/// Depth of one expression of a loop kernel.
inline constexpr int expression_depth = 200;
/// Parts of one expression of a loop kernel.
inline constexpr std::size_t expression_size = std::size_t{1} << 16;
/// Bytes that one run of a loop kernel allocates for its buffers.
inline constexpr std::int64_t kernel_bytes = std::int64_t{1} << 34;

/// Bytes that a tensor of one repeated element may stand for in the text format.
inline constexpr std::int64_t repeated_bytes = std::int64_t{1} << 34;
/// Bytes of memory that the strings of one folded or repeated tensor may take.
inline constexpr std::int64_t string_bytes = std::int64_t{1} << 26;

/// A limit that is small for a small module, which a file cannot then blow up, and that rises with its size.
struct Scaled {
  std::int64_t base;
  std::int64_t per_unit;

  /// The limit for a module of this size.
  constexpr std::int64_t operator()(std::int64_t size) const {
    return saturating_add(base, saturating_multiply(size, per_unit));
  }
};

/// Nodes that inlining may add, by the nodes of the module.
inline constexpr Scaled inlined_nodes{1 << 17, 256};
/// Nodes that folding may run in all loops together, by the bytes of the module.
inline constexpr Scaled run_nodes{1 << 19, 16};
/// Nodes that folding one loop may run, even with no budgets, since a loop need not end.
inline constexpr std::int64_t folded_nodes = std::int64_t{1} << 20;

/// What holds where folding has no growth budget, by the bytes of the module.
namespace unbudgeted {
/// Bytes by which the module may grow.
inline constexpr Scaled growth{std::int64_t{1} << 33, 16};
/// The same for a fold that enlarges a tensor of more elements than `operand`, as a chain of doublings does.
inline constexpr Scaled compound_growth{1 << 25, 16};
/// See `compound_growth`.
inline constexpr Scaled operand{1 << 16, 1};
/// Scalar steps of one loop.
inline constexpr Scaled loop_work{1 << 30, 1 << 14};
/// Bytes of a tensor that a loop computes.
inline constexpr Scaled loop_bytes{1 << 28, 16};
}  // namespace unbudgeted

/// Calls that the interpreter has open at once.
inline constexpr std::size_t call_depth = 1'000'000;

}  // namespace pleat::limits
