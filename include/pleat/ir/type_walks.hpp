// Walking over the parts, dims and symbols of types, and replacing them.
#pragma once

#include "pleat/ir/type.hpp"

namespace pleat {

/// Whether a walk looks into function types, which scope their own symbols.
enum class Functions : std::uint8_t { skip, enter };

/// `type` with each scalar, shape and tensor type inside replaced by `change(Type)`.
template <class Change>
Type map_leaves(TypeTable& types, Type type, Change&& change, Functions functions = Functions::skip) {
  const auto descend = [&](Type& inner) { inner = map_leaves(types, inner, change, functions); };
  if (const auto* sequence = type.as<SequenceType>()) {
    return types.get(SequenceType{map_leaves(types, sequence->element, change, functions)});
  }
  if (const auto* optional = type.as<OptionalType>()) {
    return types.get(OptionalType{map_leaves(types, optional->element, change, functions)});
  }
  if (type.as<TupleType>() != nullptr) {
    TupleType tuple = *type.as<TupleType>();
    for (Type& field : tuple.fields) descend(field);
    return types.get(std::move(tuple));
  }
  if (type.as<FunctionType>() == nullptr) return type.is_any() ? type : change(type);
  if (functions == Functions::skip) return type;
  FunctionType function = *type.as<FunctionType>();
  if (function.parameters) std::ranges::for_each(*function.parameters, descend);
  descend(function.result);
  return types.get(std::move(function));
}

/// Calls `action(Type, Type)` for the scalar, shape and tensor types that stand at the same place in two types,
/// wherever their forms agree.
template <class Action>
void zip_leaves(Type a, Type b, Action&& action, Functions functions = Functions::skip) {
  if (a.is_any() || a.cases().index() != b.cases().index()) return;
  const auto descend = [&](Span<Type> left, Span<Type> right) {
    for (std::size_t i = 0; left.size() == right.size() && i < left.size(); ++i) {
      zip_leaves(left[i], right[i], action, functions);
    }
  };
  if (const auto* tuple = a.as<TupleType>()) return descend(tuple->fields, b.as<TupleType>()->fields);
  if (const auto* sequence = a.as<SequenceType>()) return descend({sequence->element}, {b.as<SequenceType>()->element});
  if (const auto* optional = a.as<OptionalType>()) return descend({optional->element}, {b.as<OptionalType>()->element});
  const auto* function = a.as<FunctionType>();
  if (function == nullptr) return action(a, b);
  if (functions == Functions::skip) return;
  const auto& other = *b.as<FunctionType>();
  if (function->parameters && other.parameters) descend(*function->parameters, *other.parameters);
  descend({function->result}, {other.result});
}

/// The dims of a tensor or shape type; nothing for other kinds and for an unknown rank.
inline std::optional<Span<Dim>> extents_of(Type type) {
  const auto* shape = type.as<ShapeType>();
  if (shape != nullptr && shape->dims) return Span<Dim>(*shape->dims);
  return type.has_rank() ? std::optional(type.dims()) : std::nullopt;
}

/// The variable that a shape type names, or that shapes a tensor type; else unknown.
inline Dim shape_variable_of(Type type) {
  if (const auto* tensor = type.as<TensorType>()) return tensor->shape_variable;
  return type.as<ShapeType>() != nullptr ? type.as<ShapeType>()->variable : Dim();
}

/// A tensor or shape type with other dims and another shape variable.
inline Type with_extents(TypeTable& types, Type type, std::optional<Dims> dims, Dim variable = {}) {
  if (type.as<ShapeType>() != nullptr) return types.get(ShapeType{std::move(dims), variable});
  TensorType tensor = *type.as<TensorType>();
  tensor.dims = std::move(dims);
  tensor.shape_variable = variable;
  return types.get(std::move(tensor));
}

/// Calls `action(Dim, Dim)` for the dims, tracked elements, scalar values and shape variables that stand at the same
/// place in two types.
template <class Action>
void zip_dims(Type a, Type b, Action&& action, Functions functions = Functions::skip) {
  const auto zip = [&](Span<Dim> left, Span<Dim> right) {
    for (std::size_t i = 0; left.size() == right.size() && i < left.size(); ++i) action(left[i], right[i]);
  };
  const auto each = [&](Type left, Type right) {
    if (const auto* prim = left.as<PrimType>()) return zip({prim->value}, {right.as<PrimType>()->value});
    zip(extents_of(left).value_or(Span<Dim>()), extents_of(right).value_or(Span<Dim>()));
    if (left.elements() != nullptr && right.elements() != nullptr) zip(*left.elements(), *right.elements());
    action(shape_variable_of(left), shape_variable_of(right));
  };
  zip_leaves(a, b, each, functions);
}

/// Calls `action(const Atom&)` for each occurrence of a symbol in `type`.
template <class Action>
void for_each_symbol(Type type, Action&& action, Functions functions = Functions::skip) {
  const auto each = [&](Dim dim, Dim) { for_each_symbol(dim, action); };
  zip_dims(type, type, each, functions);
}

/// Calls `action(const Atom&)` for each symbol that stands alone in `type`, and that a parameter or a match-cast of
/// that type can therefore define. A tensor only uses its shape variable.
template <class Action>
void for_each_lone_symbol(Type type, Action&& action, Functions functions = Functions::skip) {
  const auto each = [&](Type leaf, Type) {
    const Dim used = leaf.as<TensorType>() != nullptr ? shape_variable_of(leaf) : Dim();
    zip_dims(leaf, leaf, [&](Dim dim, Dim) {
      if (dim.symbol() != nullptr && !(dim == used)) action(*dim.symbol());
    });
  };
  zip_leaves(type, type, each, functions);
}

/// `type` with each of its dims, tracked elements, scalar values and shape variables replaced by `change(Dim)`.
template <class Change>
Type map_dims(TypeTable& types, Type type, Change&& change, Functions functions = Functions::skip) {
  const auto change_all = [&](std::optional<Dims>& dims) {
    if (dims) std::transform(dims->begin(), dims->end(), dims->begin(), std::ref(change));
  };
  const auto change_variable = [&](Dim& variable) {
    variable = change(variable);
    if (variable.symbol() == nullptr) variable = {};
  };
  const auto each = [&](Type leaf) {
    TypeKind kind = leaf.cases();
    if (auto* tensor = std::get_if<TensorType>(&kind)) {
      change_all(tensor->dims);
      change_all(tensor->elements);
      change_variable(tensor->shape_variable);
    } else if (auto* shape = std::get_if<ShapeType>(&kind)) {
      change_all(shape->dims);
      change_variable(shape->variable);
    } else if (auto* prim = std::get_if<PrimType>(&kind)) {
      prim->value = change(prim->value);
    }
    return types.get(std::move(kind));
  };
  return map_leaves(types, type, each, functions);
}

/// Values for some symbols.
struct SymbolValues {
  /// An expression for a symbol, or another variable for a shape variable.
  HashMap<const Atom*, Dim> dims{};
  /// The dims that a shape variable stands for.
  HashMap<const Atom*, Dims> shapes{};

  /// True if `symbol` has a value of either kind.
  bool contains(const Atom* symbol) const { return dims.contains(symbol) || shapes.contains(symbol); }
  /// True if no symbol has a value.
  bool empty() const { return dims.empty() && shapes.empty(); }
};

/// What becomes of a symbol that has no value.
enum class Others : std::uint8_t { stay, unknown };

/// `dim` with its symbols replaced, all at once, and simplified.
inline Dim substitute(Dim dim, const SymbolValues& values, Others others) {
  return substitute(dim, [&](const Atom& symbol) {
    const auto found = values.dims.find(&symbol);
    return found != values.dims.end() ? found->second : others == Others::stay ? symbol.alone : Dim();
  });
}

/// `type` with its symbols and shape variables replaced, all at once, and its dims simplified.
inline Type substitute(TypeTable& types, Type type, const SymbolValues& values, Others others,
                       Functions functions = Functions::skip) {
  const auto each = [&](Type leaf) {
    bool changes = false;
    for_each_symbol(leaf, [&](const Atom& symbol) { changes |= others != Others::stay || values.contains(&symbol); });
    if (!changes) return leaf;
    const Type changed = map_dims(types, leaf, [&](Dim dim) { return substitute(dim, values, others); });
    const auto shape = values.shapes.find(shape_variable_of(leaf).symbol());
    return shape != values.shapes.end() ? with_extents(types, changed, shape->second) : changed;
  };
  return map_leaves(types, type, each, functions);
}

/// Gives each symbol that stands alone in `pattern`, and has no value yet, what stands opposite it in `actual`.
inline void match_symbols(Type pattern, Type actual, SymbolValues& values) {
  zip_leaves(pattern, actual, [&](Type leaf, Type other) {
    zip_dims(leaf, other, [&](Dim dim, Dim opposite) {
      if (dim.symbol() && opposite.is_known() && !values.contains(dim.symbol())) values.dims[dim.symbol()] = opposite;
    });
    const Atom* variable = shape_variable_of(leaf).symbol();
    const auto dims = variable != nullptr && !values.contains(variable) ? extents_of(other) : std::nullopt;
    if (dims && std::ranges::all_of(*dims, &Dim::is_known)) values.shapes[variable] = to<Dims>(*dims);
  });
}

}  // namespace pleat
