// Pools over all spatial axes.
#pragma once

#include "pleat/ops/nn/pool.hpp"

namespace pleat::onnx {

/// What the global pools share: each spatial axis gets size 1.
struct GlobalPool {
  Type infer(Inference& in) const {
    require_rank_from(in, 0, 2);
    const DType dtype = float_dtype(in);
    if (in[0].rank() < 2) return in.types().tensor(dtype);
    Dims dims{in[0][0], in[0][1]};
    dims.resize(in[0].rank(), 1);
    return in.types().tensor(dtype, dims);
  }

 protected:
  static Tensor pooled(auto& g, kernels::Reduction reduction, const Tensor& x) {
    if (x.count() == 0) return g.decline("there is nothing to pool");
    return g.reduce(reduction, x, axes_between(2, x.rank()));
  }
};

/// The mean of each channel.
struct GlobalAveragePool : GlobalPool, Composite<GlobalAveragePool> {
  static constexpr Signature signature{.name = "GlobalAveragePool", .versions = since(1)};

  Tensors lower(auto& g, const Evaluation& /*in*/) const { return pooled(g, kernels::Reduction::mean, g[0]); }
};

/// The greatest element of each channel.
struct GlobalMaxPool : GlobalPool, Composite<GlobalMaxPool> {
  static constexpr Signature signature{.name = "GlobalMaxPool", .versions = since(1)};

  Tensors lower(auto& g, const Evaluation& /*in*/) const {
    const Tensor x = g[0];
    const Tensor maxima = pooled(g, kernels::Reduction::max, x);
    require_plain_maxima(g, x, maxima);
    return maxima;
  }
};

/// The `p`-norm of each channel.
struct GlobalLpPool : GlobalPool, Composite<GlobalLpPool> {
  static constexpr Signature signature{.name = "GlobalLpPool", .versions = since(2)};
  std::int64_t p = 2;
  static constexpr auto fields(auto list) { return list(field("p", &GlobalLpPool::p)); }

  Tensors lower(auto& g, const Evaluation& /*in*/) const {
    return lp_norms(g, p, [&](const Tensor& powers) { return pooled(g, kernels::Reduction::sum, powers); });
  }
};

}  // namespace pleat::onnx
