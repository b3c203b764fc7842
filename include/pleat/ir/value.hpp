// Run-time values.
#pragma once

#include "pleat/ir/type_relations.hpp"
#include "pleat/loops/kernel.hpp"

namespace pleat {

class Value;
struct Closure;

/// A run-time shape.
struct ShapeValue {
  Ints dims;
};

/// A run-time scalar: an integer for integer and boolean types, and else a real.
struct ScalarValue {
  DType dtype = DType::i64;
  std::variant<std::int64_t, double> number;
};

/// A tuple, a sequence or an optional. Copies share the items.
struct ListValue {
  /// Which of the three it is. An optional has one item or none.
  enum class Kind : std::uint8_t { tuple, sequence, optional };
  Kind kind = Kind::tuple;
  std::shared_ptr<const std::vector<Value>> items;
  /// See `Value::inner_parts`.
  std::int64_t inner_parts = 0;
};

/// A function as a value. Only the interpreter looks into the closure.
struct FunctionValue {
  Type type;
  std::shared_ptr<const Closure> closure;
  /// Null unless the function is a loop kernel.
  loops::KernelPtr kernel{};
  /// See `Value::inner_parts`.
  std::int64_t inner_parts = 0;
};

/// What a node gives when it runs. The default value is an omitted one, and is false.
class Value {
 public:
  /// The kinds of value.
  using Kind = std::variant<std::monostate, Tensor, ShapeValue, ScalarValue, ListValue, FunctionValue>;

  /// An omitted value.
  Value() = default;
  /// A tensor, or an omitted value if it is absent.
  Value(Tensor tensor) : kind_(tensor ? Kind(std::move(tensor)) : Kind()) {}
  /// A shape.
  Value(ShapeValue shape) : kind_(std::move(shape)) {}
  /// A scalar.
  Value(ScalarValue scalar) : kind_(scalar) {}
  /// A function.
  Value(FunctionValue function) : kind_(std::move(function)) {}
  /// A tuple, a sequence or an optional.
  Value(ListValue::Kind kind, std::vector<Value> items) {
    std::int64_t parts = 0;
    for (const Value& item : items) parts = saturating_add(parts, item.inner_parts());
    const bool nests = std::ranges::any_of(items, [](const Value& item) { return item.as<ListValue>() != nullptr; });
    kind_ = ListValue{kind, std::make_shared<const std::vector<Value>>(std::move(items)),
                      saturating_add(parts, nests ? 1 : 0)};
  }

  /// False for an omitted value.
  explicit operator bool() const { return kind_.index() != 0; }
  /// The kind and its fields, for `visit`.
  const Kind& cases() const { return kind_; }
  /// The fields, if the value is of this kind; else null.
  template <class Case>
  const Case* as() const {
    return std::get_if<Case>(&kind_);
  }
  /// The tensor; absent for other kinds.
  Tensor tensor() const { return as<Tensor>() != nullptr ? *as<Tensor>() : Tensor(); }
  /// The items, if the value is a list of this kind; else null.
  const std::vector<Value>* items(ListValue::Kind kind) const {
    return as<ListValue>() != nullptr && as<ListValue>()->kind == kind ? as<ListValue>()->items.get() : nullptr;
  }
  /// How many lists of lists, and closures around closures, it is made of, repeats counted. Walking a value and freeing
  /// it take steps and stack in proportion.
  std::int64_t inner_parts() const {
    if (const auto* list = as<ListValue>()) return list->inner_parts;
    return as<FunctionValue>() != nullptr ? as<FunctionValue>()->inner_parts : 0;
  }

 private:
  Kind kind_;
};

/// Several values.
using Values = std::vector<Value>;

/// A function that the host provides. With several results it returns a tuple.
using HostFunction = std::function<Result<Value>(Span<Value>)>;

/// The value of several results: the only one, or else a tuple.
inline Value as_one_value(Values results) {
  return results.size() == 1 ? std::move(results.front()) : Value(ListValue::Kind::tuple, std::move(results));
}

/// The most precise type of a value.
inline Type type_of(TypeTable& types, const Value& value) {
  return visit(
      value, [](const std::monostate&) { return Type(); }, [&](const Tensor& tensor) { return types.of(tensor); },
      [&](const ShapeValue& shape) { return types.get(ShapeType{to<Dims>(shape.dims)}); },
      [&](const ScalarValue& scalar) {
        const auto* integer = std::get_if<std::int64_t>(&scalar.number);
        return types.get(PrimType{scalar.dtype, integer != nullptr ? Dim(*integer) : Dim()});
      },
      [](const FunctionValue& function) { return function.type; },
      [&](const ListValue& list) {
        std::vector<Type> fields;
        for (const Value& item : *list.items) fields.push_back(type_of(types, item));
        if (list.kind == ListValue::Kind::tuple) return types.tuple(fields);
        Type element = fields.empty() ? Type() : fields.front();
        for (const Type field : fields) element = join(types, element, field);
        return types.get(list.kind == ListValue::Kind::sequence ? TypeKind(SequenceType{element})
                                                                : OptionalType{element});
      });
}

/// The truth of a boolean scalar, or of a boolean tensor with one element; nothing for other values.
inline std::optional<bool> truth_of(const Value& value) {
  if (const auto* scalar = value.as<ScalarValue>()) {
    const auto* integer = scalar->dtype == DType::boolean ? std::get_if<std::int64_t>(&scalar->number) : nullptr;
    return integer != nullptr ? std::optional(*integer != 0) : std::nullopt;
  }
  const Tensor tensor = value.tensor();
  const auto flags = tensor && tensor.dtype() == DType::boolean && tensor.count() == 1 ? to_ints(tensor) : std::nullopt;
  return flags ? std::optional(flags->front() != 0) : std::nullopt;
}

}  // namespace pleat
