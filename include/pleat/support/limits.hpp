// Every fixed limit of the library. docs/guarantees.md says what happens past each.
#pragma once

#include <cstddef>
#include <cstdint>

namespace pleat::limits {

/// Depth of subgraphs, and of types, inside one another.
inline constexpr int nesting = 100;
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

/// Nodes that inlining may add to a module.
inline constexpr std::int64_t inlined_nodes = std::int64_t{1} << 22;
/// Nodes that folding one loop may run, even with no budgets, since a loop need not end.
inline constexpr std::int64_t folded_nodes = std::int64_t{1} << 20;
/// Calls that the interpreter has open at once.
inline constexpr std::size_t call_depth = 1'000'000;

}  // namespace pleat::limits
