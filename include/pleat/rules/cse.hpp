// Common-subexpression elimination.
#pragma once

#include "pleat/rewrite/pass.hpp"
#include "pleat/support/compilation.hpp"

namespace pleat {
namespace detail {

PLEAT_DECL void install_cse(RuleTable& table);

}  // namespace detail

/// The type of `cse`.
struct Cse : Rule<Cse> {
  /// Adds the rule.
  static void install(RuleTable& table) { detail::install_cse(table); }
};

/// Merges pure calls with the same operands and attributes, constants with the same bits, and shape computations
/// that provably give the same value.
inline constexpr Cse cse{};

}  // namespace pleat

#if PLEAT_HAS_DEFINITIONS
#include "pleat/rules/cse.ipp"
#endif
