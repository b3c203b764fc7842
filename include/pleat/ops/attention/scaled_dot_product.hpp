// Scaled dot-product attention.
#pragma once

#include "pleat/kernels/gather.hpp"
#include "pleat/ops/attention/heads.hpp"
#include "pleat/ops/linear/matmul.hpp"
#include "pleat/ops/nn/softmax.hpp"

namespace pleat::onnx {

/// The product of each head of `left` with the head of `right` that its group shares, as steps of the lowering `g`.
Tensor grouped_product(auto& g, const Tensor& left, const Tensor& right) {
  if (g.has_failed()) return {};
  const Ints& shape = left.shape();
  const Ints& sizes = right.shape();
  // The heads of a group make one taller matrix.
  const Ints grouped{sizes[0], sizes[1], shape[1] / sizes[1] * shape[2], sizes[2]};
  return g.reshape(g(MatMul{}, g.reshape(left, grouped), g.widened(right)), {shape[0], shape[1], shape[2], sizes[3]});
}

/// The scaled products of queries and keys, which are split into heads, as steps of the lowering `g`.
Tensor attention_scores(auto& g, const Tensor& query, const Tensor& keys, std::optional<float> scale) {
  const double factor = scale ? double{*scale} : 1 / std::sqrt(static_cast<double>(query.shape()[3]));
  Tensor scores = g(Mul{}, grouped_product(g, query, keys.transposed({0, 1, 3, 2})), g.constant(factor));
  g.decline_if_any(scores, is_not_finite, "a score is not finite");
  return scores;
}

/// Averages values by the softmax of the scores between queries and keys. It can also give the keys and the values
/// appended to their caches, and the scores at one stage.
struct Attention : Composite<Attention> {
  static constexpr Signature signature{.name = "Attention", .versions = since(23), .inputs = {3, 7}, .outputs = {1, 4}};
  std::int64_t is_causal = 0;
  std::optional<std::int64_t> kv_num_heads{};
  std::optional<std::int64_t> q_num_heads{};
  std::int64_t qk_matmul_output_mode = 0;
  std::optional<float> scale{};
  float softcap = 0;
  std::optional<std::int64_t> softmax_precision{};
  static constexpr auto fields(auto list) {
    return list(field("is_causal", &Attention::is_causal), field("kv_num_heads", &Attention::kv_num_heads),
                field("q_num_heads", &Attention::q_num_heads),
                field("qk_matmul_output_mode", &Attention::qk_matmul_output_mode), field("scale", &Attention::scale),
                field("softcap", &Attention::softcap), field("softmax_precision", &Attention::softmax_precision));
  }

  Type infer(Inference& in) const {
    if (!is_flag(is_causal) || qk_matmul_output_mode < 0 || qk_matmul_output_mode > 3)
      return in.invalid("unknown mode");
    if (in.has(past_key) != in.has(past_value)) return in.invalid("it has only one of the two caches");
    if (in.has(lengths) && (in.version() < 24 || in.has(past_key))) return in.invalid("it cannot take key lengths");
    const DType dtype = float_dtype(in, 0, 2);
    const DType value_dtype = float_dtype(in, 2, 3);
    AttentionDims dims(in, q_num_heads, kv_num_heads);
    if (in.has(past_key)) {
      const Dim past = unify(in, in[past_key][2], in[past_value][2]);
      require_shape(in, past_key, dtype, {dims.key.batch, dims.key.heads, past, dims.key.size});
      require_shape(in, past_value, value_dtype, {dims.key.batch, dims.key.heads, past, dims.value.size});
      dims.key.length = dims.value.length = past + dims.key.length;
    }
    require_shape(in, lengths, DType::i64, {dims.query.batch});
    TypeTable& types = in.types();
    Dims scores = dims.query.split();
    // A mask may be shorter than the keys.
    scores.back() = {};
    require_broadcast_to(in, mask, types.tensor(dtype, scores));
    scores.back() = dims.key.length;
    const Dims result = in[0].rank() == 4 ? dims.result().split() : dims.result().packed();
    return in.results({in[0].has_rank() ? types.tensor(dtype, result) : types.tensor(dtype),
                       types.tensor(dtype, dims.key.split()), types.tensor(value_dtype, dims.value.split()),
                       types.tensor(dtype, scores)});
  }

  static std::int64_t work(const Evaluation& in) {
    const std::int64_t keys = in[1].shape()[in[1].rank() - 2] + past_length(in);
    return saturating_add(saturating_multiply(in[0].count(), keys), work_per_element(in, keys));
  }

  Tensors lower(auto& g, const Evaluation& in) const {
    if (const std::string_view reason = obstacle(in); !reason.empty()) return g.decline(reason);
    if (const std::string_view reason = dispute(in); !reason.empty()) g.doubt(reason);
    const Tensor query = split_heads(g[0], q_num_heads.value_or(1));
    const Tensor keys = cached(in, 1, past_key);
    const Tensor values = cached(in, 2, past_value);
    const Ints shape{query.shape()[0], query.shape()[1], query.shape()[2], keys.shape()[2]};
    const Tensor scores = attention_scores(g, query, keys, scale);
    const Tensor cap = g.constant(softcap);
    const Tensor capped = softcap > 0 ? g(Mul{}, g(Tanh{}, g(Div{}, scores, cap)), cap) : scores;
    const Tensor biased = masked(g, in, capped, shape);
    if (kernels::is_narrow_float(in.dtype())) {
      // Runtimes round the scores to the narrow type, where large ones lose their differences or overflow.
      const auto is_coarse = [](double score) { return std::abs(score) > 32; };
      g.decline_if_any(g.reduce(kernels::Reduction::max, biased, {3}), is_coarse,
                       "the scores are too large for their type");
    }
    const Tensor weights = g(Softmax{}, biased);
    g.decline_if_any(weights, is_not_finite, "a weight is not finite");
    const Tensor result = grouped_product(g, weights, values);
    const Tensor shown = std::array{scores, capped, biased, weights}[to_index(qk_matmul_output_mode)];
    if (in.result_count() > 3) g.decline_if_any(shown, is_not_finite, "runtimes disagree on the score of a hidden key");
    return {in[0].rank() == 4 ? result : g.transpose(result, swap_heads), keys, values, shown};
  }

 private:
  static constexpr std::size_t mask = 3;
  static constexpr std::size_t past_key = 4;
  static constexpr std::size_t past_value = 5;
  static constexpr std::size_t lengths = 6;

  static std::int64_t past_length(const Evaluation& in) { return in.has(past_key) ? in[past_key].shape()[2] : 0; }

  // Why the call cannot be evaluated, whatever its elements are; empty if it can.
  std::string_view obstacle(const Evaluation& in) const {
    if (in[0].count() == 0 || in[1].count() == 0 || in[2].count() == 0) return "an operand is empty";
    if (in[0].rank() != in[1].rank() || in[0].rank() != in[2].rank()) return "the operands differ in rank";
    if (scale && !(*scale > 0)) return "the scale is not positive";
    return {};
  }

  // What runtimes disagree on in this call, whatever its elements are; empty if nothing.
  std::string_view dispute(const Evaluation& in) const {
    const DType precision = softmax_precision ? dtype_from_number(*softmax_precision) : in.dtype();
    if (precision != in.dtype() && precision != kernels::carrier_of(in.dtype()) && precision != DType::f64) {
      return "runtimes disagree on the precision to compute in";
    }
    // onnxruntime caps the scores after it masks them, and the specification before.
    const bool masks = in.has(mask) || in.has(lengths) || is_causal != 0;
    const bool shows_first_stage = in.result_count() > 3 && qk_matmul_output_mode == 1;
    if ((masks && softcap > 0) || (shows_first_stage && (masks || softcap > 0))) {
      return "runtimes disagree on the order of softcap and mask";
    }
    const std::size_t along = in[0].rank() - 2;
    if (is_causal != 0 && in[0].shape()[along] == 1 && in[1].shape()[along] > 1) {
      return "runtimes disagree on whether a single query is causal";
    }
    return {};
  }

  // Operand `i` appended to the operand `cache`.
  Tensor cached(const Evaluation& in, std::size_t i, std::size_t cache) const {
    Tensor fresh = split_heads(in[i], kv_num_heads.value_or(1));
    if (!in.has(cache)) return fresh;
    Ints shape = fresh.shape();
    shape[2] += past_length(in);
    return kernels::concatenate({in[cache], fresh}, 2, shape);
  }

  // `scores`, of the given shape, plus the mask; minus infinity where a key is hidden.
  Tensor masked(auto& g, const Evaluation& in, Tensor scores, const Ints& shape) const {
    bool hides = is_causal != 0 || in.has(lengths);
    if (hides) scores = g(Add{}, scores, bias_of(g, visible_keys(g, in, shape)));
    if (in.has(mask)) {
      scores = g(Add{}, scores, mask_bias(g, in, shape[3]));
      hides = hides || is_boolean(in[mask].dtype());
    }
    // onnxruntime hides a key with the lowest finite number, which scores as low as this can tie with.
    const auto is_hidden = [](double score) { return score < -6e4; };
    if (hides) g.decline_if_any(g.reduce(kernels::Reduction::max, scores, {3}), is_hidden, "a whole row is hidden");
    return scores;
  }

  static Tensor hidden_bias(auto& g) { return g.constant(-std::numeric_limits<double>::infinity()); }

  static Tensor bias_of(auto& g, const Tensor& visible) { return g(Where{}, visible, g.constant(0), hidden_bias(g)); }

  // Where neither causality nor the key lengths hide a key.
  Tensor visible_keys(auto& g, const Evaluation& in, const Ints& shape) const {
    Ints counts;
    for (const std::int64_t length : in.ints(lengths).value_or(Ints{shape[3]})) {
      if (length < 0 || length > shape[3]) return g.decline("a key length is out of range");
      for (std::int64_t row = 0; row < shape[2]; ++row) {
        counts.push_back(is_causal != 0 ? std::min(length, past_length(in) + row + 1) : length);
      }
    }
    return g(Less{}, Tensor::vector<std::int64_t>(axes_between(0, to_index(shape[3]))),
             Tensor::of<std::int64_t>({std::ssize(counts) / shape[2], 1, shape[2], 1}, counts));
  }

  // The mask as a bias for all `keys`.
  static Tensor mask_bias(auto& g, const Evaluation& in, std::int64_t keys) {
    const Tensor& given = in[mask];
    if (!is_boolean(given.dtype()) && !is_wide_integer(given.dtype()) && given.dtype() != in.dtype())
      return g.decline("the mask is of another type");
    Tensor bias = is_boolean(given.dtype()) ? bias_of(g, given) : g[mask];
    Ints shape = given.shape();
    if (g.has_failed() || shape.empty() || shape.back() == keys) return bias;
    // A mask of one column could also broadcast.
    if (in.version() < 24 || shape.back() == 1 || shape.back() > keys) return g.decline("the mask has a wrong length");
    shape.back() = keys - shape.back();
    const Tensor padding = hidden_bias(g).broadcast_to(shape);
    shape.back() = keys;
    return kernels::concatenate({bias, padding}, shape.size() - 1, shape);
  }
};

}  // namespace pleat::onnx
