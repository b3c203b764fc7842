// Matrix products: MatMul and Gemm.
#pragma once

#include "pleat/kernels/matmul.hpp"
#include "pleat/ops/lowering.hpp"
#include "pleat/ops/math/arithmetic.hpp"
#include "pleat/ops/operand_checks.hpp"

namespace pleat::onnx {

/// The type of the product of `a` and `b` as MatMul defines it, with elements of `dtype`.
inline Type matrix_product_type(Inference& in, Type a, Type b, DType dtype) {
  if ((a.has_rank() && a.rank() == 0) || (b.has_rank() && b.rank() == 0)) return in.invalid("an operand is a scalar");
  if (!a.has_rank() || !b.has_rank()) return in.types().tensor(dtype);
  const auto batch = [](Type type) -> Span<Dim> { return type.dims().first(type.rank() > 2 ? type.rank() - 2 : 0); };
  unify(in, a.dims().back(), b[batch(b).size()]);
  Dims dims = broadcast_shapes(in, batch(a), batch(b));
  if (a.rank() > 1) dims.push_back(a[a.rank() - 2]);
  if (b.rank() > 1) dims.push_back(b.dims().back());
  return in.types().tensor(dtype, dims);
}

/// Multiplies stacks of matrices, which broadcast. A vector counts as a row on the left and a column on the right.
struct MatMul : Composite<MatMul> {
  static constexpr Signature signature{.name = "MatMul", .versions = since(1), .inputs = {2}};

  Type infer(Inference& in) const { return matrix_product_type(in, in[0], in[1], operand_dtype(in, is_number)); }

  static std::int64_t work(const Evaluation& in) { return work_per_element(in, in[0].shape().back()); }

  Tensors lower(auto& g, const Evaluation& in) const {
    const Tensor a = in[0].rank() > 1 ? g[0] : g[0].reshaped({1, in[0].count()});
    const Tensor b = in[1].rank() > 1 ? g[1] : g[1].reshaped({in[1].count(), 1});
    const Ints shape = in.shape();
    return kernels::matmul(a, b, {shape.data(), std::max(a.rank(), b.rank()) - 2});
  }
};

/// `alpha * A * B + beta * C`, where either matrix may be transposed first.
struct Gemm : Composite<Gemm> {
  static constexpr Signature signature{.name = "Gemm", .versions = since(7), .inputs = {2, 3}};
  float alpha = 1;
  float beta = 1;
  std::int64_t trans_a = 0;
  std::int64_t trans_b = 0;
  static constexpr auto fields(auto list) {
    return list(field("alpha", &Gemm::alpha), field("beta", &Gemm::beta), field("transA", &Gemm::trans_a),
                field("transB", &Gemm::trans_b));
  }

  Type infer(Inference& in) const {
    if (!in.has(2) && in.version() < 11) return in.invalid("operand 2 is missing");
    require_rank_of(in, 0, 2);
    require_rank_of(in, 1, 2);
    unify(in, in[0][trans_a != 0 ? 0 : 1], in[1][trans_b != 0 ? 1 : 0]);
    const Type type =
        in.types().tensor(operand_dtype(in, is_number), {in[0][trans_a != 0 ? 1 : 0], in[1][trans_b != 0 ? 0 : 1]});
    require_broadcast_to(in, 2, type);
    return type;
  }

  std::int64_t work(const Evaluation& in) const { return work_per_element(in, depth(in)); }

  Tensors lower(auto& g, const Evaluation& in) const {
    const bool scales_c = in.has(2) && beta != 1;
    if (!is_floating(in.dtype()) && (alpha != 1 || scales_c)) return g.decline("the scaling of integers is undefined");
    if (depth(in) == 0 && (alpha != 1 || scales_c)) return g.decline("runtimes skip the scaling of an empty product");
    const auto oriented = [](const Tensor& matrix, std::int64_t flip) {
      return flip != 0 ? matrix.transposed({1, 0}) : matrix;
    };
    const auto scaled = [&](const Tensor& term, float factor) {
      return factor == 1 ? term : g(Mul{}, term, g.constant(factor));
    };
    const Tensor product = scaled(g(MatMul{}, oriented(g[0], trans_a), oriented(g[1], trans_b)), alpha);
    if (!in.has(2)) return product;
    const Tensor c = g[2];
    if (beta == 0) g.decline_if_any(c, is_not_finite, "runtimes disagree on whether C counts when beta is 0");
    return g(Add{}, product, scaled(c, beta));
  }

 private:
  std::int64_t depth(const Evaluation& in) const { return in[0].shape()[trans_a != 0 ? 0 : 1]; }
};

}  // namespace pleat::onnx
