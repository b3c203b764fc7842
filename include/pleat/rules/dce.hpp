// Dead-code elimination.
#pragma once

#include "pleat/rewrite/pass.hpp"
#include "pleat/support/compilation.hpp"

namespace pleat {
namespace detail {

// Early, so that no other rule spends work on dead code or brings it back to life.
PLEAT_DECL void install_unused_bindings(RuleTable& table);

PLEAT_DECL void install_dce(RuleTable& table, const std::vector<std::string>& entries);

}  // namespace detail

/// The type of `remove_unused`.
struct RemoveUnused : Rule<RemoveUnused> {
  /// Adds the rule.
  static void install(RuleTable& table) { detail::install_unused_bindings(table); }
};

/// Removes the nodes that no result depends on. Impure calls, match-casts, parameters and all functions stay.
inline constexpr RemoveUnused remove_unused{};

/// The result of `dce.keeping`.
struct DceKeeping : Rule<DceKeeping> {
  std::vector<std::string> entries;

  /// Adds the rule.
  void install(RuleTable& table) const { detail::install_dce(table, entries); }
};

/// The type of `dce`.
struct Dce : Rule<Dce> {
  /// Adds the rule.
  static void install(RuleTable& table) { detail::install_dce(table, {}); }
  /// The same rule, which also keeps the functions with these names. An unknown name is an error.
  static DceKeeping keeping(std::vector<std::string> entries) { return {{}, std::move(entries)}; }
};

/// `remove_unused`, which also removes the functions that no public or external function reaches.
inline constexpr Dce dce{};

}  // namespace pleat

#if PLEAT_HAS_DEFINITIONS
#include "pleat/rules/dce.ipp"
#endif
