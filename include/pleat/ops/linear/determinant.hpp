// Det.
#pragma once

#include "pleat/kernels/determinant.hpp"
#include "pleat/ops/lowering.hpp"
#include "pleat/ops/operand_checks.hpp"

namespace pleat::onnx {

/// The determinants of a stack of square matrices.
struct Det : Composite<Det> {
  static constexpr Signature signature{.name = "Det", .versions = since(11)};

  static Type infer(Inference& in) {
    const DType dtype = float_dtype(in);
    require_rank_from(in, 0, 2);
    const std::size_t rank = in[0].rank();
    if (rank < 2) return in.types().tensor(dtype);
    unify(in, in[0][rank - 2], in[0][rank - 1]);
    return in.types().tensor(dtype, in[0].dims().first(rank - 2));
  }

  static std::int64_t work(const Evaluation& in) { return saturating_multiply(in[0].count(), in[0].shape().back()); }

  Tensors lower(auto& g, const Evaluation& /*in*/) const {
    const Tensor matrices = g[0];
    g.decline_if_any(matrices, is_not_finite, "how a NaN or an infinity spreads depends on the algorithm");
    return g.has_failed() ? Tensor() : kernels::determinants(kernels::cast(matrices, DType::f64));
  }
};

}  // namespace pleat::onnx
