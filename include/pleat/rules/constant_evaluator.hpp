// The values of nodes that depend only on constants, computed when a fold needs them.
#pragma once

#include "pleat/eval/work.hpp"
#include "pleat/rules/fold_policy.hpp"

namespace pleat::detail {

// A value is available if it is a constant, if its type pins it down, or if it is "unstored": computable from
// available values, but too large to keep in the module.
class ConstantEvaluator {
 public:
  bool is_available(const Module& module, NodeId id) const {
    return is_at_hand(module, id) || depth_of(module, id) > 0;
  }

  // Lets later folds read the results of `call`, unless the chain behind it is already long.
  void mark_unstored(const Module& module, NodeId call) {
    int depth = 1;
    for (const NodeId operand : module.operands(call)) {
      if (operand) depth = std::max(depth, depth_of(module, operand) + 1);
    }
    depths_[call] = depth <= limits::deferred_depth ? depth : 0;
  }

  // The steps that evaluating `call` takes, with those of the unstored calls behind it.
  std::int64_t work_of(const Module& module, NodeId call) const {
    std::int64_t work = 0;
    for (const NodeId step : steps_to(module, call)) work = saturating_add(work, own_work(module, step));
    return work;
  }

  // The bytes that die with `call`: its own, and those of the constants and unstored calls that only it reads.
  std::int64_t bytes_freed_by(const Rewriter& rewriter, NodeId call) const {
    const Module& module = rewriter.module();
    HashMap<NodeId, std::size_t> lost_uses;
    std::int64_t bytes = 0;
    for (NodeIds dying = {call}; !dying.empty();) {
      const NodeId id = dying.back();
      dying.pop_back();
      bytes += rewriter.bytes_of(id);
      for (const NodeId operand : module.operands(id)) {
        if (!operand || module[operand].pinned || (!module[operand].as<Constant>() && depth_of(module, operand) == 0)) {
          continue;
        }
        if (module.use_count(operand) == 1 || ++lost_uses[operand] == module.use_count(operand))
          dying.push_back(operand);
      }
    }
    return bytes;
  }

  // Nothing is kept between calls, so memory follows the largest chain and not the model.
  Evaluated evaluate(const Module& module, NodeId call) const {
    std::map<NodeId, Tensors> computed;
    for (const NodeId step : steps_to(module, call)) {
      SmallVector<Tensor> operands;
      for (const NodeId operand : module.operands(step)) {
        if (!operand || is_at_hand(module, operand)) {
          operands.push_back(operand ? value_at_hand(module, operand) : Tensor());
          continue;
        }
        const auto source = computed.find(producer_of(module, operand));
        if (source == computed.end()) return decline("an operand is no longer available");
        const auto* projection = module[operand].as<Projection>();
        operands.push_back(source->second[projection != nullptr ? projection->index : 0]);
      }
      Evaluated results = run(module, step, operands);
      if (!results || step == call) return results;
      computed.emplace(step, std::move(*results));
    }
    return decline("there is nothing to evaluate");
  }

 private:
  static bool is_at_hand(const Module& module, NodeId id) {
    if (const auto* constant = module[id].as<Constant>()) return constant->value.is_readable();
    const Dims* elements = module[id].type.elements();
    return elements != nullptr && std::ranges::all_of(*elements, [](Dim dim) { return dim.literal().has_value(); });
  }

  static Tensor value_at_hand(const Module& module, NodeId id) {
    const Tensor stored = constant_value(module, id);
    return stored ? stored : constant_of(module[id].type);
  }

  static NodeId producer_of(const Module& module, NodeId id) {
    return module[id].as<Projection>() != nullptr ? module.operand(id, 0) : id;
  }

  int depth_of(const Module& module, NodeId id) const { return depths_.get(producer_of(module, id)); }

  // The unstored calls behind `call`, each once and after its operands, and then `call`.
  NodeIds steps_to(const Module& module, NodeId call) const {
    NodeIds steps;
    HashSet<NodeId> seen;
    collect(module, call, seen, steps, 0);
    return steps;
  }

  void collect(const Module& module, NodeId call, HashSet<NodeId>& seen, NodeIds& steps, int depth) const {
    for (const NodeId operand : module.operands(call)) {
      if (!operand || is_at_hand(module, operand) || depth_of(module, operand) == 0) continue;
      const NodeId producer = producer_of(module, operand);
      if (depth <= limits::deferred_depth && seen.insert(producer).second)
        collect(module, producer, seen, steps, depth + 1);
    }
    steps.push_back(call);
  }

  static std::int64_t own_work(const Module& module, NodeId id) {
    const Call& call = *module[id].as<Call>();
    SmallVector<Tensor> operands;
    for (const NodeId operand : module.operands(id)) operands.push_back(operand ? stand_in(module, operand) : Tensor());
    return estimate_work(module.context().types(), call, operands, module[id].type);
  }

  // An unstored operand is not computed just to be measured.
  static Tensor stand_in(const Module& module, NodeId id) {
    const Type type = module[id].type;
    if (is_at_hand(module, id)) return value_at_hand(module, id);
    return NewTensor::zeros(type.dtype(), {}).broadcast_to(*type.static_shape());
  }

  static Evaluated run(const Module& module, NodeId id, const SmallVector<Tensor>& operands) {
    const Call& call = *module[id].as<Call>();
    if (Tensor deferred = defer(module, id, operands)) return deferred;
    return module.context().evaluate(*call.op, call.attributes, operands, call.result_count);
  }

  // The result as a deferred tensor, if it is large and its evaluation cannot fail; else absent.
  static Tensor defer(const Module& module, NodeId id, const SmallVector<Tensor>& operands) {
    const Call& call = *module[id].as<Call>();
    const Type type = module[id].type;
    if (!call.op->definition->signature.elementwise || !is_wide_float(type.dtype())) return {};
    const auto shape = type.static_shape();
    if (!shape || packed_size(type.dtype(), element_count(*shape).value_or(0)) < limits::deferred_bytes) return {};
    int depth = 1;
    SmallVector<Tensor> samples;
    for (const Tensor& operand : operands) {
      if (operand && !is_wide_float(operand.dtype())) return {};
      depth += operand ? operand.deferred_depth() : 0;
      samples.push_back(operand ? NewTensor::zeros(operand.dtype(), {}) : Tensor());
    }
    if (depth > limits::deferred_depth || !module.context().evaluate(*call.op, call.attributes, samples)) return {};
    const auto compute = [op = call.op->definition, version = call.op->version,
                          attributes = call.attributes](Span<Tensor> parts) {
      TypeTable scratch;
      return run_evaluate(*op, version, attributes, parts, 1, scratch)->front();
    };
    return Tensor::defer_elementwise(type.dtype(), *shape, operands, compute);
  }

  SideTable<NodeId, int> depths_;
};

}  // namespace pleat::detail
