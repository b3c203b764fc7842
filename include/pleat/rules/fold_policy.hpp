// The one predicate that decides, before any evaluation, whether a call is folded.
#pragma once

#include "pleat/rewrite/rewriter.hpp"
#include "pleat/support/compilation.hpp"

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

/// The scalar steps that evaluation may still take.
PLEAT_DECL std::int64_t work_left(const FoldOptions& options, const Report& so_far);

/// What speaks against folding the pure call `id`, or nothing.
PLEAT_DECL std::optional<Objection> object_to_fold(const FoldOptions& options, const Report& so_far,
                                                   const Module& module, NodeId id, const FoldCost& cost);

}  // namespace pleat

#if PLEAT_HAS_DEFINITIONS
#include "pleat/rules/fold_policy.ipp"
#endif
