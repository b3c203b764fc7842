// Inlining.
#pragma once

#include "pleat/rewrite/pass.hpp"
#include "pleat/rules/inline_options.hpp"
#include "pleat/support/compilation.hpp"

namespace pleat {
namespace detail {

PLEAT_DECL void inline_private_functions(Rewriter& rewriter, const InlineOptions& options);

PLEAT_DECL void inline_named_functions(Rewriter& rewriter, Span<FunctionKey> keys);

}  // namespace detail

/// The result of `inline_private.with`.
struct InlinePrivateWith : Pass<InlinePrivateWith> {
  InlineOptions options;

  /// Runs the pass.
  void run(Rewriter& rewriter) const { detail::inline_private_functions(rewriter, options); }
};

/// The type of `inline_private`.
struct InlinePrivate : Pass<InlinePrivate> {
  /// Runs the pass.
  static void run(Rewriter& rewriter) { detail::inline_private_functions(rewriter, {}); }
  /// The same pass under other options.
  static InlinePrivateWith with(InlineOptions options) { return {{}, std::move(options)}; }
};

/// Inlines each private graph function that is not recursive, ONNX's local functions among them, and then removes it
/// unless it is still mentioned. The functions that change are canonicalized and lose their unused bindings.
inline constexpr InlinePrivate inline_private{};

/// A pass that inlines each direct call of these graph functions, and keeps the functions. Raises an error, before it
/// changes anything, for an unknown or repeated key, a wrong number of arguments, or an expansion that would not end.
inline auto inline_functions(std::vector<FunctionKey> keys) {
  return pass("inline-functions",
              [keys = std::move(keys)](Rewriter& rewriter) { detail::inline_named_functions(rewriter, keys); });
}

}  // namespace pleat

#if PLEAT_HAS_DEFINITIONS
#include "pleat/rules/inline.ipp"
#endif
