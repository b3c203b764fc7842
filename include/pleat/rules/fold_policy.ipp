// The reasons against a fold, in the order in which they are tried.
#pragma once

#include "pleat/analysis/fragment.hpp"
#include "pleat/ir/kernel_function.hpp"

namespace pleat {
namespace detail {

inline std::int64_t literal_count(const Module& module, NodeId id) {
  return id ? module[id].type.count().literal().value_or(0) : 0;
}

inline bool has_unfolded_operator(const Module& module, NodeId id) {
  bool found = false;
  for_each_node(Fragment(module, id), [&](NodeId inner) {
    const auto* call = module[inner].as<Call>();
    found = found || (call && call->op->definition && call->op->definition->signature.keep_unfolded);
  });
  return found;
}

inline bool has_oversized_input(const FoldOptions& options, const Module& module, NodeId id) {
  return std::ranges::any_of(module.operands(id), [&](NodeId operand) {
    if (literal_count(module, operand) <= options.max_input_elements) return false;
    const std::string name = operator_name(module, id);
    const bool exempt =
        options.always_fold.empty() ? name == "Transpose" : std::ranges::count(options.always_fold, name) > 0;
    return !exempt || module.use_count(operand) > 1;
  });
}

inline bool is_blow_up(const Report& so_far, const Module& module, NodeId id, const FoldCost& cost) {
  const std::int64_t given = so_far.bytes_given();
  const std::int64_t growth = saturating_add(so_far.bytes_after - given, cost.growth);
  if (cost.growth <= 0 || growth <= limits::unbudgeted::compound_growth(given)) return false;
  if (growth > limits::unbudgeted::growth(given)) return true;
  std::int64_t read = 0;
  HashSet<NodeId> seen;
  for (const NodeId operand : module.operands(id)) {
    if (seen.insert(operand).second) read = saturating_add(read, literal_count(module, operand));
  }
  return cost.elements > read && read > limits::unbudgeted::operand(given);
}

}  // namespace detail

PLEAT_DECL std::int64_t work_left(const FoldOptions& options, const Report& so_far) {
  const std::int64_t share = saturating_multiply(so_far.bytes_given(), options.work_per_byte);
  return saturating_add(share, options.work_steps) - so_far.work;
}

PLEAT_DECL std::optional<Objection> object_to_fold(const FoldOptions& options, const Report& so_far,
                                                   const Module& module, NodeId id, const FoldCost& cost) {
  const Verdict verdict = options.should_fold ? options.should_fold(module, id) : Verdict::by_default;
  if (verdict == Verdict::no) return Objection{"should_fold said no"};
  if (options.dataflow_only && !module[id].dataflow && !is_kernel_call(module, id))
    return Objection{"it is outside a dataflow block"};
  if (verdict == Verdict::by_default && cost.evaluates) {
    if (!options.fold_quantized && detail::has_unfolded_operator(module, id)) {
      return Objection{"quantized values stay quantized"};
    }
    if (detail::has_oversized_input(options, module, id)) return Objection{"an input is over the limit"};
  }
  if (!growth_of(options) && detail::is_blow_up(so_far, module, id, cost)) {
    return Objection{"it would blow the module up, past the limits that hold without a budget"};
  }
  if (cost.evaluates && cost.work > work_left(options, so_far)) {
    return Objection{"the work budget does not cover it", growth_of(options).has_value()};
  }
  std::int64_t freed_elements = 0;
  bool reads_tensor = false;
  for (const NodeId operand : module.operands(id)) {
    if (operand && module.use_count(operand) == 1) freed_elements += detail::literal_count(module, operand);
    const Type type = operand ? module[operand].type : Type();
    zip_leaves(type, type, [&](Type leaf, Type) { reads_tensor |= leaf.as<TensorType>() != nullptr; });
  }
  if (cost.evaluates && (cost.elements > std::max(options.max_output_elements, freed_elements) ||
                         (!reads_tensor && cost.elements > options.max_created_elements))) {
    return Objection{"the result is over the limit", true};
  }
  if (cost.growth > 0 && cost.growth > so_far.room({options.growth_percent, options.growth_bytes})) {
    return Objection{str("it would add ", cost.growth, " bytes, more than the growth budget has left"), true};
  }
  return std::nullopt;
}

}  // namespace pleat
