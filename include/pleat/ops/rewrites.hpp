// The rewrite rules of the ONNX operators, and the default pipeline.
#pragma once

#include "pleat/support/warnings.hpp"

PLEAT_BEGIN_HEADER

#include "pleat/ops/rewrites/elementwise.hpp"
#include "pleat/ops/rewrites/loop_bodies.hpp"
#include "pleat/ops/rewrites/shape_values.hpp"
#include "pleat/ops/rewrites/weights.hpp"
#include "pleat/rules/cse.hpp"
#include "pleat/rules/dce.hpp"
#include "pleat/rules/fold.hpp"
#include "pleat/rules/inline.hpp"

namespace pleat::onnx {

/// The type of `peepholes`.
struct Peepholes : Rule<Peepholes> {
  /// How much the rules may let the module grow; nothing for no limit.
  std::optional<GrowthBudget> growth = GrowthBudget{};

  /// Adds the rules.
  template <class Table>
  void install(Table& table) const {
    using namespace rewrites;
    const auto outer = std::exchange(table.growth, growth);
    // Most shape values are merged or lose their readers first.
    table.late = true;
    shape_value_rules.install(table);
    table.late = false;
    first_match(reshape_rules, transpose_rules, slice_rules, indexing_rules, elementwise_rules, linear_rules,
                weight_rules, region_result_rules, loop_body_rules)
        .install(table);
    table.growth = outer;
    table.look_far();
  }
  /// The same rules under another budget.
  static constexpr Peepholes with(std::optional<GrowthBudget> budget) { return {{}, budget}; }
};

/// The rules that docs/simplifications.md lists. They leave arithmetic on constants to `fold`, and repeated values to
/// `cse`, so they belong on one worklist with those: `fixpoint(fold | cse | onnx::peepholes | dce)`.
inline constexpr Peepholes peepholes{};

/// The type of `simplify`.
struct Simplify : Pass<Simplify> {
  /// What may fold. Its growth budget binds inlining and the rules too.
  FoldOptions options{};
  /// The names of the rules to leave out, `inline` among them.
  std::vector<std::string> skipped{};

  /// Runs the pipeline.
  template <class = void>
  void run(Rewriter& rewriter) const {
    const std::optional<GrowthBudget> growth = growth_of(options);
    if (std::ranges::count(skipped, "inline") == 0) InlinePrivate::with({.growth = growth}).run(rewriter);
    skipping(skipped, Fold::with(options) | cse | Peepholes::with(growth) | dce).run(rewriter);
  }
};

/// The default pipeline: inlines within the growth budget, and then runs `fold`, `cse`, `peepholes` and `dce` together
/// until nothing changes.
inline Simplify simplify(FoldOptions options = {}, std::vector<std::string> skipped = {}) {
  return {{}, std::move(options), std::move(skipped)};
}

}  // namespace pleat::onnx

PLEAT_END_HEADER
