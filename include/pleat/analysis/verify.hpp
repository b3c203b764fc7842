// Checking that a module is well formed.
#pragma once

#include "pleat/ir/queries.hpp"
#include "pleat/support/compilation.hpp"

namespace pleat {

/// One way in which a program is not well formed.
struct Defect {
  FunctionId function;
  /// None if the defect is one of the function as a whole.
  NodeId node;
  std::string cause;
};

/// How much to check.
struct VerifyOptions {
  /// Also check purity and inferred types.
  bool check_types = true;
};

/// The first way in which `module` is not well formed, or nothing. It checks order, the scopes of values and symbols,
/// operand counts, dataflow blocks, purity flags, and each type against a fresh inference.
PLEAT_DECL std::optional<Defect> find_defect(const Module& module, VerifyOptions options = {});

/// The same for one function, whatever the rest of its module holds.
PLEAT_DECL std::optional<Defect> find_defect(const Module& module, FunctionId function, VerifyOptions options = {});

/// A defect as a message that names the function, the node and the cause.
PLEAT_DECL std::string describe(const Module& module, const Defect& defect);

/// Raises an error that names the first defect, if `module` has one.
PLEAT_DECL void verify(const Module& module, VerifyOptions options = {});

/// Raises an error that names the first defect, if `function` has one.
PLEAT_DECL void verify(const Module& module, FunctionId function, VerifyOptions options = {});

}  // namespace pleat

#if PLEAT_HAS_DEFINITIONS
#include "pleat/analysis/verify.ipp"
#endif
