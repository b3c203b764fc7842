// Saying which functions are inlined.
#pragma once

#include "pleat/ir/queries.hpp"
#include "pleat/rewrite/report.hpp"

namespace pleat {

/// Which private functions `inline_private` inlines.
struct InlineOptions {
  /// Asked about each function that could be inlined. By default all are.
  std::function<bool(const Module&, FunctionId)> should_inline{};
  /// If set, a function stays whose copies would make the module grow by more.
  std::optional<GrowthBudget> growth{};
};

/// A function, or its qualified name.
using FunctionKey = std::variant<std::string, FunctionId>;

}  // namespace pleat
