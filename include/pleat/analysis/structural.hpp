// Equality and hashing of programs up to the naming of values and symbols.
#pragma once

#include "pleat/ir/queries.hpp"
#include "pleat/support/compilation.hpp"

namespace pleat {

/// True if two functions differ at most in the names of values and symbols. The modules may have different contexts.
PLEAT_DECL bool structurally_equal(const Module& left, FunctionId a, const Module& right, FunctionId b);

/// True if two modules have structurally equal functions under the same names.
PLEAT_DECL bool structurally_equal(const Module& left, const Module& right);

/// A hash that is the same for structurally equal functions.
PLEAT_DECL std::size_t structural_hash(const Module& module, FunctionId id);

/// A hash that is the same for structurally equal modules.
PLEAT_DECL std::size_t structural_hash(const Module& module);

}  // namespace pleat

#if PLEAT_HAS_DEFINITIONS
#include "pleat/analysis/structural.ipp"
#endif
