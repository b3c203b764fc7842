// Reading the text format.
#pragma once

#include "pleat/analysis/verify.hpp"
#include "pleat/support/compilation.hpp"

namespace pleat {

/// The well-formed module that `text`, in the `.pleat` format, describes. A failure gives `file`, the line and the
/// column, the cause, and then the line itself. Dereference the result to have that raised as an error.
PLEAT_DECL Result<Module> parse_text(Context& context, std::string_view text, std::string_view file = "text",
                                     VerifyOptions options = {});

/// The type that `text` describes, such as `f32[n,4]`. Its symbols are new, but for the names of those in `known`.
PLEAT_DECL Result<Type> parse_type(Context& context, std::string_view text, Span<const Atom*> known = {});

}  // namespace pleat

#if PLEAT_HAS_DEFINITIONS
#include "pleat/text/parse.ipp"
#endif
