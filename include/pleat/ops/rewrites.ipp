// The order of the rules and passes.
#pragma once

#include "pleat/ops/rewrites/contrib_shapes.hpp"
#include "pleat/ops/rewrites/keep_rounding.hpp"
#include "pleat/ops/rewrites/loop_bodies.hpp"
#include "pleat/ops/rewrites/shape_values.hpp"
#include "pleat/ops/rewrites/weights.hpp"

namespace pleat::onnx::detail {

template <class>
void install_peepholes(RuleTable& table, std::optional<GrowthBudget> growth) {
  using namespace rewrites;
  const auto outer = std::exchange(table.growth, growth);
  table.add("contrib-shapes", record_contrib_shape);
  // Most shape values, and many a Flatten, are merged or lose their readers first.
  table.late = true;
  first_match(shape_value_rules, flatten_to_reshape).install(table);
  table.late = false;
  first_match(reshape_rules, transpose_rules, slice_rules, indexing_rules, elementwise_rules, linear_rules,
              weight_rules, region_result_rules, loop_body_rules)
      .install(table);
  table.growth = outer;
  table.look_far();
}

template <class>
void simplify(Rewriter& rewriter, const FoldOptions& options, const std::vector<std::string>& skipped) {
  const std::optional<GrowthBudget> growth = growth_of(options);
  if (std::ranges::count(skipped, "inline") == 0) InlinePrivate::with({.growth = growth}).run(rewriter);
  const auto run_rules = [&](FoldOptions folding) {
    skipping(skipped, Fold::with(std::move(folding)) | cse | Peepholes::with(growth) | dce).run(rewriter);
  };
  if (std::ranges::count(skipped, "keep-rounding") > 0) return run_rules(options);
  rewrites::RoundingKeeper keeper(rewriter);
  FoldOptions careful = options;
  NodeIds unfolded;
  // Without a budget, the caller wants all that can fold.
  if (keeper.has_halves() && growth) {
    careful.should_fold = [&](const Module& module, NodeId id) {
      const Verdict verdict = options.should_fold ? options.should_fold(module, id) : Verdict::by_default;
      if (verdict != Verdict::by_default || !rewrites::folding_would_round(module, id)) return verdict;
      unfolded.push_back(id);
      return Verdict::no;
    };
  }
  constexpr int most_rounds = 8;
  for (int round = 0; round < most_rounds; ++round) {
    keeper.hold();
    const std::int64_t edits = rewriter.edits();
    run_rules(careful);
    for (const NodeId id : unfolded) rewriter.refuse(id, "onnxruntime reads it with more precision than float16 has");
    if (!keeper.release() || edits == rewriter.edits()) return;
  }
  rewriter.report().converged = false;
}

#ifdef PLEAT_IMPLEMENTATION
template void install_peepholes<>(RuleTable&, std::optional<GrowthBudget>);
template void simplify<>(Rewriter&, const FoldOptions&, const std::vector<std::string>&);
#endif

}  // namespace pleat::onnx::detail
