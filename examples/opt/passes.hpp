// The passes that pleat-opt knows by name, and their options.
#pragma once

#include <iosfwd>
#include <string>
#include <vector>

#include "pleat/rewrite/pass.hpp"

/// What the command line says about simplifying.
struct PassOptions {
  std::vector<std::string> passes = {"default"};
  bool fold_all = false;
  /// Rules to leave out.
  std::vector<std::string> skipped;
  /// Values to keep, by name.
  std::vector<std::string> kept;
  /// Facts about the inputs' dims.
  std::vector<std::string> facts;
  std::int64_t growth_percent = pleat::GrowthBudget().percent;
  bool exact = false;
  bool explain = false;
};

/// The passes that `options` name, in order. Raises an error for an unknown name.
pleat::Pipeline make_pipeline(const PassOptions& options);

/// Prints each pass with what it does, and the names of the rules.
void list_passes(std::ostream& out);
