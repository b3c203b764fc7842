// The two layouts of attention heads: [batch, heads, length, size], and packed as [batch, length, heads * size].
#pragma once

#include "pleat/ops/operand_checks.hpp"

namespace pleat::onnx {

/// The sizes of an operand that holds heads.
struct HeadDims {
  Dim batch;
  Dim heads;
  Dim length;
  Dim size;

  /// The dims in the layout of rank 4.
  Dims split() const { return {batch, heads, length, size}; }
  /// The dims in the layout of rank 3.
  Dims packed() const { return {batch, length, heads * size}; }
};

/// The sizes of operand `i` in either layout. The packed one needs the `count` of heads.
inline HeadDims head_dims(Inference& in, std::size_t i, std::optional<std::int64_t> count) {
  const Type type = in[i];
  if (!type.has_rank()) return {};
  if (type.rank() == 4) return {type[0], count ? unify(in, type[1], *count) : type[1], type[2], type[3]};
  if (type.rank() == 3 && count && *count > 0 && type[2].literal().value_or(0) % *count == 0) {
    return {type[0], *count, type[1], floor_div(type[2], *count)};
  }
  in.invalid("operand ", i, " does not split into heads");
  return {};
}

/// The sizes of the queries, keys and values in operands 0 to 2. Groups of query heads share a key and value head.
struct AttentionDims {
  HeadDims query;
  HeadDims key;
  HeadDims value;

  /// Reads them. The call is invalid unless they fit each other.
  AttentionDims(Inference& in, std::optional<std::int64_t> query_heads, std::optional<std::int64_t> key_heads)
      : query(head_dims(in, 0, query_heads)), key(head_dims(in, 1, key_heads)), value(head_dims(in, 2, key_heads)) {
    query.batch = key.batch = value.batch = unify(in, unify(in, query.batch, key.batch), value.batch);
    key.heads = value.heads = unify(in, key.heads, value.heads);
    key.length = value.length = unify(in, key.length, value.length);
    query.size = key.size = unify(in, query.size, key.size);
    const std::int64_t groups = key.heads.literal().value_or(1);
    if (groups < 1 || query.heads.literal().value_or(0) % groups != 0) in.invalid("the heads do not split into groups");
  }

  /// The sizes of the result: a value for each query.
  HeadDims result() const { return {query.batch, query.heads, query.length, value.size}; }
};

/// The order of axes that swaps heads and positions.
inline constexpr std::array<std::int64_t, 4> swap_heads{0, 2, 1, 3};

/// A tensor that is not empty, in the layout of rank 4. If it is packed, it has `count` heads.
inline Tensor split_heads(const Tensor& tensor, std::int64_t count) {
  if (tensor.rank() == 4) return tensor;
  const Ints& shape = tensor.shape();
  return tensor.reshaped({shape[0], shape[1], count, shape[2] / count}).transposed(swap_heads);
}

}  // namespace pleat::onnx
