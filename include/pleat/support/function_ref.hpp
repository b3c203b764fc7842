// Passing a callback without a template, so that the function that takes it is compiled once.
#pragma once

#include <utility>

namespace pleat {

/// Refers to a function object that outlives it. Use it as a parameter.
template <class Signature>
class FunctionRef;

template <class Return, class... Arguments>
class FunctionRef<Return(Arguments...)> {
 public:
  /// Refers to `function`.
  template <class Function>
  FunctionRef(const Function& function) : function_(&function), call_(call<Function>) {}

  /// Calls the function.
  // NOLINTNEXTLINE(performance-unnecessary-value-param): the signature says how each is passed
  Return operator()(Arguments... arguments) const { return call_(function_, std::forward<Arguments>(arguments)...); }

 private:
  template <class Function>
  static Return call(const void* function, Arguments&&... arguments) {
    return (*static_cast<const Function*>(function))(std::forward<Arguments>(arguments)...);
  }

  const void* function_;
  Return (*call_)(const void*, Arguments&&...);
};

}  // namespace pleat
