// Attention as a recurrence over a matrix of state.
#pragma once

#include "pleat/kernels/gather.hpp"
#include "pleat/ops/attention/heads.hpp"
#include "pleat/ops/linear/matmul.hpp"
#include "pleat/ops/math/functions.hpp"

namespace pleat::onnx {

/// At each position, adds the outer product of key and value to a state and multiplies the query by that state. A gated
/// rule lets the state decay first. A delta rule adds only a share of what the state lacks of the value.
struct LinearAttention : Composite<LinearAttention> {
  static constexpr Signature signature{
      .name = "LinearAttention", .versions = since(27), .inputs = {3, 6}, .outputs = {2}};
  std::int64_t chunk_size = 64;
  std::int64_t kv_num_heads = 0;
  std::int64_t q_num_heads = 0;
  float scale = 0;
  std::string update_rule = "gated_delta";
  static constexpr auto fields(auto list) {
    return list(field("chunk_size", &LinearAttention::chunk_size),
                field("kv_num_heads", &LinearAttention::kv_num_heads),
                field("q_num_heads", &LinearAttention::q_num_heads), field("scale", &LinearAttention::scale),
                field("update_rule", &LinearAttention::update_rule));
  }

  Type infer(Inference& in) const {
    const std::string_view gated_rule = in.has(beta) ? "gated_delta" : "gated";
    const std::string_view plain_rule = in.has(beta) ? "delta" : "linear";
    if (update_rule != (in.has(decay) ? gated_rule : plain_rule)) return in.invalid("the operands do not fit the rule");
    const DType dtype = float_dtype(in, 0, 3);
    for (std::size_t i = 0; i < 3; ++i) require_rank_of(in, i, 3);
    const AttentionDims dims(in, q_num_heads, kv_num_heads);
    const HeadDims& key = dims.key;
    unify(in, dims.query.length, key.length);
    const auto require_gate = [&](std::size_t i, Dim narrow, Dim wide) {
      require_shape(in, i, dtype, {key.batch, key.length, provably_different(in[i][2], narrow) ? wide : Dim()});
    };
    require_gate(decay, key.heads, key.heads * key.size);
    require_gate(beta, 1, key.heads);
    const DType state_dtype = in.has(past_state) ? float_dtype(in, past_state, past_state + 1) : dtype;
    const Dims state{key.batch, key.heads, key.size, dims.value.size};
    require_shape(in, past_state, state_dtype, state);
    return in.results({in.types().tensor(dtype, dims.result().packed()), in.types().tensor(state_dtype, state)});
  }

  std::int64_t work(const Evaluation& in) const {
    return saturating_add(work_per_element(in, 4 * (in[0].shape()[2] / q_num_heads)), work_of_turns(in[0].shape()[1]));
  }

  Tensors lower(auto& g, const Evaluation& in) const {
    if (in.type(1).count() == 0) return g.decline("the state is empty");
    const Ints shape = in.shape(1);
    Tensor state = in.has(past_state) ? g[past_state] : g.constant(0).broadcast_to(shape);
    const Tensor queries = g[0];
    const Tensor keys = g[1];
    const Tensor values = g[2];
    const Tensor decays = in.has(decay) ? g(Exp{}, g[decay]) : Tensor();
    const Tensor rates = in.has(beta) ? g[beta] : Tensor();
    NewTensor result(g.carrier(), in.shape());
    for (std::int64_t t = 0; t < in[0].shape()[1] && !g.has_failed(); ++t) {
      // Position `t` of a packed tensor, as a matrix for each head.
      const auto at = [&](const Tensor& packed, std::int64_t columns) {
        const std::int64_t heads = std::min(kv_num_heads, packed.shape()[2]);
        return packed.sliced(1, t, 1).reshaped({shape[0], heads, packed.shape()[2] / heads / columns, columns});
      };
      if (decays) state = g(Mul{}, state, at(decays, 1));
      Tensor value = at(values, shape[3]);
      if (rates) value = g(Mul{}, at(rates, 1), g(Sub{}, value, g(MatMul{}, at(keys, shape[2]), state)));
      state = g(Add{}, state, g(Mul{}, at(keys, 1), value));
      const Tensor place = result.sliced(1, t, 1);
      const Tensor read = g.reshape(g(MatMul{}, at(queries, shape[2]), state), place.shape());
      if (read) result.assign(place, read);
    }
    const double factor = scale != 0 ? double{scale} : 1 / std::sqrt(static_cast<double>(shape[2]));
    return {g(Mul{}, result, g.constant(factor)), state};
  }

 private:
  static constexpr std::size_t past_state = 3;
  static constexpr std::size_t decay = 4;
  static constexpr std::size_t beta = 5;
};

}  // namespace pleat::onnx
