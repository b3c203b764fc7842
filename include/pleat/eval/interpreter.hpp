// Running a module.
#pragma once

#include "pleat/ir/queries.hpp"
#include "pleat/support/compilation.hpp"

namespace pleat {
namespace detail {
class Machine;
}

/// How to run a module.
struct InterpreterOptions {
  /// The most scalar steps.
  std::int64_t max_work = INT64_MAX;
  /// The most nodes to run, each counted as often as it runs.
  std::int64_t max_nodes = INT64_MAX;
  /// The most bytes of one result whose size is known beforehand.
  std::int64_t max_tensor_bytes = INT64_MAX;
  /// Check every value against its node's type, and not only arguments and match-casts.
  bool check_all_types = false;
  /// Real models need `Doubts::resolve`: they cast infinities to integers, say, and then discard them.
  Doubts doubts = Doubts::decline;
};

/// Runs the functions of a well-formed module. External functions come from `Context::add_external`. Whatever goes
/// wrong is returned as a failure that names the node.
class Interpreter {
 public:
  /// An interpreter of `module`, which must outlive it and any function value that it returns.
  PLEAT_DECL explicit Interpreter(const Module& module, InterpreterOptions options = {});

  /// The results of a function. An argument that is omitted, or left off the end, takes its parameter's default.
  PLEAT_DECL Result<Values> run(FunctionId function, Span<Value> arguments);

  /// The value of the last of `nodes`, each of which reads only earlier ones.
  PLEAT_DECL Result<Value> evaluate(Span<NodeId> nodes);

  /// The scalar steps taken so far.
  PLEAT_DECL std::int64_t work() const;
  /// The nodes run in regions so far.
  PLEAT_DECL std::int64_t nodes() const;

 private:
  std::shared_ptr<detail::Machine> machine_;
};

/// The results of the function called `name` on these arguments, or why there are none.
inline Result<Values> interpret(const Module& module, std::string_view name, Span<Value> arguments) {
  const FunctionId function = module.find(name);
  return function ? Interpreter(module, {.doubts = Doubts::resolve}).run(function, arguments)
                  : decline("there is no function ", in_quotes(name));
}

}  // namespace pleat

#if PLEAT_HAS_DEFINITIONS
#include "pleat/eval/interpreter.ipp"
#endif
