// Operators that carry a cache from one call to the next.
#pragma once

#include "pleat/kernels/gather.hpp"
#include "pleat/ops/linear/convolution.hpp"
#include "pleat/ops/math/activation.hpp"

namespace pleat::onnx {

/// Convolves each channel with its own filter over the present and earlier positions. Also gives the last positions,
/// which the next call puts before its own.
struct CausalConvWithState : Composite<CausalConvWithState> {
  static constexpr Signature signature{
      .name = "CausalConvWithState", .versions = since(27), .inputs = {2, 4}, .outputs = {2}};
  std::string activation = "none";
  static constexpr auto fields(auto list) { return list(field("activation", &CausalConvWithState::activation)); }

  Type infer(Inference& in) const {
    if (activation != "none" && activation != "silu" && activation != "swish") return in.invalid("unknown activation");
    const DType dtype = float_dtype(in);
    require_rank_of(in, 0, 3);
    const Dim channels = unify(in, in[0][1], in[1][0]);
    const Dims state{in[0][0], channels, in[1][2] - 1};
    require_shape(in, 1, dtype, {channels, 1, Dim()});
    require_vector(in, 2, channels);
    require_shape(in, 3, dtype, state);
    return in.results({in.types().tensor(dtype, {in[0][0], channels, in[0][2]}), in.types().tensor(dtype, state)});
  }

  static std::int64_t work(const Evaluation& in) { return convolution_work(in); }

  Tensors lower(auto& g, const Evaluation& in) const {
    const Ints state = in.shape(1);
    const Tensor past = in.has(3) ? g[3] : g.constant(0).broadcast_to(state);
    const std::int64_t length = in[0].shape()[2];
    if (length == 0) return {in[0], past};
    const Tensor joined = kernels::concatenate({past, g[0]}, 2, {state[0], state[1], state[2] + length});
    Conv depthwise;
    depthwise.group = state[1];
    const Tensor sums = g(depthwise, joined, g[1], in.has(2) ? g[2] : Tensor());
    return {activation == "none" ? sums : g(Swish{}, sums), joined.sliced(2, length, state[2])};
  }
};

/// Overwrites a run of positions along `axis` of a cache, from a start for each batch item. A circular run wraps
/// around.
struct TensorScatter {
  static constexpr Signature signature{.name = "TensorScatter", .versions = since(24), .inputs = {2, 3}, .moves = 2};
  std::int64_t axis = -2;
  std::string mode = "linear";
  static constexpr auto fields(auto list) {
    return list(field("axis", &TensorScatter::axis), field("mode", &TensorScatter::mode));
  }

  Type infer(Inference& in) const {
    if (mode != "linear" && mode != "circular") return in.invalid("unknown mode");
    const DType dtype = common_dtype(in, 0, 2);
    require_shape(in, 2, DType::i64, {in[0][0]});
    if (!in[0].has_rank()) return in.types().tensor(dtype);
    const std::size_t along = wrap_index(axis, in[0].rank()).value_or(0);
    if (along == 0) return in.invalid("axis ", axis, " is the batch or out of range");
    if (provably_less(in[0][along], in[1][along])) return in.invalid("the update is longer than the cache");
    auto update = to<Dims>(in[0].dims());
    update[along] = {};
    require_shape(in, 1, dtype, update);
    return in.types().like(in[0], dtype);
  }

  template <class = void>
  Evaluated evaluate(const Evaluation& in) const {
    if (in[1].count() == 0) return in[0];
    const std::size_t along = *wrap_index(axis, in[0].rank());
    const std::int64_t capacity = in[0].shape()[along];
    const std::int64_t length = in[1].shape()[along];
    const auto starts = in.ints(2);
    const Tensor updates = in[1].resident();
    NewTensor result = NewTensor::copy_of(in[0]);
    for (std::int64_t item = 0; item < in[0].shape()[0]; ++item) {
      const std::int64_t start = starts ? (*starts)[to_index(item)] : 0;
      if (start < 0 || (mode == "linear" && start > capacity - length)) return decline("an index is out of range");
      const Tensor cache = result.sliced(0, item, 1);
      const Tensor update = updates.sliced(0, item, 1);
      const std::int64_t fitting = std::min(length, capacity - start % capacity);
      result.assign(cache.sliced(along, start % capacity, fitting), update.sliced(along, 0, fitting));
      result.assign(cache.sliced(along, 0, length - fitting), update.sliced(along, fitting, length - fitting));
    }
    return Tensor(result);
  }
};

}  // namespace pleat::onnx
