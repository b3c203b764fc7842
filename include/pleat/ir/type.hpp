// Types, and the table that interns them.
#pragma once

#include <deque>
#include <optional>
#include <variant>
#include <vector>

#include "pleat/support/visit.hpp"
#include "pleat/symbolic/arithmetic.hpp"
#include "pleat/tensor/elements.hpp"

namespace pleat {

class TypeTable;
struct AnyType;
struct PrimType;
struct ShapeType;
struct TensorType;
struct TupleType;
struct SequenceType;
struct OptionalType;
struct FunctionType;

/// The kinds of type.
using TypeKind =
    std::variant<AnyType, PrimType, ShapeType, TensorType, TupleType, SequenceType, OptionalType, FunctionType>;

namespace detail {
struct InternedType;
}

/// A handle to an interned type; equal types are equal handles. The default type is Any. The questions about tensors
/// may be asked of any type, and then answer "not known".
class Type {
 public:
  /// Any.
  constexpr Type() = default;

  /// The kind and its fields, for `visit`.
  const TypeKind& cases() const;
  /// The fields, if the type is of this kind; else null.
  template <class Kind>
  const Kind* as() const;
  /// True if nothing is known.
  bool is_any() const { return interned_ == nullptr; }

  /// A tensor's element type.
  DType dtype() const;
  /// True for a tensor of known rank.
  bool has_rank() const;
  /// A tensor's dims; empty if the rank is unknown.
  Span<Dim> dims() const;
  /// A tensor's rank; 0 if it is unknown.
  std::size_t rank() const { return dims().size(); }
  /// One dim of a tensor; unknown if there is no such axis.
  Dim operator[](std::size_t axis) const { return axis < rank() ? dims()[axis] : Dim(); }
  /// A tensor's shape, if every dim is a literal.
  std::optional<Ints> static_shape() const { return has_rank() ? literals(dims()) : std::nullopt; }
  /// A tensor's number of elements.
  Dim count() const { return has_rank() ? product(dims()) : Dim(); }
  /// A small tensor's tracked elements, in row-major order; null if none is known.
  const Dims* elements() const;

  /// True if both say the same, which for unknown dims does not make the sizes equal.
  friend constexpr bool operator==(Type, Type) = default;
  /// A hash that agrees with equality.
  friend std::size_t hash_value(Type type) { return reinterpret_cast<std::uintptr_t>(type.interned_); }

 private:
  friend class TypeTable;
  explicit Type(const detail::InternedType* interned) : interned_(interned) {}
  const detail::InternedType* interned_ = nullptr;
};

/// The type of every value.
struct AnyType {};

/// A scalar. A `value` that is a lone symbol makes a parameter or binding that symbol's definition.
struct PrimType {
  DType dtype = DType::i64;
  Dim value{};
};

/// A run-time shape. `variable` is a lone symbol by which tensor types can refer to this very shape, or unknown.
struct ShapeType {
  std::optional<Dims> dims{};
  Dim variable{};
};

/// Where a tensor lives.
struct Device {
  std::string target;
  std::int64_t id = 0;
  std::string memory_scope{};

  /// Devices are equal if all three parts are.
  friend bool operator==(const Device&, const Device&) = default;
};

/// How a tensor is spread over a mesh of devices.
struct Distribution {
  std::vector<std::int64_t> mesh_shape;
  std::vector<std::int64_t> device_ids;
  /// For each axis of the mesh, the tensor axis that is sharded along it; nothing where the tensor is replicated.
  std::vector<std::optional<std::int64_t>> placement;

  /// Distributions are equal if mesh and placement are.
  friend bool operator==(const Distribution&, const Distribution&) = default;
};

/// A tensor. Each part may be unknown.
struct TensorType {
  DType dtype = DType::unknown;
  std::optional<Dims> dims{};
  /// The values of a small integer or boolean tensor of static shape. Single ones may be unknown.
  std::optional<Dims> elements{};
  /// The `ShapeType::variable` that gives the shape, or unknown.
  Dim shape_variable{};
  std::shared_ptr<const Device> device{};
  std::shared_ptr<const Distribution> distribution{};
};

/// A fixed number of values.
struct TupleType {
  std::vector<Type> fields;
};

/// Any number of values. An unknown dim of `element` may differ from one to the next.
struct SequenceType {
  Type element;
};

/// A value or none.
struct OptionalType {
  Type element;
};

/// Computes an opaque function's result type from the types of a call's arguments and its type arguments.
using ResultRule = Type (*)(TypeTable&, Span<Type> arguments, Span<Type> type_arguments);

/// A function. Without `parameters` it is opaque, and returns what `rule` says, or else `result`.
struct FunctionType {
  std::optional<std::vector<Type>> parameters{};
  Type result{};
  bool pure = true;
  ResultRule rule = nullptr;
};

namespace detail {

struct InternedType {
  TypeKind kind;
};

inline bool identical_dims(const std::optional<Dims>& a, const std::optional<Dims>& b) {
  if (!a || !b) return !a && !b;
  return std::equal(a->begin(), a->end(), b->begin(), b->end(), [](Dim x, Dim y) { return identical(x, y); });
}

template <class T>
bool same_pointee(const std::shared_ptr<const T>& a, const std::shared_ptr<const T>& b) {
  return a == b || (a && b && *a == *b);
}

// Lets a table find a type by its fields.
struct TypeKey {
  const TypeKind* kind;

  friend bool operator==(TypeKey left, TypeKey right) {
    const TypeKind& other = *right.kind;
    return left.kind->index() == other.index() &&
           visit(
               *left.kind, [](const AnyType&) { return true; },
               [&](const PrimType& a) {
                 const auto& b = std::get<PrimType>(other);
                 return a.dtype == b.dtype && identical(a.value, b.value);
               },
               [&](const ShapeType& a) {
                 const auto& b = std::get<ShapeType>(other);
                 return identical_dims(a.dims, b.dims) && identical(a.variable, b.variable);
               },
               [&](const TensorType& a) {
                 const auto& b = std::get<TensorType>(other);
                 return a.dtype == b.dtype && identical_dims(a.dims, b.dims) &&
                        identical_dims(a.elements, b.elements) && identical(a.shape_variable, b.shape_variable) &&
                        same_pointee(a.device, b.device) && same_pointee(a.distribution, b.distribution);
               },
               [&](const TupleType& a) { return a.fields == std::get<TupleType>(other).fields; },
               [&](const FunctionType& a) {
                 const auto& b = std::get<FunctionType>(other);
                 return a.parameters == b.parameters && a.result == b.result && a.pure == b.pure && a.rule == b.rule;
               },
               [&]<class Wrapper>(const Wrapper& a) { return a.element == std::get<Wrapper>(other).element; });
  }

  friend std::size_t hash_value(TypeKey key) {
    return visit(
        *key.kind, [](const AnyType&) { return std::size_t{0}; },
        [](const PrimType& type) { return hash_of(type.dtype, type.value); },
        [](const ShapeType& type) { return hash_of(type.dims, type.variable); },
        [](const TensorType& type) { return hash_of(type.dtype, type.dims, type.elements, type.shape_variable); },
        [](const TupleType& type) { return hash_of(type.fields); },
        [](const FunctionType& type) { return hash_of(type.parameters, type.result); },
        [](const auto& wrapper) { return hash_of(wrapper.element); });
  }
};

}  // namespace detail

/// True if tensors of this element type and number of elements have their values tracked.
inline bool is_trackable(DType dtype, Dim count) {
  return (is_integer(dtype) || dtype == DType::boolean) && count.literal() && count.offset() >= 0 &&
         count.offset() <= limits::tracked_elements;
}

/// Owns types. A `Type` lives as long as the table that made it.
class TypeTable {
 public:
  /// An empty table.
  TypeTable() = default;
  /// Types point into the table, so it stays in place.
  TypeTable(const TypeTable&) = delete;
  /// Types point into the table, so it stays in place.
  TypeTable& operator=(const TypeTable&) = delete;

  /// The type with these fields. Tracked elements that say nothing, or do not fit the shape, are dropped.
  [[gnu::noinline]] Type get(TypeKind kind) {
    if (std::holds_alternative<AnyType>(kind)) return {};
    if (auto* tensor = std::get_if<TensorType>(&kind); tensor != nullptr && tensor->elements) {
      const Dims& elements = *tensor->elements;
      const Dim count = std::ssize(elements);
      const bool informative = elements.empty() || std::ranges::any_of(elements, std::mem_fn(&Dim::is_known));
      const auto shape = tensor->dims ? literals(*tensor->dims) : std::nullopt;
      const bool fits = shape && element_count(*shape) == std::ssize(elements);
      if (!informative || !fits || !is_trackable(tensor->dtype, count)) tensor->elements.reset();
    }
    if (const auto found = index_.find({&kind}); found != index_.end()) return Type(found->second);
    const detail::InternedType& kept = types_.emplace_back(detail::InternedType{std::move(kind)});
    index_.emplace(detail::TypeKey{&kept.kind}, &kept);
    return Type(&kept);
  }

  /// A tensor of unknown rank.
  [[gnu::noinline]] Type tensor(DType dtype) { return get(TensorType{dtype}); }
  /// A tensor with these dims.
  [[gnu::noinline]] Type tensor(DType dtype, Span<Dim> dims) { return get(TensorType{dtype, to<Dims>(dims)}); }
  /// A small tensor with tracked elements.
  [[gnu::noinline]] Type tensor(DType dtype, Span<Dim> dims, Span<Dim> elements) {
    return get(TensorType{dtype, to<Dims>(dims), to<Dims>(elements)});
  }
  /// A tensor of known rank and unknown dims.
  Type ranked(DType dtype, std::size_t rank) {
    return rank <= limits::rank ? tensor(dtype, Dims(rank)) : tensor(dtype);
  }
  /// A tensor with the shape of `model`, as far as that is known, and other elements.
  [[gnu::noinline]] Type like(Type model, DType dtype) {
    return model.has_rank() ? tensor(dtype, model.dims()) : tensor(dtype);
  }
  /// A tensor with the shape and element type of `model`, and other elements.
  Type like(Type model) { return like(model, model.dtype()); }
  /// A tuple.
  [[gnu::noinline]] Type tuple(Span<Type> fields) { return get(TupleType{to<std::vector<Type>>(fields)}); }
  /// The type of several results: that of the only one, or else a tuple.
  Type results(Span<Type> fields) { return fields.size() == 1 ? fields.front() : tuple(fields); }

  /// The type of a constant. Only a tensor small enough to track is read.
  [[gnu::noinline]] Type of(const Tensor& value) {
    TensorType type{value.dtype(), to<Dims>(value.shape())};
    if (is_trackable(value.dtype(), value.count())) {
      if (const auto values = to_ints(value)) type.elements = to<Dims>(*values);
    }
    return get(std::move(type));
  }

 private:
  std::deque<detail::InternedType> types_;
  HashMap<detail::TypeKey, const detail::InternedType*> index_;
};

inline const TypeKind& Type::cases() const {
  static const TypeKind any;
  return interned_ != nullptr ? interned_->kind : any;
}

template <class Kind>
const Kind* Type::as() const {
  if constexpr (std::is_same_v<Kind, AnyType>) return std::get_if<Kind>(&cases());
  return is_any() ? nullptr : std::get_if<Kind>(&interned_->kind);
}

inline DType Type::dtype() const {
  const auto* tensor = as<TensorType>();
  return tensor != nullptr ? tensor->dtype : DType::unknown;
}

inline bool Type::has_rank() const {
  const auto* tensor = as<TensorType>();
  return tensor != nullptr && tensor->dims;
}

inline Span<Dim> Type::dims() const {
  const auto* tensor = as<TensorType>();
  return tensor != nullptr && tensor->dims ? Span<Dim>(*tensor->dims) : Span<Dim>();
}

inline const Dims* Type::elements() const {
  const auto* tensor = as<TensorType>();
  return tensor != nullptr && tensor->elements ? &*tensor->elements : nullptr;
}

/// The tensor that a type pins down completely, by literal tracked elements; else absent.
inline Tensor constant_of(Type type) {
  const auto values = type.elements() != nullptr ? literals(*type.elements()) : std::nullopt;
  return values ? from_ints(type.dtype(), *type.static_shape(), *values) : Tensor();
}

}  // namespace pleat
