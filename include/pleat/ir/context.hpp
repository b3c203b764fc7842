// The context: the operators that modules may use, and the owner of their types, dims and names.
#pragma once

#include <functional>

#include "pleat/ir/operator_set.hpp"
#include "pleat/support/compilation.hpp"

namespace pleat {

/// Simplifies one call from what is known of its operands. It returns the replacement, or no node; see `Site`.
using PartialEvaluator = std::function<NodeId(Site&)>;

/// An operator as of one opset version. A context has one object for each, so handles compare by address.
struct Operator {
  std::string domain;
  std::string name;
  int version = 0;
  /// Null for an operator that the context does not know. Calls of it pass through and count as impure.
  const OperatorDefinition* definition = nullptr;
  /// The partial evaluators that cover it, in order of registration, after the definition's own.
  std::vector<PartialEvaluator> partial_evaluators{};
  /// A dense number, for tables indexed by operator.
  std::size_t index = 0;

  /// True if this is a known version of the operator that the struct `Op` describes.
  template <class Op>
  bool is() const {
    return definition != nullptr && name == Op::signature.name && domain == Op::signature.domain;
  }
  /// What a call of it does.
  Effect effect() const { return definition != nullptr ? definition->signature.effect : Effect::impure; }
};

/// The name, with `domain::` before it outside the default domain.
inline std::string to_string(const Operator& op) { return op.domain.empty() ? op.name : str(op.domain, "::", op.name); }

/// The domain under its usual name: `ai.onnx` is the empty domain.
inline std::string_view canonical_domain(std::string_view domain) { return domain == "ai.onnx" ? "" : domain; }

/// Knows a set of operators and owns types and dims. It must outlive its modules. Use each context on one thread at
/// a time; separate contexts share nothing.
class Context {
 public:
  /// A context that knows `table`, which an `OperatorSet` converts to.
  PLEAT_DECL explicit Context(const OperatorTable& table = {});

  /// Ends the life of its types, dims and operators.
  PLEAT_DECL ~Context();

  /// Withdraws the two licences: to merge constants into weights, and to take a computed 0 that reshapes an empty
  /// tensor as size 0. Types rest on the second, so call it before any module is built or read.
  void set_exact() {
    exact_ = true;
    answers_.clear();
  }
  /// True after `set_exact`.
  bool is_exact() const { return exact_; }

  /// Makes and owns types.
  TypeTable& types() { return types_; }
  /// Makes and owns symbols.
  DimTable& dims() { return dims_; }
  /// The loop kernels that have been prepared to run.
  loops::Preparations& preparations() { return preparations_; }
  /// A copy of `text` that lives as long as the context.
  PLEAT_DECL std::string_view intern(std::string_view text);

  /// The handle of an operator, known or not, as of opset `version` of its domain.
  PLEAT_DECL const Operator& find(std::string_view domain, std::string_view name, int version);
  /// The handle of the operator that the struct `Op` describes; by default in its newest version.
  template <OperatorStruct Op>
  const Operator& find(int version = newest_version(Op::signature)) {
    return find(Op::signature.domain, Op::signature.name, version);
  }
  /// The last version that a signature covers, or its first (at least 1) if the range is open.
  static constexpr int newest_version(const Signature& signature) {
    return signature.versions.last != INT_MAX ? signature.versions.last : std::max(signature.versions.first, 1);
  }

  /// Registers a partial evaluator for some versions of an operator, which the context need not know. `fold` runs
  /// those that cover a call in order of registration, until one returns a replacement.
  PLEAT_DECL void add_partial_evaluator(std::string_view domain, std::string_view name, Versions versions,
                                        PartialEvaluator evaluator);

  /// Says what the external function, or the unknown operator `domain::Name`, called `symbol` does. The interpreter
  /// calls it, and so does `fold` where the call is pure and its arguments are constant.
  PLEAT_DECL void add_external(std::string_view symbol, HostFunction function);
  /// The function that was added under `symbol`; empty if there is none.
  PLEAT_DECL HostFunction external(std::string_view symbol) const;

  /// The type of a call, or why it has none. Needs no module.
  PLEAT_DECL Result<Type> infer(const Operator& op, const Attributes& attributes, const CallFacts& facts);

  /// The results of a call on tensors, or why there are none. Needs no module. Omitted operands are absent tensors.
  PLEAT_DECL Evaluated evaluate(const Operator& op, const Attributes& attributes, Span<Tensor> operands,
                                std::size_t result_count = 1, Doubts doubts = Doubts::decline);

 private:
  using OperatorKey = std::tuple<std::string_view, std::string_view, int>;

  struct Registration {
    std::string_view domain;
    std::string_view name;
    Versions versions;
    PartialEvaluator evaluator;
  };

  struct Question {
    const Operator* op;
    Attributes attributes;
    std::size_t result_count;
    // The address of each operand's type, or 1 where it is omitted.
    SmallVector<std::size_t> operands;

    friend bool operator==(const Question&, const Question&) = default;
    friend std::size_t hash_value(const Question& q) { return hash_of(q.op, q.attributes, q.operands); }
  };

  static void offer(const Registration& entry, Operator& op) {
    if (entry.domain == op.domain && entry.name == op.name && entry.versions.contains(op.version)) {
      op.partial_evaluators.push_back(entry.evaluator);
    }
  }

  bool exact_ = false;
  DimTable dims_;
  TypeTable types_;
  InferenceMemo memo_;
  loops::Preparations preparations_;
  detail::Spares spares_;
  std::deque<std::string> names_;
  HashSet<std::string_view> name_index_;
  HashMap<std::pair<std::string_view, std::string_view>, SmallVector<const OperatorDefinition*, 1>> definitions_;
  std::deque<Operator> operators_;
  HashMap<OperatorKey, const Operator*> operator_index_;
  std::vector<Registration> registrations_;
  HashMap<std::string_view, HostFunction> externals_;
  HashMap<Question, Type> answers_;
};

}  // namespace pleat

#if PLEAT_HAS_DEFINITIONS
#include "pleat/ir/context.ipp"
#endif
