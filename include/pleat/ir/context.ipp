// How a context finds operators, and remembers names and inferred types.
#pragma once

#include "pleat/ir/tracking.hpp"

namespace pleat {

PLEAT_DECL Context::Context(const OperatorTable& table) {
  for (const OperatorDefinition* definition : table.definitions) {
    definitions_[{definition->signature.domain, definition->signature.name}].push_back(definition);
  }
}

PLEAT_DECL Context::~Context() = default;

PLEAT_DECL std::string_view Context::intern(std::string_view text) {
  if (const auto found = name_index_.find(text); found != name_index_.end()) return *found;
  return *name_index_.insert(names_.emplace_back(text)).first;
}

PLEAT_DECL const Operator& Context::find(std::string_view domain, std::string_view name, int version) {
  domain = canonical_domain(domain);
  if (const auto found = operator_index_.find({domain, name, version}); found != operator_index_.end()) {
    return *found->second;
  }
  Operator& op = operators_.emplace_back(Operator{std::string(domain), std::string(name), version});
  op.index = operators_.size() - 1;
  if (const auto found = definitions_.find({domain, name}); found != definitions_.end()) {
    for (const OperatorDefinition* definition : found->second) {
      if (definition->signature.versions.contains(version)) op.definition = definition;
    }
  }
  for (const Registration& entry : registrations_) offer(entry, op);
  operator_index_.emplace(OperatorKey{op.domain, op.name, version}, &op);
  return op;
}

PLEAT_DECL void Context::add_partial_evaluator(std::string_view domain, std::string_view name, Versions versions,
                                               PartialEvaluator evaluator) {
  registrations_.push_back({intern(canonical_domain(domain)), intern(name), versions, std::move(evaluator)});
  for (Operator& op : operators_) offer(registrations_.back(), op);
}

PLEAT_DECL void Context::add_external(std::string_view symbol, HostFunction function) {
  externals_[intern(symbol)] = std::move(function);
}

PLEAT_DECL HostFunction Context::external(std::string_view symbol) const {
  const auto found = externals_.find(symbol);
  return found != externals_.end() ? found->second : HostFunction();
}

PLEAT_DECL Result<Type> Context::infer(const Operator& op, const Attributes& attributes, const CallFacts& facts) {
  if (op.definition == nullptr) return decline("the operator is unknown in version ", op.version);
  if (attributes.has_references()) return decline("an attribute refers to one of the enclosing function");
  // The layers of a model repeat the same few questions.
  Question question{&op, attributes, facts.result_count, {}};
  bool repeatable = facts.regions.empty() && facts.type_arguments.empty();
  for (const Operand& operand : facts.operands) {
    question.operands.push_back(operand.present ? hash_value(operand.type) : 1);
  }
  if (const auto found = answers_.find(question); repeatable && found != answers_.end()) return found->second;

  Inference in(types_, op.version, facts, exact_);
  Type type = run_infer(*op.definition, attributes, in);
  if (!in.problem().empty()) return decline(in.problem());
  type = detail::track_moved_elements(*op.definition, attributes, in, type);
  // A tensor among the attributes would keep its file mapped for as long as the context lives.
  repeatable = repeatable && !in.read_constants() && std::ranges::none_of(attributes.items(), [](const auto& item) {
                 return std::holds_alternative<Tensor>(item.value);
               });
  if (repeatable) answers_.emplace(std::move(question), type);
  return type;
}

PLEAT_DECL Evaluated Context::evaluate(const Operator& op, const Attributes& attributes, Span<Tensor> operands,
                                       std::size_t result_count, Doubts doubts) {
  if (op.definition == nullptr) return decline("the operator is unknown in version ", op.version);
  const detail::SpareScope scope(spares_);
  return run_evaluate(*op.definition, op.version, attributes, operands, result_count, types_, &memo_, doubts);
}

}  // namespace pleat
