// Specializing functions: binding their parameters and symbols to values.
#pragma once

#include "pleat/analysis/call_graph.hpp"
#include "pleat/ir/type_relations.hpp"
#include "pleat/rewrite/pass.hpp"
#include "pleat/support/compilation.hpp"

namespace pleat {

/// Replaces variables and symbols throughout a function, all at once: in values, shape literals and types. Mapped
/// parameters leave the signature. Each new value must be in scope wherever the old one is read.
PLEAT_DECL void substitute(Rewriter& rewriter, FunctionId function, Span<std::pair<NodeId, NodeId>> variables,
                           const SymbolValues& symbols);

/// A value for one parameter.
struct ParameterBinding {
  /// The parameter, or its name.
  std::variant<std::string, NodeId> parameter;
  /// A tensor, or a callable that builds the value. That may read the parameters that stay.
  std::variant<Tensor, std::function<NodeId(Builder&)>> value;
};

/// A value for one symbol.
struct SymbolBinding {
  /// The symbol, or its name.
  std::variant<std::string, Dim> symbol;
  Dim value;
};

namespace detail {

// The function called `name`; with no name, the one that the pass is restricted to, or else `main`.
PLEAT_DECL FunctionId function_to_bind(const Rewriter& rewriter, std::string_view name);

PLEAT_DECL void bind_parameters(Rewriter& rewriter, FunctionId function, Span<ParameterBinding> bindings);

PLEAT_DECL void bind_defaults(Rewriter& rewriter, FunctionId function);

PLEAT_DECL void bind_symbols(Rewriter& rewriter, const FunctionIds& candidates, Span<SymbolBinding> bindings);

}  // namespace detail

/// A pass that gives parameters of one function (by default `main`) their values and takes them off its signature.
/// The symbols in their types take the values' dims. Raises an error for an unknown, ambiguous or repeated key, and
/// for a value that does not fit. Code that calls the function keeps calling an unbound private copy.
inline auto bind_params(std::vector<ParameterBinding> bindings, std::string function = {}) {
  return pass("bind-params", [bindings = std::move(bindings), function = std::move(function)](Rewriter& rewriter) {
    detail::bind_parameters(rewriter, detail::function_to_bind(rewriter, function), bindings);
  });
}

/// A pass that binds each parameter of one function (by default `main`) that has a default to that default.
inline auto freeze_defaults(std::string function = {}) {
  return pass("freeze-defaults", [function = std::move(function)](Rewriter& rewriter) {
    detail::bind_defaults(rewriter, detail::function_to_bind(rewriter, function));
  });
}

/// A pass that gives symbols their values, in one function or by default wherever they are defined. Raises an error
/// for an unknown, ambiguous or repeated key, and if a value brings a symbol that nothing would define.
inline auto bind_dims(std::vector<SymbolBinding> bindings, std::string function = {}) {
  return pass("bind-dims", [bindings = std::move(bindings), function = std::move(function)](Rewriter& rewriter) {
    const FunctionIds one =
        function.empty() ? FunctionIds() : FunctionIds{detail::function_to_bind(rewriter, function)};
    detail::bind_symbols(rewriter, one.empty() ? rewriter.functions() : one, bindings);
  });
}

}  // namespace pleat

#if PLEAT_HAS_DEFINITIONS
#include "pleat/rules/bind.ipp"
#endif
