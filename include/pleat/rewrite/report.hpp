// What a run of a pipeline did.
#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "pleat/ir/ids.hpp"

namespace pleat {

/// A call that could have been folded and is still there.
struct Refusal {
  NodeId node;
  std::string op;
  std::string reason;
};

/// The outcome of running a pass or a pipeline on a module. It is true if the module changed.
struct Report {
  /// How often each rule fired.
  std::map<std::string, std::int64_t> fired;
  /// How many calls of each operator were replaced.
  std::map<std::string, std::int64_t> replaced;
  /// How many elements of new constants each operator was folded to.
  std::map<std::string, std::int64_t> new_elements;
  /// Why each fold was refused, in order of node id.
  std::vector<Refusal> refusals;
  /// The module's size at the start and at the end, by `footprint`.
  std::int64_t bytes_before = 0;
  std::int64_t bytes_after = 0;
  /// Scalar steps spent on evaluation.
  std::int64_t work = 0;
  /// True if the module changed.
  bool modified = false;
  /// False if rules were still firing when the limit on rewrites or rounds was reached.
  bool converged = true;

  /// True if the module changed.
  explicit operator bool() const { return modified; }
};

}  // namespace pleat
