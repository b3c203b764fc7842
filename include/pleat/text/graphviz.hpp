// A module as a Graphviz graph.
#pragma once

#include "pleat/ir/queries.hpp"
#include "pleat/support/compilation.hpp"

namespace pleat {

/// The graph functions of a module in Graphviz's DOT language: a box for each node, and a frame for each region.
PLEAT_DECL std::string to_graphviz(const Module& module);

}  // namespace pleat

#if PLEAT_HAS_DEFINITIONS
#include "pleat/text/graphviz.ipp"
#endif
