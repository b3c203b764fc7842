// Loop kernels: functions on buffers, made of loops, blocks and stores.
#pragma once

#include "pleat/loops/expression.hpp"

namespace pleat::loops {

struct Statement;

/// Statements that run one after another.
using Sequence = std::vector<Statement>;

/// What an iterator says about its steps. Whatever it says, a kernel means what running it in order gives.
enum class IteratorKind : std::uint8_t {
  /// Each step gives other elements.
  spatial,
  /// The steps add up to the same elements.
  reducing,
  /// Anything else, such as a scan.
  ordered,
};

/// A variable that counts from 0 up to, but not including, `extent`.
struct Iterator {
  /// A lone symbol.
  Dim variable;
  /// It may use the iterators before this one.
  Dim extent;
  IteratorKind kind = IteratorKind::spatial;
};

/// Writes `value` to the element that `target`, a `Load`, names.
struct Store {
  Expr target;
  Expr value;

  /// The buffer that it writes.
  const Buffer& buffer() const { return target.as<Load>()->buffer; }
};

/// Makes an `OpaqueCall` for its effects.
struct Invoke {
  Expr call;
};

/// Runs `body` for each value of an iterator.
struct Loop {
  Iterator iterator;
  /// The hardware index that it is bound to, such as `threadIdx.x`; empty if it runs on the host.
  std::string binding;
  Sequence body;
};

/// Runs `body` at each point of its iterators, the last one fastest, and before it `init` if all reducing ones are 0.
struct Block {
  std::string name;
  std::vector<Iterator> iterators;
  Sequence init;
  Sequence body;
};

/// One step of a kernel.
struct Statement {
  std::variant<Loop, Block, Store, Invoke> kind;

  /// The kind and its fields, for `visit`.
  const auto& cases() const { return kind; }
  /// The fields, if the statement is of this kind; else null.
  template <class Kind>
  const Kind* as() const {
    return std::get_if<Kind>(&kind);
  }
};

/// A number that a kernel is given. `value` is a lone symbol for an i64, and else a `Variable`.
struct ScalarParameter {
  Expr value;
};

/// What a kernel is given.
using Parameter = std::variant<Buffer, ScalarParameter>;

/// A well-formed, immutable function on buffers, which `KernelBuilder` or the text format makes. It owns its symbols,
/// so modules, contexts and threads may share it, as long as none does arithmetic on its dims.
class Kernel {
 public:
  /// The inputs, and then the outputs. A symbol that stands alone in a buffer's shape is read from the argument.
  const std::vector<Parameter>& parameters() const { return parameters_; }
  /// The buffers that last for one run.
  const std::vector<Buffer>& scratch() const { return scratch_; }
  /// The statements.
  const Sequence& body() const { return body_; }
  /// A text that is the same exactly for kernels that differ only in their names.
  const std::string& structure() const { return structure_; }
  /// The qualified names of the module's functions that it calls.
  const std::vector<std::string>& callees() const { return callees_; }

 private:
  friend class KernelBuilder;

  std::shared_ptr<DimTable> dims_ = std::make_shared<DimTable>();
  std::vector<Parameter> parameters_;
  std::vector<Buffer> scratch_;
  Sequence body_;
  std::string structure_;
  std::vector<std::string> callees_;
};

/// A kernel, as modules hold it.
using KernelPtr = std::shared_ptr<const Kernel>;

/// Calls `action(const Statement&)` for each statement in program order, and for those inside it right after it.
template <class Action>
void for_each_statement(const Sequence& statements, Action&& action) {
  for (const Statement& statement : statements) {
    action(statement);
    if (const auto* loop = statement.as<Loop>()) for_each_statement(loop->body, action);
    if (const auto* block = statement.as<Block>()) {
      for_each_statement(block->init, action);
      for_each_statement(block->body, action);
    }
  }
}

/// Calls `action(const Expr&)` for each expression that `store` evaluates: the parts of its indices and of its value.
template <class Action>
void for_each_part(const Store& store, Action&& action) {
  for (const Expr& index : store.target.operands()) for_each_part(index, action);
  for_each_part(store.value, action);
}

/// The position among `iterators` of the one whose variable is `symbol`, or nothing.
inline std::optional<std::size_t> position_of(const Atom& symbol, Span<Iterator> iterators) {
  for (std::size_t i = 0; i < iterators.size(); ++i) {
    if (iterators[i].variable == symbol.alone) return i;
  }
  return std::nullopt;
}

/// True if `dim` depends on one of `iterators`.
inline bool uses_any(Dim dim, Span<Iterator> iterators) {
  bool found = false;
  for_each_symbol(dim, [&](const Atom& symbol) { found = found || position_of(symbol, iterators); });
  return found;
}

}  // namespace pleat::loops
