// Operators that move whole blocks: DepthToSpace, SpaceToDepth and ReverseSequence.
#pragma once

#include "pleat/ops/operand_checks.hpp"

namespace pleat::onnx {
namespace detail {

// One of `parts` equal parts of `size`.
inline Dim equal_part(Inference& in, Dim size, std::int64_t parts) {
  if (size.literal() && size.offset() % parts != 0) in.invalid(size.offset(), " is not a multiple of ", parts);
  return floor_div(size, parts);
}

inline bool is_block_size(std::int64_t size) { return size > 0 && size <= INT32_MAX; }

// The operand seen with the shape `split`, transposed by `order` and then given the result's shape.
inline Tensor shuffle_blocks(const Evaluation& in, Span<std::int64_t> split, Span<std::int64_t> order) {
  if (in[0].count() == 0) return NewTensor(in.dtype(), in.shape());
  return in[0].reshaped(split).transposed(order).reshaped(in.shape());
}

}  // namespace detail

/// Spreads groups of channels over square blocks of pixels.
struct DepthToSpace {
  static constexpr Signature signature{.name = "DepthToSpace", .versions = since(1)};
  std::int64_t blocksize = 0;
  std::string mode = "DCR";
  static constexpr auto fields(auto list) {
    return list(field("blocksize", &DepthToSpace::blocksize), field("mode", &DepthToSpace::mode));
  }

  Type infer(Inference& in) const {
    require_rank_of(in, 0, 4);
    if (!detail::is_block_size(blocksize)) return in.invalid("blocksize is out of range");
    if (mode != "DCR" && mode != "CRD") return in.invalid("there is no mode ", in_quotes(mode));
    const Type x = in[0];
    const Dim channels = detail::equal_part(in, x[1], blocksize * blocksize);
    return in.types().tensor(x.dtype(), {x[0], channels, x[2] * blocksize, x[3] * blocksize});
  }

  Evaluated evaluate(const Evaluation& in) const {
    const Ints& x = in[0].shape();
    const std::int64_t channels = in.shape()[1];
    if (mode == "DCR") {
      return detail::shuffle_blocks(in, {x[0], blocksize, blocksize, channels, x[2], x[3]}, {0, 3, 4, 1, 5, 2});
    }
    return detail::shuffle_blocks(in, {x[0], channels, blocksize, blocksize, x[2], x[3]}, {0, 1, 4, 2, 5, 3});
  }
};

/// Turns square blocks of pixels into channels.
struct SpaceToDepth {
  static constexpr Signature signature{.name = "SpaceToDepth", .versions = since(1)};
  std::int64_t blocksize = 0;
  static constexpr auto fields(auto list) { return list(field("blocksize", &SpaceToDepth::blocksize)); }

  Type infer(Inference& in) const {
    require_rank_of(in, 0, 4);
    if (!detail::is_block_size(blocksize)) return in.invalid("blocksize is out of range");
    const Type x = in[0];
    return in.types().tensor(x.dtype(), {x[0], x[1] * (blocksize * blocksize), detail::equal_part(in, x[2], blocksize),
                                         detail::equal_part(in, x[3], blocksize)});
  }

  Evaluated evaluate(const Evaluation& in) const {
    const Ints y = in.shape();
    return detail::shuffle_blocks(in, {y[0], in[0].shape()[1], y[2], blocksize, y[3], blocksize}, {0, 3, 5, 1, 2, 4});
  }
};

/// Reverses the start of each sequence of a batch.
struct ReverseSequence {
  static constexpr Signature signature{.name = "ReverseSequence", .versions = since(10), .inputs = {2}, .moves = 1};
  std::int64_t batch_axis = 1;
  std::int64_t time_axis = 0;
  static constexpr auto fields(auto list) {
    return list(field("batch_axis", &ReverseSequence::batch_axis), field("time_axis", &ReverseSequence::time_axis));
  }

  Type infer(Inference& in) const {
    if (!is_flag(batch_axis) || time_axis != 1 - batch_axis) return in.invalid("the two axes must be 0 and 1");
    if (in[0].has_rank() && in[0].rank() < 2) return in.invalid("the operand needs at least two axes");
    require_element_type(in, 1, DType::i64);
    require_rank_of(in, 1, 1);
    unify(in, in[0][to_index(batch_axis)], in[1][0]);
    return in.types().like(in[0]);
  }

  template <class = void>
  Evaluated evaluate(const Evaluation& in) const {
    const Tensor source = in[0].resident();
    const std::size_t time = to_index(time_axis);
    const Ints lengths = *in.ints(1);
    NewTensor result = NewTensor::copy_of(source);
    for (std::int64_t batch = 0; batch < std::ssize(lengths); ++batch) {
      const std::int64_t length = lengths[to_index(batch)];
      // For a length of 0 the specification keeps the sequence, and onnxruntime clears it.
      if (length < 1 || length > source.shape()[time]) return decline("a length is out of range");
      result.assign(result.sliced(1 - time, batch, 1).sliced(time, 0, length),
                    source.sliced(1 - time, batch, 1).sliced(time, length - 1, length, -1));
    }
    return result;
  }
};

}  // namespace pleat::onnx
