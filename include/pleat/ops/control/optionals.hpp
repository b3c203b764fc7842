// Operators that make and read optionals.
#pragma once

#include "pleat/ops/shape/identity.hpp"

namespace pleat::onnx {

/// An optional that holds its operand, or else nothing of the given type.
struct Optional {
  static constexpr Signature signature{.name = "Optional", .versions = since(15), .inputs = {0, 1}};
  Type type{};
  static constexpr auto fields(auto list) { return list(field("type", &Optional::type)); }

  Type infer(Inference& in) const { return in.types().get(OptionalType{in.has(0) ? in[0] : type}); }

  static Result<Value> execute(const Execution& in) {
    return Value(ListValue::Kind::optional, in[0] ? Values{in[0]} : Values());
  }
};

namespace detail {

inline bool is_surely_present(Type type) { return type.as<TensorType>() || type.as<SequenceType>(); }

// Any other value stands for an optional that holds it.
inline Value content_of(const Value& optional) {
  const Values* items = optional.items(ListValue::Kind::optional);
  return items == nullptr ? optional : items->empty() ? Value() : items->front();
}

// The node that an optional is known to hold, or none if it is known to be empty.
inline std::optional<NodeId> known_content(const Site& site) {
  const NodeId optional = site.operand(0);
  if (!optional || is_surely_present(site.type(optional))) return optional;
  if (!as_call<Optional>(site.module(), optional)) return std::nullopt;
  // A function's parameter has no type, and a call may omit it.
  const NodeId content = site.module().operand(optional, 0);
  return !content || is_surely_present(site.type(content)) ? std::optional(content) : std::nullopt;
}

}  // namespace detail

/// True if its operand holds a value.
struct OptionalHasElement {
  static constexpr Signature signature{.name = "OptionalHasElement", .versions = since(15), .inputs = {0, 1}};

  static Type infer(Inference& in) { return in.types().tensor(DType::boolean, {}); }

  static Result<Value> execute(const Execution& in) {
    return Tensor::scalar(static_cast<bool>(detail::content_of(in[0])));
  }

  static NodeId simplify(Site& site) {
    const auto content = detail::known_content(site);
    return content ? site.constant(Tensor::scalar(static_cast<bool>(*content))) : NodeId();
  }
};

/// The value that its operand holds.
struct OptionalGetElement {
  static constexpr Signature signature{.name = "OptionalGetElement", .versions = since(15)};

  static Type infer(Inference& in) { return in[0].as<OptionalType>() ? in[0].as<OptionalType>()->element : in[0]; }

  static Result<Value> execute(const Execution& in) {
    const Value content = detail::content_of(in[0]);
    return content ? Result<Value>(content) : decline("the optional is empty");
  }

  static NodeId simplify(Site& site) {
    const NodeId content = detail::known_content(site).value_or(NodeId());
    return content ? same_as(site, content) : NodeId();
  }
};

}  // namespace pleat::onnx
