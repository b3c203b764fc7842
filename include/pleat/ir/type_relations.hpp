// Operations on types: mapping their dims, joining, sharpening, and the result of a call.
#pragma once

#include "pleat/ir/type.hpp"

namespace pleat {

/// `type` with each of its dims, tracked elements and scalar values replaced by `change(Dim)`.
template <class Change>
Type map_dims(TypeTable& types, Type type, Change&& change) {
  const auto change_all = [&](std::optional<Dims>& dims) {
    if (dims) std::transform(dims->begin(), dims->end(), dims->begin(), std::ref(change));
  };
  const auto descend = [&](Type& inner) { inner = map_dims(types, inner, change); };
  return visit(
      type, [&](AnyType) { return type; },
      [&](PrimType prim) {
        return types.get(PrimType{prim.dtype, change(prim.value)});
      },
      [&](ShapeType shape) {
        change_all(shape.dims);
        shape.variable = change(shape.variable);
        return types.get(std::move(shape));
      },
      [&](TensorType tensor) {
        change_all(tensor.dims);
        change_all(tensor.elements);
        tensor.shape_variable = change(tensor.shape_variable);
        return types.get(std::move(tensor));
      },
      [&](TupleType tuple) {
        std::ranges::for_each(tuple.fields, descend);
        return types.get(std::move(tuple));
      },
      [&](FunctionType function) {
        if (function.parameters) std::ranges::for_each(*function.parameters, descend);
        descend(function.result);
        return types.get(std::move(function));
      },
      [&](auto wrapper) {
        descend(wrapper.element);
        return types.get(wrapper);
      });
}

/// Calls `action(Dim, Dim)` for the dims that stand at the same place in two types, wherever their forms agree.
template <class Action>
void zip_dims(Type a, Type b, Action&& action) {
  if (a.cases().index() != b.cases().index()) return;
  const auto zip = [](const auto& left, const auto& right, auto&& each) {
    for (std::size_t i = 0; left.size() == right.size() && i < left.size(); ++i) each(left[i], right[i]);
  };
  const auto zip_lists = [&](const std::optional<Dims>& left, const std::optional<Dims>& right) {
    if (left && right) zip(*left, *right, action);
  };
  const auto descend = [&](Type left, Type right) { zip_dims(left, right, action); };
  visit(
      a, [](const AnyType&) {}, [&](const PrimType& prim) { action(prim.value, b.as<PrimType>()->value); },
      [&](const ShapeType& shape) {
        zip_lists(shape.dims, b.as<ShapeType>()->dims);
        action(shape.variable, b.as<ShapeType>()->variable);
      },
      [&](const TensorType& tensor) {
        zip_lists(tensor.dims, b.as<TensorType>()->dims);
        zip_lists(tensor.elements, b.as<TensorType>()->elements);
        action(tensor.shape_variable, b.as<TensorType>()->shape_variable);
      },
      [&](const TupleType& tuple) { zip(tuple.fields, b.as<TupleType>()->fields, descend); },
      [&](const FunctionType& function) {
        const auto& other = *b.as<FunctionType>();
        if (function.parameters && other.parameters) zip(*function.parameters, *other.parameters, descend);
        descend(function.result, other.result);
      },
      [&]<class Wrapper>(const Wrapper& wrapper) { descend(wrapper.element, b.as<Wrapper>()->element); });
}

/// Calls `action(const Atom&)` for each occurrence of a symbol in `type`.
template <class Action>
void for_each_symbol(Type type, Action&& action) {
  zip_dims(type, type, [&](Dim dim, Dim) { for_each_symbol(dim, action); });
}

/// `type` with each dim unknown that mentions a symbol outside `scope`.
inline Type erase_to(TypeTable& types, Type type, const HashSet<const Atom*>& scope) {
  return map_dims(types, type, [&](Dim dim) {
    return substitute(dim, [&](const Atom& symbol) { return scope.contains(&symbol) ? symbol.alone : Dim(); });
  });
}

namespace detail {

inline Dim join_dim(Dim a, Dim b) { return a == b ? a : Dim(); }

inline std::optional<Dims> join_dims(std::optional<Dims> a, const std::optional<Dims>& b) {
  if (!a || !b || a->size() != b->size()) return std::nullopt;
  std::transform(a->begin(), a->end(), b->begin(), a->begin(), join_dim);
  return a;
}

inline void fill_dims(std::optional<Dims>& dims, const std::optional<Dims>& known) {
  if (!dims) dims = known;
  if (!known || dims->size() != known->size()) return;
  for (std::size_t i = 0; i < dims->size(); ++i) {
    if (!(*dims)[i].is_known() || ((*known)[i].literal() && !(*dims)[i].literal())) (*dims)[i] = (*known)[i];
  }
}

}  // namespace detail

/// The most that is known of a value that has type `a` or type `b`, dim by dim.
inline Type join(TypeTable& types, Type a, Type b) {
  if (a == b) return a;
  if (a.cases().index() != b.cases().index()) return {};
  const auto join_all = [&](std::vector<Type> left, const std::vector<Type>& right) {
    for (std::size_t i = 0; i < left.size(); ++i) left[i] = join(types, left[i], right[i]);
    return left;
  };
  return types.get(visit(
      a, [](const AnyType&) -> TypeKind { return {}; },
      [&](const PrimType& x) -> TypeKind {
        const auto& y = *b.as<PrimType>();
        return x.dtype == y.dtype ? PrimType{x.dtype, detail::join_dim(x.value, y.value)} : TypeKind();
      },
      [&](const ShapeType& x) -> TypeKind {
        const auto& y = *b.as<ShapeType>();
        return ShapeType{detail::join_dims(x.dims, y.dims), detail::join_dim(x.variable, y.variable)};
      },
      [&](const TensorType& x) -> TypeKind {
        const auto& y = *b.as<TensorType>();
        return TensorType{x.dtype == y.dtype ? x.dtype : DType::unknown,
                          detail::join_dims(x.dims, y.dims),
                          detail::join_dims(x.elements, y.elements),
                          detail::join_dim(x.shape_variable, y.shape_variable),
                          detail::same_pointee(x.device, y.device) ? x.device : nullptr,
                          detail::same_pointee(x.distribution, y.distribution) ? x.distribution : nullptr};
      },
      [&](const TupleType& x) -> TypeKind {
        const auto& y = *b.as<TupleType>();
        return x.fields.size() == y.fields.size() ? TupleType{join_all(x.fields, y.fields)} : TypeKind();
      },
      [&](const FunctionType& x) -> TypeKind {
        const auto& y = *b.as<FunctionType>();
        FunctionType both{{},
                          x.rule == y.rule ? join(types, x.result, y.result) : Type(),
                          x.pure && y.pure,
                          x.rule == y.rule ? x.rule : nullptr};
        if (x.parameters && y.parameters && x.parameters->size() == y.parameters->size()) {
          both.parameters = join_all(*x.parameters, *y.parameters);
        }
        return both;
      },
      [&]<class Wrapper>(const Wrapper& x) -> TypeKind {
        return Wrapper{join(types, x.element, b.as<Wrapper>()->element)};
      }));
}

/// `type`, with what it leaves open taken from `known`, which is another true statement about the same value.
inline Type sharpen(TypeTable& types, Type type, Type known) {
  if (type == known || type.is_any()) return known;
  if (type.as<TensorType>() != nullptr && known.as<TensorType>() != nullptr) {
    TensorType tensor = *type.as<TensorType>();
    if (tensor.dtype == DType::unknown) tensor.dtype = known.dtype();
    detail::fill_dims(tensor.dims, known.as<TensorType>()->dims);
    detail::fill_dims(tensor.elements, known.as<TensorType>()->elements);
    return types.get(std::move(tensor));
  }
  const auto* others = known.as<TupleType>();
  if (type.as<TupleType>() == nullptr || others == nullptr) return type;
  TupleType tuple = *type.as<TupleType>();
  for (std::size_t i = 0; i < std::min(tuple.fields.size(), others->fields.size()); ++i) {
    tuple.fields[i] = sharpen(types, tuple.fields[i], others->fields[i]);
  }
  return types.get(std::move(tuple));
}

/// True if no value can have both types, as far as kinds, element types, ranks and dims prove.
inline bool contradicts(Type a, Type b) {
  if (a.is_any() || b.is_any()) return false;
  if (a.cases().index() != b.cases().index()) return true;
  if (a.dtype() != DType::unknown && b.dtype() != DType::unknown && a.dtype() != b.dtype()) return true;
  if (a.has_rank() && b.has_rank() && a.rank() != b.rank()) return true;
  if (const auto* tuple = a.as<TupleType>()) {
    return !std::ranges::equal(tuple->fields, b.as<TupleType>()->fields, std::not_fn(contradicts));
  }
  bool differs = false;
  zip_dims(a, b, [&](Dim x, Dim y) { differs = differs || provably_different(x, y); });
  return differs;
}

/// A value for each of some symbols.
using SymbolMap = HashMap<const Atom*, Dim>;

/// Gives each symbol that stands alone in `pattern`, and has no value yet, the dim opposite it in `actual`.
inline void match_symbols(Type pattern, Type actual, SymbolMap& values) {
  zip_dims(pattern, actual, [&](Dim dim, Dim opposite) {
    if (dim.symbol() != nullptr && opposite.is_known()) values.emplace(dim.symbol(), opposite);
  });
}

/// The type that a call of a `callee` returns: its result, with the parameters' symbols taken from the arguments.
inline Result<Type> result_of_call(TypeTable& types, const FunctionType& callee, Span<Type> arguments,
                                   Span<Type> type_arguments = {}) {
  if (!callee.parameters) return callee.rule != nullptr ? callee.rule(types, arguments, type_arguments) : callee.result;
  if (callee.parameters->size() != arguments.size()) {
    return decline("the function takes ", callee.parameters->size(), " arguments, not ", arguments.size());
  }
  SymbolMap values;
  for (std::size_t i = 0; i < arguments.size(); ++i) {
    if (contradicts((*callee.parameters)[i], arguments[i])) return decline("argument ", i, " has the wrong type");
    match_symbols((*callee.parameters)[i], arguments[i], values);
  }
  return map_dims(types, callee.result, [&](Dim dim) {
    return substitute(dim, [&](const Atom& symbol) { return values.contains(&symbol) ? values.at(&symbol) : Dim(); });
  });
}

}  // namespace pleat
