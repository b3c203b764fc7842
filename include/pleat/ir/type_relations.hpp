// Comparing and combining what two types say.
#pragma once

#include "pleat/ir/type_walks.hpp"

namespace pleat {

/// A caller's own way to prove two dims equal, asked where pleat cannot. It may be empty.
using Prover = std::function<bool(Dim, Dim)>;

/// True if the two dims are proved equal, by their normal forms or by `prover`.
inline bool provably_equal(Dim a, Dim b, const Prover& prover) {
  return a == b || (prover && a.is_known() && b.is_known() && prover(a, b));
}

/// Pairs up the symbols of two programs, one to one, as they are met.
class SymbolPairing {
 public:
  /// True if `a` becomes `b` when its symbols are renamed. `types` is the table of `b`.
  bool same(TypeTable& types, Type a, Type b) {
    pair_up(a, b);
    if (a.cases().index() != b.cases().index()) return false;
    if (const auto* tuple = a.as<TupleType>()) return same(types, tuple->fields, b.as<TupleType>()->fields);
    if (const auto* function = a.as<FunctionType>()) {
      const auto& other = *b.as<FunctionType>();
      return function->pure == other.pure && SymbolPairing().same_signature(types, *function, other);
    }
    // Symbols that have never stood alone are paired in the order of their names, and then of their occurrence.
    const Unpaired left = unpaired(a, [&](const Atom* symbol) { return partners_.contains(symbol); });
    const Unpaired right = unpaired(b, [&](const Atom* symbol) { return taken_.contains(symbol); });
    if (left.size() != right.size()) return false;
    for (std::size_t i = 0; i < left.size(); ++i) pair(left[i], right[i]);
    return map_dims(types, a, [&](Dim dim) { return substitute(dim, partners_, Others::unknown); }) == b;
  }
  /// The same for the parameters, results and rules of two function types.
  bool same_signature(TypeTable& types, const FunctionType& a, const FunctionType& b) {
    if (a.rule != b.rule || !a.parameters != !b.parameters) return false;
    return (!a.parameters || same(types, *a.parameters, *b.parameters)) && same(types, a.result, b.result);
  }
  /// Pairs the symbols that stand alone opposite each other and have no partners yet.
  void pair_up(Type a, Type b) {
    zip_dims(a, b, [&](Dim x, Dim y) {
      if (x.symbol() && y.symbol()) pair(x.symbol(), y.symbol());
    });
  }

  /// The point to go back to at the end of a region.
  std::size_t mark() const { return named_.size(); }

  /// Forgets the pairs of named symbols made since `mark`, which go out of scope.
  void release_to(std::size_t mark) {
    for (; named_.size() > mark; named_.pop_back()) {
      taken_.erase(partners_.dims.at(named_.back()).symbol());
      partners_.dims.erase(named_.back());
    }
  }

 private:
  using Unpaired = SmallVector<const Atom*>;

  template <class IsPaired>
  static Unpaired unpaired(Type type, IsPaired is_paired) {
    Unpaired found;
    for_each_symbol(type, [&](const Atom& symbol) {
      if (is_paired(&symbol) || std::ranges::count(found, &symbol) > 0) return;
      found.insert(std::ranges::upper_bound(found, symbol.name, {}, &Atom::name), &symbol);
    });
    return found;
  }

  void pair(const Atom* a, const Atom* b) {
    if (partners_.contains(a) || !taken_.insert(b).second) return;
    partners_.dims.emplace(a, b->alone);
    if (!a->name.empty()) named_.push_back(a);
  }

  bool same(TypeTable& types, const std::vector<Type>& a, const std::vector<Type>& b) {
    for (std::size_t i = 0; i < std::min(a.size(), b.size()); ++i) pair_up(a[i], b[i]);
    return std::ranges::equal(a, b, [&](Type x, Type y) { return same(types, x, y); });
  }

  SymbolValues partners_;
  HashSet<const Atom*> taken_;
  std::vector<const Atom*> named_;
};

/// True if two function types have the same parameters and result, up to the names of their symbols.
inline bool same_signature(TypeTable& types, const FunctionType& a, const FunctionType& b) {
  return SymbolPairing().same_signature(types, a, b);
}

namespace detail {

inline void fill_dims(std::optional<Dims>& dims, const std::optional<Dims>& known) {
  if (!dims) dims = known;
  if (!known || dims->size() != known->size()) return;
  for (std::size_t i = 0; i < dims->size(); ++i) {
    if (!(*dims)[i].is_known() || ((*known)[i].literal() && !(*dims)[i].literal())) (*dims)[i] = (*known)[i];
  }
}

}  // namespace detail

/// The most that is known of a value that has type `a` or type `b`, dim by dim.
inline Type join(TypeTable& types, Type a, Type b, const Prover& prover = {}) {
  if (a == b) return a;
  if (a.cases().index() != b.cases().index()) return {};
  const auto join_dim = [&](Dim x, Dim y) { return provably_equal(x, y, prover) ? x : Dim(); };
  const auto join_dims = [&](std::optional<Dims> x, const std::optional<Dims>& y) -> std::optional<Dims> {
    if (!x || !y || x->size() != y->size()) return std::nullopt;
    std::transform(x->begin(), x->end(), y->begin(), x->begin(), join_dim);
    return x;
  };
  const auto join_all = [&](std::vector<Type> left, const std::vector<Type>& right) {
    for (std::size_t i = 0; i < left.size(); ++i) left[i] = join(types, left[i], right[i], prover);
    return left;
  };
  return types.get(visit(
      a, [](const AnyType&) -> TypeKind { return {}; },
      [&](const PrimType& x) -> TypeKind {
        const auto& y = *b.as<PrimType>();
        return x.dtype == y.dtype ? PrimType{x.dtype, join_dim(x.value, y.value)} : TypeKind();
      },
      [&](const ShapeType& x) -> TypeKind {
        const auto& y = *b.as<ShapeType>();
        return ShapeType{join_dims(x.dims, y.dims), join_dim(x.variable, y.variable)};
      },
      [&](const TensorType& x) -> TypeKind {
        const auto& y = *b.as<TensorType>();
        if (!x.distribution != !y.distribution) return {};
        return TensorType{x.dtype == y.dtype ? x.dtype : DType::unknown,
                          join_dims(x.dims, y.dims),
                          join_dims(x.elements, y.elements),
                          join_dim(x.shape_variable, y.shape_variable),
                          detail::same_pointee(x.device, y.device) ? x.device : nullptr,
                          detail::same_pointee(x.distribution, y.distribution) ? x.distribution : nullptr};
      },
      [&](const TupleType& x) -> TypeKind {
        const auto& y = *b.as<TupleType>();
        return x.fields.size() == y.fields.size() ? TupleType{join_all(x.fields, y.fields)} : TypeKind();
      },
      [&](const FunctionType& x) -> TypeKind {
        const auto& y = *b.as<FunctionType>();
        if (same_signature(types, x, y)) return FunctionType{x.parameters, x.result, x.pure && y.pure, x.rule};
        FunctionType both{{},
                          x.rule == y.rule ? join(types, x.result, y.result, prover) : Type(),
                          x.pure && y.pure,
                          x.rule == y.rule ? x.rule : nullptr};
        if (x.parameters && y.parameters && x.parameters->size() == y.parameters->size()) {
          both.parameters = join_all(*x.parameters, *y.parameters);
        }
        return both;
      },
      [&]<class Wrapper>(const Wrapper& x) -> TypeKind {
        return Wrapper{join(types, x.element, b.as<Wrapper>()->element, prover)};
      }));
}

/// `type`, with what it leaves open taken from `known`, which is another true statement about the same value.
inline Type sharpen(TypeTable& types, Type type, Type known) {
  if (type == known || type.is_any()) return known;
  if (type.as<TensorType>() != nullptr && known.as<TensorType>() != nullptr) {
    TensorType tensor = *type.as<TensorType>();
    if (tensor.dtype == DType::unknown) tensor.dtype = known.dtype();
    if (!tensor.shape_variable.is_known()) tensor.shape_variable = shape_variable_of(known);
    if (!tensor.device) tensor.device = known.as<TensorType>()->device;
    if (!tensor.distribution) tensor.distribution = known.as<TensorType>()->distribution;
    detail::fill_dims(tensor.dims, known.as<TensorType>()->dims);
    detail::fill_dims(tensor.elements, known.as<TensorType>()->elements);
    return types.get(std::move(tensor));
  }
  if (const auto* shape = type.as<ShapeType>(); shape != nullptr && known.as<ShapeType>() != nullptr) {
    ShapeType both{shape->dims, shape_variable_of(known).is_known() ? shape_variable_of(known) : shape->variable};
    detail::fill_dims(both.dims, known.as<ShapeType>()->dims);
    return types.get(std::move(both));
  }
  if (type.as<PrimType>() != nullptr && known.as<PrimType>() != nullptr) {
    // A lone symbol may be one that the binding defines.
    const bool keeps = known.as<PrimType>()->value.symbol() != nullptr || !type.as<PrimType>()->value.is_known();
    return keeps ? known : type;
  }
  if (type.as<FunctionType>() != nullptr && known.as<FunctionType>() != nullptr) {
    FunctionType function = *type.as<FunctionType>();
    if (function.parameters != known.as<FunctionType>()->parameters) return type;
    function.result = sharpen(types, function.result, known.as<FunctionType>()->result);
    return types.get(std::move(function));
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
  if (a.as<PrimType>() != nullptr && a.as<PrimType>()->dtype != b.as<PrimType>()->dtype) return true;
  if (extents_of(a) && extents_of(b) && extents_of(a)->size() != extents_of(b)->size()) return true;
  if (const auto* tuple = a.as<TupleType>()) {
    return !std::ranges::equal(tuple->fields, b.as<TupleType>()->fields, std::not_fn(contradicts));
  }
  bool differs = false;
  zip_dims(a, b, [&](Dim x, Dim y) { differs = differs || provably_different(x, y); });
  return differs;
}

}  // namespace pleat
