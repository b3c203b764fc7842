// What a run of a pipeline did.
#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "pleat/ir/ids.hpp"
#include "pleat/support/integers.hpp"

namespace pleat {

/// A call that could have been folded and is still there.
struct Refusal {
  NodeId node;
  std::string op;
  std::string reason;
};

/// How much a module may grow.
struct GrowthBudget {
  /// A percentage of its size at the start of the pipeline.
  std::int64_t percent = 5;
  /// And so many bytes more.
  std::int64_t bytes = 1024;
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
  /// The module's size at the start and at the end, by `Module::bytes`.
  std::int64_t bytes_before = 0;
  std::int64_t bytes_after = 0;
  /// The part of the growth that the caller asked for, by binding or inlining. No budget is charged for it.
  std::int64_t bytes_requested = 0;
  /// Scalar steps spent on evaluation.
  std::int64_t work = 0;
  /// True if the module changed.
  bool modified = false;
  /// False if rules were still firing when the limit on rewrites or rounds was reached.
  bool converged = true;

  /// The size that budgets are a share of.
  std::int64_t bytes_given() const { return bytes_before + bytes_requested; }
  /// The bytes by which the module may still grow.
  std::int64_t room(GrowthBudget budget) const {
    const std::int64_t share = saturating_multiply(bytes_given(), budget.percent) / 100;
    return saturating_add(share + bytes_given() - bytes_after, budget.bytes);
  }
  /// True if the module changed.
  explicit operator bool() const { return modified; }
};

}  // namespace pleat
