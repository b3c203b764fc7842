// The ids by which the parts of a module name one another.
#pragma once

#include "pleat/support/id.hpp"

namespace pleat {

/// Names a node, and so the value that it defines. As an operand, the default id is an omitted input.
using NodeId = Id<struct NodeTag>;
/// Names a region: a function's body, a branch or a subgraph.
using RegionId = Id<struct RegionTag>;
/// Names a function of a module.
using FunctionId = Id<struct FunctionTag>;
/// Names the place that something came from.
using OriginId = Id<struct OriginTag>;

}  // namespace pleat
