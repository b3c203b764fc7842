// Dead-code elimination.
#pragma once

#include "pleat/rewrite/pass.hpp"

namespace pleat {

/// The type of `dce`.
struct Dce : Rule<Dce> {
  /// Adds the rule. It runs early, so that no other rule spends work on dead code or brings it back to life.
  static void install(RuleTable& table) {
    table.add_early("dce", [](Rewriter& rewriter, NodeId id) {
      const bool dead = is_dead(rewriter.module(), id);
      if (dead) rewriter.erase(id);
      return dead;
    });
  }
};

/// Removes the nodes that no result depends on. Impure calls, match-casts and parameters stay.
inline constexpr Dce dce{};

}  // namespace pleat
