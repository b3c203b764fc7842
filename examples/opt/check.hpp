// --check: running a model before and after in the interpreter.
#pragma once

#include <iosfwd>
#include <optional>
#include <string>
#include <vector>

#include "pleat/ir/queries.hpp"

/// What the command line says about checking.
struct CheckOptions {
  bool enabled = false;
  /// Each as `NAME=FILE`. The other inputs are drawn.
  std::vector<std::string> inputs;
  /// The relative difference that floats may have. By default it follows the narrowest float that the model computes
  /// in.
  std::optional<double> tolerance;
};

/// Runs both modules on the same inputs and prints what it finds. Raises an error if they disagree, or if there is no
/// input on which `before` runs. They must share their context.
void check(const pleat::Module& before, const pleat::Module& after, const CheckOptions& options, std::ostream& out);
