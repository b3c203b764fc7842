// Operators that lay the elements of one tensor out anew: Transpose, Expand and Tile.
#pragma once

#include "pleat/ops/common.hpp"

namespace pleat::onnx {

/// Permutes the axes; by default reverses them.
struct Transpose {
  static constexpr Signature signature{.name = "Transpose", .versions = since(1), .moves = 1};
  std::optional<Ints> perm{};
  static constexpr auto fields(auto list) { return list(field("perm", &Transpose::perm)); }

  /// The permutation for an operand of rank `rank`; nothing if `perm` is not one.
  std::optional<Ints> order(std::size_t rank) const {
    Ints reversed(rank);
    std::iota(reversed.rbegin(), reversed.rend(), 0);
    if (!perm) return reversed;
    return std::is_permutation(perm->begin(), perm->end(), reversed.begin(), reversed.end()) ? perm : std::nullopt;
  }

  Type infer(Inference& in) const {
    if (!in[0].has_rank() && !perm) return in.types().tensor(in[0].dtype());
    const auto axes = order(in[0].has_rank() ? in[0].rank() : std::min(perm->size(), limits::rank));
    if (!axes) return in.invalid("perm is not a permutation of the axes");
    Dims dims;
    for (const std::int64_t axis : *axes) dims.push_back(in[0][to_index(axis)]);
    return in.types().tensor(in[0].dtype(), dims);
  }

  Evaluated evaluate(const Evaluation& in) const { return in[0].transposed(*order(in[0].rank())); }
};

}  // namespace pleat::onnx
