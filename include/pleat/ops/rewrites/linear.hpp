// Rules that merge the neighbours of a matrix product or a convolution into it, and leave its weights as they are.
#pragma once

#include "pleat/ops/linear/convolution.hpp"
#include "pleat/ops/linear/matmul.hpp"
#include "pleat/ops/linear/quantized.hpp"
#include "pleat/ops/nn/softmax.hpp"
#include "pleat/ops/rewrites/indexing.hpp"
#include "pleat/ops/rewrites/transposes.hpp"

namespace pleat::onnx::rewrites {

/// True if `id` comes from a quantization operator. Runtimes fuse those with the very operator that reads them.
inline bool is_dequantized(const Module& module, NodeId id) {
  const NodeId source = is_call_of<Transpose>(module, id) ? module.operand(id, 0) : id;
  const auto* call = module[source].as<Call>();
  return call != nullptr && call->op->definition != nullptr && call->op->definition->signature.keep_unfolded;
}

/// The call `id` as a Gemm, if it is one or is a MatMul of matrices. Runtimes treat an empty product differently.
inline std::optional<Gemm> as_gemm(const Module& module, NodeId id) {
  const auto gemm = is_call_of<MatMul>(module, id) ? Gemm{} : as_call<Gemm>(module, id);
  const DType dtype = module[id].type.dtype();
  if (!gemm || (dtype != DType::f32 && dtype != DType::f64)) return std::nullopt;
  const Type left = module[module.operand(id, 0)].type;
  const Type right = module[module.operand(id, 1)].type;
  if (left.rank() != 2 || right.rank() != 2) return std::nullopt;
  if (is_dequantized(module, module.operand(id, 0)) || is_dequantized(module, module.operand(id, 1))) return {};
  const bool has_depth =
      provably_less(0, left[gemm->trans_a != 0 ? 0 : 1]) || provably_less(0, right[gemm->trans_b != 0 ? 1 : 0]);
  return has_depth ? gemm : std::nullopt;
}

/// Gemm(Transpose(a), b) = Gemm(a, b, transA), and likewise for b and for MatMul.
inline constexpr auto transpose_into_gemm = rule("transpose-into-gemm", op_on<Gemm, MatMul>(x), [](Match& m) {
  const Module& module = m.module();
  for (const std::size_t i : {std::size_t{0}, std::size_t{1}}) {
    auto gemm = order_of(module, m.operand(i)) == Ints{1, 0} ? as_gemm(module, m.node()) : std::nullopt;
    if (!gemm) continue;
    std::int64_t& flag = i == 0 ? gemm->trans_a : gemm->trans_b;
    flag = flag == 0 ? 1 : 0;
    NodeIds operands = module.operands(m.node());
    operands[i] = module.operand(operands[i], 0);
    return m.emit(*gemm, operands);
  }
  return NodeId();
});

/// MatMul(a, b) + c = Gemm(a, b, c), for matrices, if c does not widen the product.
inline constexpr auto add_into_gemm =
    rule("add-into-gemm", op<Add>(single_use(both(y, op_on<MatMul, Gemm>(x))), z), [](Match& m) -> NodeId {
      auto gemm = as_gemm(m.module(), m[y]);
      if (!gemm || m.module().operand(m[y], 2) || !same_shape(m.type(m[y]), m.type(m.node()))) return {};
      gemm->beta = 1;
      return m.emit(*gemm, {m[x], m.module().operand(m[y], 1), m[z]});
    });

/// reshape(MatMul(reshape(a), b)) = MatMul(a, b), if b is a matrix and each row stays a row.
inline constexpr auto rows_around_matmul =
    rule("reshape-around-matmul", maybe_reshaped(single_use(op<MatMul>(both(z, reshaped(x)), y))), [](Match& m) {
      const Type left = m.type(m[x]);
      const bool keeps_rows = left.rank() > 0 && m.type(m[z]).rank() > 0 && m.type(m[y]).rank() == 2 &&
                              left.dims().back() == m.type(m[z]).dims().back() && provably_less(0, left.dims().back());
      const NodeId direct = keeps_rows && keeps_order(m.module(), m.node()) ? m.emit(MatMul{}, {m[x], m[y]}) : NodeId();
      return same_shape(m.type(direct), m.type(m.node())) ? direct : NodeId();
    });

/// The matrices of `id`, which are stacked in the shape `old_stack`, in the shape `stack`. The reshape moves through
/// the calls that treat each matrix by itself, until it meets another one.
inline NodeId emit_restacked(Site& site, NodeId id, Span<Dim> old_stack, Span<Dim> stack, int level = 0) {
  const Module& module = site.module();
  const Type type = site.type(id);
  if (!type.has_rank() || is_dequantized(module, id)) return {};
  const std::size_t rank = type.rank();
  if (rank < 2 || (rank == 2 && !old_stack.empty())) return id;
  if (!provably_equal(type.dims().first(rank - 2), old_stack)) return {};
  auto dims = to<Dims>(stack);
  for (const Dim size : type.dims().last(2)) dims.push_back(size);
  if (keeps_order(module, id)) return emit_reshaped(site, module.operand(id, 0), dims);
  auto softmax = is_call_of<Softmax>(module, id) ? as_call<Softmax>(module, id) : std::nullopt;
  if (softmax && wrap_index(softmax->axis.value_or(site.version() < 13 ? 1 : -1), rank) != rank - 1) softmax.reset();
  const bool swaps = is_call_of<Transpose>(module, id) && order_of(module, id) == matrix_swap(rank);
  const bool is_by_matrix = softmax || swaps || is_call_of<MatMul, Add, Sub, Mul, Div>(module, id);
  if (!is_by_matrix || level == most_levels || !has_single_use(module, id)) return emit_reshaped(site, id, dims);
  NodeIds operands = module.operands(id);
  for (NodeId& operand : operands) {
    if (is_call_of<MatMul>(module, id) && site.type(operand).rank() < 2) return {};
    operand = emit_restacked(site, operand, old_stack, stack, level + 1);
    if (!operand) return {};
  }
  if (swaps) return site.emit(Transpose{matrix_swap(dims.size())}, operands);
  if (softmax) softmax->axis = std::ssize(dims) - 1;
  return softmax ? site.emit(*softmax, operands) : site.emit_like(id, operands);
}

/// reshape(f(reshape(a), reshape(b))) = f(a, b), if the reshapes only regroup stacks of matrices, and f is made of
/// MatMul, Softmax, Transpose and arithmetic. This is how attention is written with `bmm`.
inline constexpr auto stacks_around_matmul = rule(
    "reshape-around-matmul", maybe_reshaped(single_use(both(y, op_on<MatMul, Softmax>(x)))), [](Match& m) -> NodeId {
      const Span<Dim> from = m.type(m[y]).dims();
      const Span<Dim> into = m.type(m.node()).dims();
      if (from.size() < 2 || into.size() < 2 || !provably_equal(from.last(2), into.last(2))) return {};
      const Span<Dim> old_stack = from.first(from.size() - 2);
      const Span<Dim> stack = into.first(into.size() - 2);
      if (!(product(old_stack) == product(stack)) || !keeps_order(m.module(), m.node())) return {};
      const NodeId direct = emit_restacked(m, m[y], old_stack, stack);
      return same_shape(m.type(direct), m.type(m.node())) ? m.if_smaller(direct) : NodeId();
    });

/// The convolution at the site on `image`, with `widths` added to its own padding, which becomes explicit.
template <class Op>
NodeId emit_with_pads(Match& m, NodeId image, const Ints& widths) {
  const std::size_t rank = widths.size() / 2;
  if (rank < 3 || widths[0] + widths[1] + widths[rank] + widths[rank + 1] != 0) return {};
  Op conv = m.attributes<Op>(m.node());
  Ints pads(2 * (rank - 2));
  for (std::size_t i = 0; i < rank - 2; ++i) {
    const WindowDims own = conv.sliding(i, m.type(m.operand(0))[i + 2], m.type(m.operand(1))[i + 2]);
    const auto sums = literals({own.before + widths[i + 2], own.after + widths[rank + i + 2]});
    if (!sums || (conv.pads_to_same() && own.dilation != 1)) return {};
    pads[i] = sums->front();
    pads[rank - 2 + i] = sums->back();
  }
  conv.auto_pad = "NOTSET";
  conv.pads = pads;
  NodeIds operands = m.module().operands(m.node());
  operands[0] = image;
  return m.emit(conv, operands);
}

/// The convolution at the site, on the operand `x` of the Pad `y`, with that border added to its own.
template <class Op>
NodeId emit_padded(Match& m) {
  const auto fill = fill_of(m.module(), m[y]);
  return fill && same_number(*fill, 0) ? emit_with_pads<Op>(m, m[x], *widths_of(m.module(), m[y])) : NodeId();
}

/// The convolution at the site, with the widths that its `auto_pad` stands for.
template <class Op>
NodeId emit_explicitly_padded(Match& m) {
  if (m.call().attributes.find("auto_pad") == nullptr) return {};
  const Op conv = m.attributes<Op>(m.node());
  if (!conv.pads_to_same() && conv.auto_pad != "VALID") return {};
  return emit_with_pads<Op>(m, m[x], Ints(2 * m.type(m[x]).rank()));
}

/// Conv(x, auto_pad) = Conv(x, pads), if the widths are the same for all sizes.
inline constexpr auto explicit_pads =
    first_match(rule("explicit-pads", op_on<Conv>(x), &emit_explicitly_padded<Conv>),
                rule("explicit-pads", op_on<ConvInteger>(x), &emit_explicitly_padded<ConvInteger>));

/// Conv(Pad(x, zeros around the image)) = Conv(x, more pads). ConvInteger pads with its zero point.
inline constexpr auto pad_into_conv = first_match(
    rule("pad-into-conv", op_on<Conv>(both(y, op_on<Pad>(x))), &emit_padded<Conv>),
    rule("pad-into-conv", op_on<ConvInteger>(both(y, op_on<Pad>(x))), [](Match& m) {
      return !m.operand(2) || is_all_zero(m.module(), m.operand(2)) ? emit_padded<ConvInteger>(m) : NodeId();
    }));

/// The rules of this file.
inline constexpr auto linear_rules = first_match(transpose_into_gemm, add_into_gemm, rows_around_matmul,
                                                 stacks_around_matmul, pad_into_conv, explicit_pads);

}  // namespace pleat::onnx::rewrites
