// The shapes of onnxruntime's own operators, so that shape arithmetic behind them is understood. The calls stay
// unknown.
#pragma once

#include "pleat/ops/rewrites/common.hpp"

namespace pleat::onnx::rewrites {

/// Records the type of the first result of `id`, if it is a call of com.microsoft that keeps the type of its first
/// operand. It edits nothing, and so returns false.
inline bool record_contrib_shape(Rewriter& rewriter, NodeId id) {
  const Module& module = rewriter.module();
  const auto* call = module[id].unchecked ? module[id].as<Call>() : nullptr;
  if (call == nullptr || call->op->domain != "com.microsoft" || call->op->version != 1) return false;
  constexpr std::string_view keeping =
      "BiasGelu FastGelu Gelu QuickGelu RotaryEmbedding SkipLayerNormalization SkipSimplifiedLayerNormalization";
  const Type from = module.operand(id, 0) ? module[module.operand(id, 0)].type : Type();
  if (!from.has_rank() || call->result_count == 0 || !is_listed(keeping, call->op->name)) return false;
  std::vector<Type> results(call->result_count);
  results.front() = rewriter.types().like(from);
  rewriter.refine(id, rewriter.types().results(results));
  return false;
}

}  // namespace pleat::onnx::rewrites
