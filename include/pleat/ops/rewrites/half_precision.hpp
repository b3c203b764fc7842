// Where onnxruntime rounds to float16 on a CPU.
//
// It has float16 kernels for few operators, and runs the others in float32 with no rounding in between. An operator
// that has a kernel runs in float32 too if all its float16 neighbours do. So even a Shape or an Identity decides
// whether the call beside it rounds.
#pragma once

#include "pleat/ops/rewrites/elementwise.hpp"

namespace pleat::onnx::rewrites {

/// True if `id` is a float16 tensor.
inline bool is_half(const Module& module, NodeId id) { return id && module[id].type.dtype() == DType::f16; }

/// The node that computes `value`, which may be one of its results.
inline NodeId producer_of(const Module& module, NodeId value) {
  return module[value].as<Projection>() != nullptr ? module.operand(value, 0) : value;
}

/// The readers of the float16 results of `id`.
inline NodeIds half_readers(const Module& module, NodeId id) {
  if (is_half(module, id)) return module.users(id);
  NodeIds readers;
  for (const NodeId result : module[id].type.as<TupleType>() != nullptr ? module.users(id) : NodeIds()) {
    if (!is_half(module, result)) continue;
    for (const NodeId reader : module.users(result)) readers.push_back(reader);
  }
  return readers;
}

/// The name of the operator that `id` calls; empty if it is no call.
inline std::string_view called_name(const Module& module, NodeId id) {
  const auto* call = module[id].as<Call>();
  return call != nullptr ? std::string_view(call->op->name) : std::string_view();
}

/// True if `id` is a call on float16 operands for which onnxruntime has no float16 kernel.
inline bool lacks_half_kernel(const Module& module, NodeId id) {
  constexpr std::string_view with_kernel =
      "Reshape Transpose Identity Shape Cast LayerNormalization Concat Slice Split Gather Unsqueeze Squeeze Expand "
      "Attention BitCast Compress DequantizeLinear Dropout Flatten GatherElements GatherND GroupQueryAttention IsInf "
      "IsNaN Loop MatMulNBits Mod Optional QuantizeLinear RMSNormalization ReverseSequence RotaryEmbedding Round Scan "
      "Scatter ScatterElements ScatterND SequenceConstruct SequenceInsert Shrink Sign SimplifiedLayerNormalization "
      "SkipLayerNormalization SkipSimplifiedLayerNormalization SplitToSequence TensorScatter";
  const auto* call = module[id].as<Call>();
  if (call == nullptr || is_listed(with_kernel, call->op->name)) return false;
  if (call->op->version >= 12 && is_listed("Clip Max Min", call->op->name)) return false;
  for (std::size_t i = 0; i < std::min(module.operand_count(id), most_siblings); ++i) {
    if (is_half(module, module.operand(id, i))) return true;
  }
  return false;
}

/// True if the call `id` has a float16 kernel, but runs in float32 because its neighbours do.
inline bool is_isolated(const Module& module, NodeId id) {
  const auto* call = module[id].as<Call>();
  if (call == nullptr || !call->attributes.regions().empty() || call->op->name == "Cast") return false;
  if (lacks_half_kernel(module, id)) return false;
  const auto is_near = [&](NodeId other) { return module.region_of(other) == module.region_of(id); };
  // Of a list of operands, onnxruntime looks at the first.
  const std::size_t counted = is_listed("Concat Max Min", call->op->name) ? 1 : module.operand_count(id);
  bool reads_half = false;
  bool reads_computed = false;
  for (std::size_t i = 0; i < std::min(module.operand_count(id), most_siblings); ++i) {
    const NodeId operand = module.operand(id, i);
    if (!operand) continue;
    const bool is_computed =
        is_near(operand) && !module[operand].as<pleat::Constant>() && !module[operand].as<Parameter>();
    const bool counts = i < counted && is_half(module, operand);
    if (counts && is_computed && !lacks_half_kernel(module, producer_of(module, operand))) return false;
    reads_half |= counts;
    reads_computed |= is_computed;
  }
  const NodeIds readers = reads_half && reads_computed ? half_readers(module, id) : NodeIds();
  return !readers.empty() && std::ranges::all_of(readers, [&](NodeId reader) {
    return is_near(reader) && lacks_half_kernel(module, reader);
  });
}

/// True if the float16 `value` is computed with more precision than float16 holds.
inline bool has_excess_precision(const Module& module, NodeId value) {
  const NodeId producer = producer_of(module, value);
  const auto* call = module[producer].as<Call>();
  if (call == nullptr || module[producer].unchecked || !call->op->domain.empty()) return false;
  if (call->op->name != "Cast") return lacks_half_kernel(module, producer);
  const DType from = module[module.operand(producer, 0)].type.dtype();
  return from == DType::f16 || !holds_all(DType::f16, from);
}

/// True if `value` has a reader for which `test` holds. A fence that is being lifted has no readers, and is none.
inline bool has_reader(const Module& module, NodeId value, FunctionRef<bool(NodeId)> test) {
  return module.use_count(value) <= most_siblings && std::ranges::any_of(module.users(value), [&](NodeId reader) {
           return (!module[reader].pinned || module.use_count(reader) > 0) && test(reader);
         });
}

/// True if `value` is a Cast to float16 that onnxruntime carries out for all its readers. It skips one from float32 for
/// the readers that run in float32, and any other only if all do; but none beside a Cast from float16.
inline bool is_cast_for_all(const Module& module, NodeId value) {
  const DType from = called_name(module, value) == "Cast" ? module[module.operand(value, 0)].type.dtype() : DType::f16;
  return from != DType::f16 && has_reader(module, value, [&](NodeId reader) {
           if (called_name(module, reader) == "Cast") return !is_half(module, reader);
           return from != DType::f32 && !lacks_half_kernel(module, reader) && !is_isolated(module, reader);
         });
}

/// True if `reader` sees the elements of its operand `value` only after rounding to float16.
inline bool rounds(const Module& module, NodeId reader, NodeId value) {
  const auto needs_half = [&](NodeId id) {
    if (module.region_of(id) != module.region_of(value)) return true;
    return called_name(module, id) != "Cast" && !lacks_half_kernel(module, id) && !is_isolated(module, id);
  };
  if (is_listed("Shape Size", called_name(module, reader))) return false;
  if (needs_half(reader) || is_cast_for_all(module, value)) return true;
  if (called_name(module, reader) != "Cast" || is_half(module, reader)) return false;
  // An inner Cast to float32 cancels the rounding. Any other reads the float16 value if that is made at all.
  return (module[reader].type.dtype() != DType::f32 || module.is_returned(reader)) &&
         has_reader(module, value, needs_half);
}

/// True if the precision of the scalar `value` reaches a call on several elements without being rounded to float16.
inline bool reaches_tensor_unrounded(const Module& module, NodeId value, int level = 0) {
  constexpr int deepest = 8;
  // Many readers of one scalar are the layers of a model, which are alike.
  NodeIds readers = module.users(value);
  if (readers.size() > 2) readers.resize(2);
  return level < deepest && std::ranges::any_of(readers, [&](NodeId reader) {
           if (module[reader].as<Call>() == nullptr || (is_half(module, value) && rounds(module, reader, value)))
             return false;
           return !(module[reader].type.count() == 1) || reaches_tensor_unrounded(module, reader, level + 1);
         });
}

/// True if folding the float16 scalar `id` would round it where onnxruntime does not, as in the scale of an attention.
inline bool folding_would_round(const Module& module, NodeId id) {
  if (!is_half(module, id) || !(module[id].type.count() == 1) || !has_excess_precision(module, id)) return false;
  if (!reaches_tensor_unrounded(module, id)) return false;
  const Call& call = *module[id].as<Call>();
  Tensors operands;
  for (const NodeId operand : module.operands(id)) {
    const Tensor value = constant_value(module, operand);
    const bool widens = is_half(module, operand) || call.op->name == "Cast";
    operands.push_back(widens ? converted(module, value, DType::f32) : value);
  }
  Tensor precise = operands.front();
  if (call.op->name != "Cast") {
    const Evaluated results = module.context().evaluate(*call.op, call.attributes, operands);
    precise = results ? results->front() : Tensor();
  }
  const std::vector<double> exact = reals_of(module, precise);
  return !exact.empty() && !std::isnan(exact.front()) &&
         exact != reals_of(module, converted(module, precise, DType::f16));
}

}  // namespace pleat::onnx::rewrites
