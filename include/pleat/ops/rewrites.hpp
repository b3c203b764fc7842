// The rewrite rules of the ONNX operators, and the default pipeline.
#pragma once

#include "pleat/support/warnings.hpp"

PLEAT_BEGIN_HEADER

#include "pleat/rules/cse.hpp"
#include "pleat/rules/dce.hpp"
#include "pleat/rules/fold.hpp"
#include "pleat/rules/inline.hpp"
#include "pleat/support/compilation.hpp"

namespace pleat::onnx {
namespace detail {

// Templates, so that only a file that calls them instantiates the rules.
template <class = void>
void install_peepholes(RuleTable& table, std::optional<GrowthBudget> growth);

template <class = void>
void simplify(Rewriter& rewriter, const FoldOptions& options, const std::vector<std::string>& skipped);

}  // namespace detail

/// The type of `peepholes`.
struct Peepholes : Rule<Peepholes> {
  /// How much the rules may let the module grow; nothing for no limit.
  std::optional<GrowthBudget> growth = GrowthBudget{};

  /// Adds the rules.
  template <class Lazy = void>
  void install(RuleTable& table) const {
    detail::install_peepholes<Lazy>(table, growth);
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
  /// The names of the rules to leave out, `inline` and `keep-rounding` among them.
  std::vector<std::string> skipped{};

  /// Runs the pipeline.
  template <class Lazy = void>
  void run(Rewriter& rewriter) const {
    detail::simplify<Lazy>(rewriter, options, skipped);
  }
};

/// The default pipeline: inlines within the growth budget, and then runs `fold`, `cse`, `peepholes` and `dce` together
/// until nothing changes.
inline Simplify simplify(FoldOptions options = {}, std::vector<std::string> skipped = {}) {
  return {{}, std::move(options), std::move(skipped)};
}

}  // namespace pleat::onnx

#if PLEAT_HAS_DEFINITIONS
#include "pleat/ops/rewrites.ipp"
#endif

PLEAT_END_HEADER
