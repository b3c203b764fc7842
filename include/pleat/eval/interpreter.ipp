// The frames and steps of the interpreter.
#pragma once

#include "pleat/analysis/census.hpp"
#include "pleat/eval/environment.hpp"
#include "pleat/eval/work.hpp"
#include "pleat/ir/typing.hpp"

namespace pleat {
namespace detail {

class Machine {
 public:
  Machine(const Module& module, InterpreterOptions options) : module_(module), options_(options) {}

  Result<Values> run(FunctionId function, Span<Value> arguments) {
    if (!module_[function].body) return decline(in_quotes(module_[function].name), " has no body");
    return run_region(module_[function].body, arguments, std::make_shared<detail::Environment>(module_));
  }

  Result<Value> evaluate(Span<NodeId> nodes) {
    const auto environment = std::make_shared<detail::Environment>(module_);
    for (const NodeId id : nodes) {
      Result<Value> value = compute(id, environment->take_operands(id), environment);
      if (!value || id == nodes.back()) return value;
      environment->keep(id, std::move(*value));
    }
    return Value();
  }

  std::int64_t work() const { return work_; }
  std::int64_t nodes() const { return nodes_; }

 private:
  using Shared = std::shared_ptr<detail::Environment>;

  // A region under way. Calls and branches push one, so that deep recursion needs no deep stack.
  struct Frame {
    NodeId next;
    Shared environment;
    std::size_t symbol_mark = 0;
  };

  // What running any node costs, next to one scalar step of a kernel.
  static constexpr std::int64_t node_work = 1024;

  TypeTable& types() const { return module_.context().types(); }

  Failure at(NodeId id, const std::string& reason) const {
    const std::string kind = operator_name(module_, id);
    return decline(kind, kind.empty() ? "" : " ", in_quotes(module_[id].name), ": ", reason);
  }

  bool spend(std::int64_t steps) {
    const bool is_covered = steps <= options_.max_work - work_;
    if (is_covered) work_ += steps;
    return is_covered;
  }

  Result<Values> run_region(RegionId region, Span<Value> arguments, const Shared& environment) {
    if (nesting_ >= 2 * limits::nesting) return decline("loops are nested more than ", 2 * limits::nesting, " deep");
    Result<Frame> first = enter(region, arguments, environment);
    if (!first) return first.failure();
    std::vector<Frame> frames = {std::move(*first)};
    ++nesting_;
    Result<Values> results = run_frames(frames);
    --nesting_;
    return results;
  }

  Result<Values> run_frames(std::vector<Frame>& frames) {
    while (true) {
      const NodeId id = frames.back().next;
      if (++nodes_ > options_.max_nodes || !spend(node_work)) return decline("the work budget does not cover it");
      Values operands = frames.back().environment->take_operands(id);
      if (module_[id].as<Return>() != nullptr) {
        frames.back().environment->release_to(frames.back().symbol_mark);
        frames.pop_back();
        if (frames.empty()) return operands;
        // An ONNX call may ask for fewer results than its function has.
        if (module_[frames.back().next].unchecked) operands.resize(result_count_of(module_, frames.back().next));
        if (auto failure = finish(frames.back(), as_one_value(std::move(operands)))) return *failure;
      } else if (runs_region(id, operands)) {
        Result<Frame> inner = open(id, operands, frames.back().environment);
        if (!inner) return at(id, inner.reason());
        if (frames.size() >= limits::call_depth)
          return at(id, str("more than ", limits::call_depth, " calls are open"));
        frames.push_back(std::move(*inner));
      } else {
        Result<Value> value = compute(id, std::move(operands), frames.back().environment);
        if (!value) return at(id, value.reason());
        if (auto failure = finish(frames.back(), std::move(*value))) return *failure;
      }
    }
  }

  Result<Frame> enter(RegionId region, Span<Value> arguments, const Shared& environment) const {
    const NodeIds parameters = module_.parameters(region);
    if (arguments.size() > parameters.size())
      return decline("it takes ", parameters.size(), " arguments, not ", arguments.size());
    Frame frame{parameters.empty() ? module_[region].first : module_.next(parameters.back()), environment,
                environment->mark()};
    SmallVector<Type> actual;
    for (const NodeId id : parameters) {
      Value value = actual.size() < arguments.size() ? arguments[actual.size()] : Value();
      if (!value) value = module_[id].as<Parameter>()->default_value;
      if (!value && !module_[id].type.is_any()) return at(id, "the argument is missing");
      // An ONNX graph takes a plain value for an optional that has one.
      if (module_[id].type.as<OptionalType>() != nullptr && value.items(ListValue::Kind::optional) == nullptr) {
        value = Value(ListValue::Kind::optional, {value});
      }
      actual.push_back(module_[id].type.is_any() ? Type() : type_of(types(), value));
      environment->define(module_[id].type, actual.back());
      environment->set(id, std::move(value));
    }
    for (std::size_t i = 0; i < parameters.size(); ++i) {
      if (!environment->fits(module_[parameters[i]].type, actual[i])) {
        return at(parameters[i], "the argument does not have the parameter's type");
      }
    }
    return frame;
  }

  // Stores the value of the frame's node and moves on.
  std::optional<Failure> finish(Frame& frame, Value value) const {
    const NodeId id = std::exchange(frame.next, module_.next(frame.next));
    const Node& node = module_[id];
    if (value.inner_parts() > limits::compound_parts) return at(id, "the value has too many nested parts");
    const auto* cast = node.as<MatchCast>();
    if (cast != nullptr || symbol_named_by(node) != nullptr || options_.check_all_types) {
      const Type declared = cast != nullptr ? cast->target : node.type;
      const Type actual = type_of(types(), value);
      frame.environment->define(declared, actual);
      if (!frame.environment->fits(declared, actual)) return at(id, "the value does not have the stated type");
    }
    frame.environment->set(id, std::move(value));
    return std::nullopt;
  }

  // The body that calling `callee` runs; none for an external function or an operator.
  RegionId body_of(const Value& callee) const {
    if (callee.as<FunctionValue>() == nullptr) return {};
    const Node& source = module_[callee.as<FunctionValue>()->closure->source];
    if (const auto* global = source.as<Global>()) return module_[global->function].body;
    return source.as<Lambda>() != nullptr ? source.as<Lambda>()->body : RegionId();
  }

  bool runs_region(NodeId id, const Values& operands) const {
    return module_[id].as<If>() != nullptr || (module_[id].as<Apply>() != nullptr && body_of(operands.front()));
  }

  Result<Frame> open(NodeId id, const Values& operands, const Shared& outer) const {
    if (const auto* branch = module_[id].as<If>()) {
      const auto condition = truth_of(operands.front());
      if (!condition) return decline("the condition is not one boolean");
      return enter(*condition ? branch->then_region : branch->else_region, {}, outer);
    }
    const Closure& closure = *operands.front().as<FunctionValue>()->closure;
    const auto environment = std::make_shared<detail::Environment>(module_);
    environment->inherit(closure);
    environment->keep(closure.source, operands.front());
    environment->given = resolve_references(attributes_in(module_[id].kind), outer->given, outer->defaults);
    if (const auto* global = module_[closure.source].as<Global>())
      environment->defaults = module_[global->function].defaults;
    return enter(body_of(operands.front()), Span<Value>(operands).subspan(1), environment);
  }

  Result<Value> compute(NodeId id, Values operands, const Shared& environment) {
    using Computed = Result<Value>;
    const Node& node = module_[id];
    const auto function = [&](Closure closure) -> Computed {
      std::int64_t depth = 0;
      for (const auto& entry : closure.captured) depth = std::max(depth, entry.second.inner_parts() + 1);
      return FunctionValue{node.type, std::make_shared<const Closure>(std::move(closure)),
                           node.as<Global>() != nullptr ? module_[node.as<Global>()->function].kernel : nullptr, depth};
    };
    return visit(
        node,
        [&](const Constant& constant) -> Computed {
          // A view of one repeated element can stand for any size.
          const Tensor& value = constant.value;
          if (value.is_contiguous() || packed_size(value.dtype(), value.count()) <= options_.max_tensor_bytes)
            return value;
          return decline("a constant is too large");
        },
        [&](const ShapeLiteral& shape) -> Computed {
          ShapeValue value;
          for (const Dim dim : shape.dims) {
            const auto size = environment->evaluate(dim);
            if (!size) return decline("a size has no value");
            value.dims.push_back(*size);
          }
          return value;
        },
        [&](const Scalar& scalar) -> Computed {
          if (const auto* real = std::get_if<double>(&scalar.value)) return ScalarValue{scalar.dtype, *real};
          const auto integer = environment->evaluate(std::get<Dim>(scalar.value));
          return integer ? Computed(ScalarValue{scalar.dtype, *integer}) : decline("it has no value");
        },
        [&](const Lambda&) {
          Closure closure{id, {}, environment->symbols()};
          for (const NodeId captured : captures_of({module_, id}))
            closure.captured.emplace_back(captured, environment->peek(captured));
          return function(std::move(closure));
        },
        [&](const Tuple&) -> Computed { return Value(ListValue::Kind::tuple, std::move(operands)); },
        [&](const Projection& projection) -> Computed {
          const Values* fields = operands.front().items(ListValue::Kind::tuple);
          if (fields == nullptr || projection.index >= fields->size()) return decline("there is no such field");
          return (*fields)[projection.index];
        },
        [&](const Call& call) { return call_operator(call, node.type, operands, environment); },
        [&](const Apply& apply) { return call_outside(apply, node.type, operands, environment); },
        [&](const auto&) -> Computed { return operands.empty() ? function({id}) : operands.front(); });
  }

  Result<Value> call_host(std::string_view symbol, Span<Value> arguments, std::size_t result_count) const {
    const HostFunction function = module_.context().external(symbol);
    if (!function) return decline("nothing defines ", in_quotes(symbol));
    Result<Value> value = function(arguments);
    const Values* fields = value ? value->items(ListValue::Kind::tuple) : nullptr;
    if (!value || result_count == 1 || (fields != nullptr && fields->size() == result_count)) return value;
    return decline(in_quotes(symbol), " did not give ", result_count, " results");
  }

  Result<Value> call_outside(const Apply& apply, Type type, Span<Value> operands, const Shared& environment) {
    const auto* callee = operands.front().as<FunctionValue>();
    if (callee == nullptr) return decline("the callee is not a function");
    const Node& source = module_[callee->closure->source];
    if (const auto* value = source.as<OperatorValue>()) {
      const Call call{value->op, apply.attributes, apply.result_count, apply.type_arguments};
      return call_operator(call, type, operands.subspan(1), environment);
    }
    const auto* global = source.as<Global>();
    return call_host(
        global != nullptr ? qualified_name(module_[global->function]) : std::string(source.as<External>()->symbol),
        operands.subspan(1), apply.result_count);
  }

  Result<Value> call_operator(Call call, Type type, Span<Value> operands, const Shared& environment) {
    const OperatorDefinition* op = call.op->definition;
    if (op == nullptr) return call_host(to_string(*call.op), operands, call.result_count);
    call.attributes = resolve_references(call.attributes, environment->given, environment->defaults);
    if (op->execute == nullptr) return run_kernel(call, operands);
    if (operands.size() < op->signature.inputs.least || operands.size() > op->signature.inputs.most) {
      return decline("it cannot take ", operands.size(), " operands");
    }
    if (call.result_count < op->signature.outputs.least || call.result_count > op->signature.outputs.most) {
      return decline("it cannot have ", call.result_count, " results");
    }
    const auto run = [&](RegionId region, Span<Value> arguments) { return run_region(region, arguments, environment); };
    const auto parameter_type = [&](RegionId region, std::size_t i) {
      const NodeIds parameters = module_.parameters(region);
      return i < parameters.size() ? module_[parameters[i]].type : Type();
    };
    const Execution::Runner runner{run,
                                   parameter_type,
                                   std::bind_front(&Machine::charge, this),
                                   options_.doubts,
                                   options_.max_tensor_bytes,
                                   &module_.context().preparations()};
    const Type known = substitute(types(), type, environment->symbols(), Others::unknown);
    return op->execute(call.attributes, {types(), call.op->version, operands, known, call.result_count, runner});
  }

  Result<Value> run_kernel(const Call& call, Span<Value> operands) {
    SmallVector<Tensor> tensors;
    for (const Value& operand : operands) {
      if (operand && !operand.tensor()) return decline("an operand is not a tensor");
      tensors.push_back(operand.tensor());
    }
    if (options_.max_work < INT64_MAX || options_.max_tensor_bytes < INT64_MAX) {
      if (auto failure = check_budgets(call, tensors)) return *failure;
    }
    const Evaluated results =
        module_.context().evaluate(*call.op, call.attributes, tensors, call.result_count, options_.doubts);
    return results ? Result<Value>(as_one_value(to<Values>(*results))) : results.failure();
  }

  std::optional<Failure> check_budgets(const Call& call, Span<Tensor> operands) {
    SmallVector<Operand> facts;
    for (const Tensor& operand : operands) {
      facts.push_back({operand ? types().of(operand) : Type(), operand, static_cast<bool>(operand)});
    }
    const Result<Type> type = module_.context().infer(*call.op, call.attributes, {facts, call.result_count});
    if (!type) return type.failure();
    std::int64_t bytes = estimate_string_bytes(call, operands, *type);
    for (const Type result : result_types(*type, call.result_count)) {
      const std::int64_t count = result.count().literal().value_or(0);
      bytes = std::max(bytes, saturating_multiply(count, to_signed(element_size(result.dtype()))));
    }
    return charge(estimate_work(types(), call, operands, *type), bytes);
  }

  std::optional<Failure> charge(std::int64_t steps, std::int64_t bytes) {
    if (bytes > options_.max_tensor_bytes) return decline("a result is too large");
    if (spend(steps)) return std::nullopt;
    return decline("the work budget does not cover it");
  }

  const Module& module_;
  InterpreterOptions options_;
  std::int64_t work_ = 0;
  std::int64_t nodes_ = 0;
  int nesting_ = 0;
};

}  // namespace detail

PLEAT_DECL Interpreter::Interpreter(const Module& module, InterpreterOptions options)
    : machine_(std::make_shared<detail::Machine>(module, options)) {}

PLEAT_DECL Result<Values> Interpreter::run(FunctionId function, Span<Value> arguments) {
  return machine_->run(function, arguments);
}

PLEAT_DECL Result<Value> Interpreter::evaluate(Span<NodeId> nodes) { return machine_->evaluate(nodes); }

PLEAT_DECL std::int64_t Interpreter::work() const { return machine_->work(); }

PLEAT_DECL std::int64_t Interpreter::nodes() const { return machine_->nodes(); }

}  // namespace pleat
