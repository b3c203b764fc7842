// The losses of classifiers.
#pragma once

#include "pleat/ops/indexing/gather_scatter.hpp"
#include "pleat/ops/nn/softmax.hpp"

namespace pleat::onnx {

/// What the losses share. Their operands are scores [batch, classes, ...], labels [batch, ...] and a weight for each
/// class. Labels equal to `ignore_index` have weight 0.
struct ClassLoss {
  std::optional<std::int64_t> ignore_index{};
  std::string reduction = "mean";
  static constexpr auto fields(auto list) {
    return list(field("ignore_index", &ClassLoss::ignore_index), field("reduction", &ClassLoss::reduction));
  }

  Type infer(Inference& in) const {
    if (reduction != "none" && reduction != "sum" && reduction != "mean") return in.invalid("unknown reduction");
    const DType dtype = float_dtype(in, 0, 1);
    require_rank_from(in, 0, 2);
    require_indices(in, 1);
    require_shape(in, 2, dtype, {in[0][1]});
    Type losses = in.types().like(in[1], dtype);
    if (in[0].rank() >= 2) {
      auto dims = to<Dims>(in[0].dims());
      dims.erase(dims.begin() + 1);
      require_shape(in, 1, DType::unknown, dims);
      losses = in.types().tensor(dtype, dims);
    }
    return in.results({reduction == "none" ? losses : in.types().ranked(dtype, 0), in.types().like(in[0], dtype)});
  }

 protected:
  // The loss for the logarithms of probabilities, as steps of the `Lowering` `g`.
  Tensor loss(auto& g, const Evaluation& in, const Tensor& logarithms) const {
    Ints shape = in[0].shape();
    shape[1] = 1;
    const Tensor labels = kernels::cast(in[1], DType::i64).reshaped(shape);
    const Tensor ignored = ignore_index ? g(Equal{}, labels, Tensor::scalar(*ignore_index)) : Tensor::scalar(false);
    const Tensor classes = g(Where{}, ignored, Tensor::scalar<std::int64_t>(0), labels);
    const auto labelled = [&](const Tensor& table) {
      return g(Where{}, ignored, g.constant(0), g(GatherElements{.axis = 1}, table, classes));
    };
    Tensor losses = g(Neg{}, labelled(logarithms));
    Tensor weights = g(Where{}, ignored, g.constant(0), g.constant(1).broadcast_to(shape));
    if (in.has(2)) {
      weights = labelled(g.per_channel(2, shape.size()).broadcast_to(in[0].shape()));
      losses = g(Mul{}, losses, weights);
    }
    if (reduction == "none") return losses;
    const Ints axes = axes_between(0, shape.size());
    Tensor total = g.reduce(kernels::Reduction::sum, losses, axes);
    if (reduction == "sum") return total;
    if (labels.count() == 0) return g.decline("runtimes disagree on the mean of no losses");
    return g(Div{}, total, g.reduce(kernels::Reduction::sum, weights, axes));
  }
};

/// The negated score of each label.
struct NegativeLogLikelihoodLoss : ClassLoss, Composite<NegativeLogLikelihoodLoss> {
  static constexpr Signature signature{.name = "NegativeLogLikelihoodLoss", .versions = since(12), .inputs = {2, 3}};

  Tensors lower(auto& g, const Evaluation& in) const { return loss(g, in, g[0]); }
};

/// NegativeLogLikelihoodLoss of the LogSoftmax of the scores, which it can also give.
struct SoftmaxCrossEntropyLoss : ClassLoss, Composite<SoftmaxCrossEntropyLoss> {
  static constexpr Signature signature{
      .name = "SoftmaxCrossEntropyLoss", .versions = since(12), .inputs = {2, 3}, .outputs = {1, 2}};

  Tensors lower(auto& g, const Evaluation& in) const {
    LogSoftmax over_classes;
    over_classes.axis = 1;
    const Tensor logarithms = g(over_classes, g[0]);
    return {loss(g, in, logarithms), logarithms};
  }
};

}  // namespace pleat::onnx
