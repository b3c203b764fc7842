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
};

/// The passes that `options` name, in order. Raises an error for an unknown name.
pleat::Pipeline make_pipeline(const PassOptions& options);

/// Prints each pass with what it does.
void list_passes(std::ostream& out);
