// Removing bindings that only rename, and match-casts that say nothing new.
#pragma once

#include "pleat/ir/type_relations.hpp"
#include "pleat/rewrite/pass.hpp"
#include "pleat/support/compilation.hpp"

namespace pleat {

/// Replaces symbols in one node: in what it states, and in its type.
PLEAT_DECL void substitute_in(Rewriter& rewriter, NodeId id, const SymbolValues& values);

namespace detail {

enum class CastMode : std::uint8_t {
  // A cast that must fail whenever its function runs is an error.
  strict,
  // Such a cast stays, to fail at run time.
  lenient,
  // As lenient, and symbols that are used as scalars are replaced too.
  folding,
};

PLEAT_DECL void install_canonicalize(RuleTable& table, CastMode mode);

}  // namespace detail

/// The type of `canonicalize`.
struct Canonicalize : Rule<Canonicalize> {
  /// Adds the rule.
  static void install(RuleTable& table) { detail::install_canonicalize(table, detail::CastMode::strict); }
};

/// Removes aliases, projections of known tuples and match-casts that provably pass, and replaces the symbols that such
/// casts define. Other unused bindings stay. A cast that contradicts its operand, outside any branch, is an error.
inline constexpr Canonicalize canonicalize{};

}  // namespace pleat

#if PLEAT_HAS_DEFINITIONS
#include "pleat/rules/canonicalize.ipp"
#endif
