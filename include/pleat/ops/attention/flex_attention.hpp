// Attention whose scores and weights pass through subgraphs.
#pragma once

#include "pleat/ops/attention/scaled_dot_product.hpp"

namespace pleat::onnx {

/// Averages values by the softmax of the scores between queries and keys. `score_mod` changes the scores, and
/// `prob_mod` their softmax.
struct FlexAttention {
  static constexpr Signature signature{
      .name = "FlexAttention", .domain = "ai.onnx.preview", .versions = {1, 1}, .inputs = {3}};
  std::optional<RegionId> prob_mod{};
  std::optional<float> scale{};
  std::optional<RegionId> score_mod{};
  std::optional<std::int64_t> softmax_precision{};
  static constexpr auto fields(auto list) {
    return list(field("prob_mod", &FlexAttention::prob_mod), field("scale", &FlexAttention::scale),
                field("score_mod", &FlexAttention::score_mod),
                field("softmax_precision", &FlexAttention::softmax_precision));
  }

  static Type infer(Inference& in) {
    return in.types().tensor(float_dtype(in), AttentionDims(in, {}, {}).result().split());
  }

  template <class Delay = void>
  Result<Value> execute(const Execution& in) const {
    SmallVector<Tensor> operands;
    SmallVector<Operand> facts;
    for (const Value& operand : in.operands()) {
      const Tensor& tensor = operands.emplace_back(operand.tensor());
      if (!tensor || !tensor.is_readable() || tensor.count() == 0) return decline("an operand has no elements to read");
      facts.push_back({in.types().of(tensor)});
    }
    Inference inference(in.types(), in.version(), {facts});
    const Evaluation call(in.types(), in.version(), operands, infer(inference), 1, nullptr, in.doubts());
    if (!inference.problem().empty()) return decline(inference.problem());
    if (scale && !(*scale > 0)) return decline("the scale is not positive");
    const Ints& shape = operands[0].shape();
    const std::int64_t scores = saturating_multiply(operands[0].count() / shape[3], operands[1].shape()[2]);
    const std::int64_t steps = saturating_multiply(scores, shape[3] + operands[2].shape()[3]);
    if (scores > limits::elements || !element_count(call.shape())) return decline("a result has no valid shape");
    if (auto failure = in.charge(steps, 8 * std::max(scores, call.type().count().offset()))) return *failure;
    const pleat::detail::DefaultFloatEnvironment environment;
    Lowering<Delay> g(call);
    const Evaluated results = g.finish(lower(g, in));
    return results ? Result<Value>(results->front()) : results.failure();
  }

 private:
  Tensor lower(auto& g, const Execution& in) const {
    const DType precision = softmax_precision ? dtype_from_number(*softmax_precision) : g.carrier();
    if (!is_wide_float(precision)) return g.decline("softmax_precision is not a floating-point type");
    const auto modified = [&](std::optional<RegionId> region, const Tensor& given) -> Tensor {
      if (!region || g.has_failed()) return given;
      const Result<Values> results = in.run(*region, {given});
      if (!results) return g.decline(results.reason());
      const Tensor result = results->size() == 1 ? results->front().tensor() : Tensor();
      const bool fits =
          result && result.is_readable() && result.dtype() == precision && result.shape() == given.shape();
      return fits ? result : g.decline("a subgraph changes the type or the shape");
    };
    const Tensor scores = attention_scores(g, g[0], g[1], scale);
    if (g.has_failed()) return {};
    const Tensor softmax = g(Softmax{}, modified(score_mod, kernels::cast(scores, precision)));
    const Tensor weights = g.widened(modified(prob_mod, softmax));
    g.decline_if_any(weights, is_not_finite, "a weight is not finite");
    return grouped_product(g, weights, g[2]);
  }
};

}  // namespace pleat::onnx
