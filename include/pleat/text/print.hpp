// A module as text.
#pragma once

#include "pleat/ir/queries.hpp"
#include "pleat/support/compilation.hpp"
#include "pleat/support/function_ref.hpp"

namespace pleat {

/// Passes `to_text(module)` to `sink` in pieces, each of which lasts only for its call.
PLEAT_DECL void write_text(const Module& module, FunctionRef<void(std::string_view)> sink);

/// A well-formed module in the `.pleat` format, from which `parse_text` gives a structurally equal one.
PLEAT_DECL std::string to_text(const Module& module);

/// One function for people to read: without notes and without the elements of large tensors.
PLEAT_DECL std::string to_string(const Module& module, FunctionId function);

/// The same for all functions.
PLEAT_DECL std::string to_string(const Module& module);

}  // namespace pleat

#if PLEAT_HAS_DEFINITIONS
#include "pleat/text/print.ipp"
#endif
