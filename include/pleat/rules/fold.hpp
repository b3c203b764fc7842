// Constant folding and partial evaluation.
#pragma once

#include "pleat/rewrite/pass.hpp"
#include "pleat/rewrite/site.hpp"
#include "pleat/rules/fold_policy.hpp"
#include "pleat/support/compilation.hpp"

namespace pleat {
namespace detail {

PLEAT_DECL void install_fold(RuleTable& table, FoldOptions options);

}  // namespace detail

/// The result of `fold.with`.
struct FoldWith : Rule<FoldWith> {
  FoldOptions options;

  /// Adds the rule.
  void install(RuleTable& table) const { detail::install_fold(table, options); }
};

/// The type of `fold`.
struct Fold : Rule<Fold> {
  /// Adds the rule.
  static void install(RuleTable& table) { detail::install_fold(table, {}); }
  /// The same rule under other options.
  static FoldWith with(FoldOptions options) { return {{}, std::move(options)}; }
};

/// Replaces calls on constants by their results, as far as `FoldOptions` allow, runs the partial evaluators, and
/// splices in the branch of an `If` whose condition is known.
inline constexpr Fold fold{};

}  // namespace pleat

#if PLEAT_HAS_DEFINITIONS
#include "pleat/rules/fold.ipp"
#endif
