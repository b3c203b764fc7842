// Operators that lay the elements of one tensor out anew: Transpose, Expand and Tile.
#pragma once

#include "pleat/ops/shape/identity.hpp"

namespace pleat::onnx {

/// Permutes the axes; by default reverses them.
struct Transpose {
  static constexpr Signature signature{.name = "Transpose", .versions = since(1), .moves = 1};
  std::optional<Ints> perm{};
  static constexpr auto fields(auto list) { return list(field("perm", &Transpose::perm)); }

  /// The permutation for an operand of rank `rank`; nothing if `perm` is not one.
  std::optional<Ints> order(std::size_t rank) const {
    const Ints reversed = reversal(rank);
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

  Evaluated evaluate(const Evaluation& in) const {
    return perm ? in[0].transposed(*perm) : in[0].transposed(reversal(in[0].rank()));
  }

 private:
  static Ints reversal(std::size_t rank) {
    Ints axes;
    std::int64_t* next = axes.extend(rank);
    while (rank > 0) *next++ = to_signed(--rank);
    return axes;
  }
};

/// Broadcasts its operand against a shape.
struct Expand : IdentityOnEqualShape {
  static constexpr Signature signature{.name = "Expand", .versions = since(8), .inputs = {2}, .moves = 1};

  static Type infer(Inference& in) {
    const IntsArgument target(in, 1, 0, {});
    if (!in[0].has_rank() || !target.values) return in.types().tensor(in[0].dtype());
    if (std::ranges::any_of(*target.values, [](Dim size) { return size.bounds().high < 0; })) {
      return in.invalid("the shape has a negative size");
    }
    return in.types().tensor(in[0].dtype(), broadcast_shapes(in, in[0].dims(), *target.values));
  }

  static Evaluated evaluate(const Evaluation& in) { return in[0].broadcast_to(in.shape()); }
};

/// Repeats its operand along each axis.
struct Tile : IdentityOnEqualShape {
  static constexpr Signature signature{.name = "Tile", .versions = since(6), .inputs = {2}, .moves = 1};

  static Type infer(Inference& in) {
    const IntsArgument repeats(in, 1, 0, {});
    if (!repeats.values)
      return in[0].has_rank() ? in.types().ranked(in[0].dtype(), in[0].rank()) : in.types().like(in[0]);
    if (in[0].has_rank() && in[0].rank() != repeats.values->size()) return in.invalid("each axis needs one count");
    Dims dims;
    for (const Dim times : *repeats.values) {
      if (times.bounds().high < 0) return in.invalid("a count is negative");
      dims.push_back(in[0][dims.size()] * times);
    }
    return in.types().tensor(in[0].dtype(), dims);
  }

  static Evaluated evaluate(const Evaluation& in) {
    const Ints shape = in.shape();
    if (element_count(shape) == 0) return NewTensor(in.dtype(), shape);
    // Each axis gets a neighbour that steps nowhere. Those of size 1 are left out, to stay within the limit on rank.
    Ints sizes;
    Ints strides;
    for (std::size_t axis = 0; axis < shape.size(); ++axis) {
      const std::int64_t size = in[0].shape()[axis];
      for (const auto& [length, stride] :
           {std::pair(shape[axis] / size, std::int64_t{0}), {size, in[0].strides()[axis]}}) {
        if (length == 1) continue;
        sizes.push_back(length);
        strides.push_back(stride);
      }
    }
    return in[0].view(sizes, strides).reshaped(shape);
  }
};

}  // namespace pleat::onnx
