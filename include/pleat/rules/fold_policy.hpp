// The one predicate that decides, before any evaluation, whether a call is folded.
#pragma once

#include "pleat/analysis/fragment.hpp"
#include "pleat/ir/kernel_function.hpp"
#include "pleat/rewrite/rewriter.hpp"

namespace pleat {

/// A `FoldOptions::should_fold` callback's answer.
enum class Verdict : std::uint8_t {
  /// Leave the call.
  no,
  /// Let the other options decide.
  by_default,
  /// Fold it even if its operator is kept unfolded or its inputs are over the limit.
  yes,
};

/// What `fold` may do. By default every pure call folds that keeps the module within its growth and work budgets.
struct FoldOptions {
  /// A budget or limit that is never reached.
  static constexpr std::int64_t unlimited = INT64_MAX;

  /// The module may grow by this percentage of its size at the start of the pipeline, plus `growth_bytes`.
  std::int64_t growth_percent = 5;
  std::int64_t growth_bytes = 1024;
  /// Evaluation may take this many scalar steps for each byte of the module, plus `work_steps`.
  std::int64_t work_per_byte = 64;
  std::int64_t work_steps = std::int64_t{1} << 31;
  /// The most bytes of a result that is computed only to be read by another fold, and not stored.
  std::int64_t max_transient_bytes = std::int64_t{1} << 28;
  /// Also fold the operators that are kept unfolded, such as DequantizeLinear.
  bool fold_quantized = false;
  /// Fold only inside dataflow blocks, calls of kernels excepted.
  bool dataflow_only = false;
  /// The most elements of an input, unless the operator is in `always_fold` and alone reads that input.
  std::int64_t max_input_elements = unlimited;
  /// Operators exempt from `max_input_elements`, as `Name` or `domain::Name`. An empty list stands for Transpose.
  std::vector<std::string> always_fold{};
  /// The most elements of a result, unless the inputs that only this call reads have as many.
  std::int64_t max_output_elements = unlimited;
  /// The most elements of the result of a call that has no tensor operand.
  std::int64_t max_created_elements = unlimited;
  /// Asked about each call that could fold.
  std::function<Verdict(const Module&, NodeId)> should_fold{};

  /// No growth budget, ample work, and quantized weights fold too. Only `limits::unbudgeted` stops a blow-up.
  static FoldOptions everything() {
    return {.growth_bytes = unlimited,
            .work_per_byte = 1 << 14,
            .work_steps = std::int64_t{1} << 34,
            .max_transient_bytes = unlimited,
            .fold_quantized = true};
  }
};

/// The growth budget of `options`; nothing if it has no limit.
inline std::optional<GrowthBudget> growth_of(const FoldOptions& options) {
  if (options.growth_bytes == FoldOptions::unlimited) return std::nullopt;
  return GrowthBudget{options.growth_percent, options.growth_bytes};
}

/// What folding one call would cost.
struct FoldCost {
  /// Bytes of the new constants, less those of the nodes and constants that would die.
  std::int64_t growth = 0;
  /// Scalar steps of evaluation.
  std::int64_t work = 0;
  /// Elements of the largest result.
  std::int64_t elements = 0;
  /// False if the result is known from its type, so that no operand is read.
  bool evaluates = true;
};

/// Why a call is not folded.
struct Objection {
  std::string reason;
  /// It is only about storing the result, so other folds may still compute and read it.
  bool only_size = false;
};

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

/// The scalar steps that evaluation may still take.
inline std::int64_t work_left(const FoldOptions& options, const Report& so_far) {
  const std::int64_t share = saturating_multiply(so_far.bytes_given(), options.work_per_byte);
  return saturating_add(share, options.work_steps) - so_far.work;
}

/// What speaks against folding the pure call `id`, or nothing.
inline std::optional<Objection> object_to_fold(const FoldOptions& options, const Report& so_far, const Module& module,
                                               NodeId id, const FoldCost& cost) {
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
