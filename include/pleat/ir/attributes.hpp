// The attributes of a call: a generic list, and its typed view as an operator's struct.
#pragma once

#include <bit>

#include "pleat/ir/ids.hpp"
#include "pleat/ir/type.hpp"
#include "pleat/support/reflect.hpp"

namespace pleat {

/// Stands for an attribute of the enclosing function, whose value each call of it supplies.
struct AttributeReference {
  std::string name;
  /// What sort of value it stands for, such as `float` or `ints`.
  std::string kind{};
};

/// A value of a kind that pleat only carries along, as its encoded bytes.
struct OpaqueAttribute {
  std::string bytes;
};

/// What an attribute can hold.
using AttributeValue =
    std::variant<std::int64_t, float, std::string, Tensor, Type, RegionId, Ints, std::vector<float>,
                 std::vector<std::string>, std::vector<RegionId>, AttributeReference, OpaqueAttribute>;

/// A named value.
struct Attribute {
  std::string name;
  AttributeValue value;
  /// The record that it was read from, which a writer copies. Leave it out of a new or changed attribute.
  OriginId origin{};
};

namespace detail {

// Floats compare by their bits, so that 0.0 and -0.0 stay apart.
inline std::string_view bits_of(const std::vector<float>& values) {
  return {reinterpret_cast<const char*>(values.data()), values.size() * sizeof(float)};
}
inline std::uint32_t comparable(float value) { return std::bit_cast<std::uint32_t>(value); }
inline std::string_view comparable(const std::vector<float>& values) { return bits_of(values); }
inline std::string_view comparable(const AttributeReference& reference) { return reference.name; }
inline std::string_view comparable(const OpaqueAttribute& opaque) { return opaque.bytes; }
template <class T>
const T& comparable(const T& value) {
  return value;  // NOLINT(bugprone-return-const-ref-from-parameter): it is used within the caller's expression
}

}  // namespace detail

/// True if both are of one kind and have the same bits. Types and regions compare by identity.
inline bool identical(const AttributeValue& a, const AttributeValue& b) {
  return a.index() == b.index() &&
         visit(
             a, [&](const Tensor& tensor) { return identical(tensor, std::get<Tensor>(b)); },
             [&]<class T>(const T& value) { return detail::comparable(value) == detail::comparable(std::get<T>(b)); });
}

/// An immutable list of attributes, cheap to copy.
class Attributes {
 public:
  /// No attributes.
  Attributes() = default;
  /// These attributes, in this order.
  Attributes(std::initializer_list<Attribute> items) : Attributes(std::vector<Attribute>(items)) {}
  /// These attributes, in this order.
  explicit Attributes(std::vector<Attribute> items) {
    if (items.empty()) return;
    auto list = std::make_shared<List>();
    list->items = std::move(items);
    for (const Attribute& item : list->items) {
      list->has_references |= std::holds_alternative<AttributeReference>(item.value);
      if (const auto* region = std::get_if<RegionId>(&item.value)) list->regions.push_back(*region);
      if (const auto* regions = std::get_if<std::vector<RegionId>>(&item.value)) {
        list->regions.insert(list->regions.end(), regions->begin(), regions->end());
      }
      list->hash += hash_of(item.name, item.value.index(), hash_of_value(item.value));
    }
    list_ = std::move(list);
  }

  /// The attributes in order.
  Span<Attribute> items() const { return list_ ? Span<Attribute>(list_->items) : Span<Attribute>(); }
  /// The value of the attribute called `name`, or null.
  const AttributeValue* find(std::string_view name) const {
    for (const Attribute& item : items()) {
      if (item.name == name) return &item.value;
    }
    return nullptr;
  }
  /// True if any value is an `AttributeReference`.
  bool has_references() const { return list_ && list_->has_references; }
  /// The regions among the values, in order.
  Span<RegionId> regions() const { return list_ ? Span<RegionId>(list_->regions) : Span<RegionId>(); }

  /// True if both have the same names with identical values, in any order.
  friend bool operator==(const Attributes& a, const Attributes& b) {
    if (a.list_ == b.list_) return true;
    if (hash_value(a) != hash_value(b) || a.items().size() != b.items().size()) return false;
    return std::ranges::all_of(a.items(), [&](const Attribute& item) {
      const AttributeValue* other = b.find(item.name);
      return other != nullptr && identical(item.value, *other);
    });
  }
  /// A hash that agrees with equality. It leaves out types and regions, so it is the same in every module.
  friend std::size_t hash_value(const Attributes& attributes) { return attributes.list_ ? attributes.list_->hash : 0; }

 private:
  struct List {
    std::vector<Attribute> items;
    std::vector<RegionId> regions;
    std::size_t hash = 0;
    bool has_references = false;
  };

  static std::size_t hash_of_value(const AttributeValue& value) {
    return visit(
        value,
        [](const Tensor& tensor) {
          return tensor.count() <= limits::tracked_elements ? content_hash(tensor) : hash_of(tensor.shape());
        },
        [](const Type&) { return std::size_t{0}; }, [](const RegionId&) { return std::size_t{0}; },
        [](const std::vector<RegionId>& regions) { return regions.size(); },
        [](const auto& other) { return hash_of(detail::comparable(other)); });
  }

  std::shared_ptr<const List> list_;
};

/// `attributes` with each reference replaced by the attribute of that name in `given`, or else in `defaults`. One that
/// is in neither is left out.
inline Attributes resolve_references(const Attributes& attributes, const Attributes& given,
                                     const Attributes& defaults) {
  if (!attributes.has_references()) return attributes;
  std::vector<Attribute> items;
  for (const Attribute& item : attributes.items()) {
    const auto* reference = std::get_if<AttributeReference>(&item.value);
    const AttributeValue* value = reference != nullptr ? given.find(reference->name) : &item.value;
    if (value == nullptr) value = defaults.find(reference->name);
    if (value != nullptr) items.push_back({item.name, *value, reference != nullptr ? OriginId() : item.origin});
  }
  return Attributes(std::move(items));
}

namespace detail {

template <class T>
bool read_field(T& member, const AttributeValue& value) {
  const auto* held = std::get_if<T>(&value);
  if (held != nullptr) member = *held;
  return held != nullptr;
}

template <class T>
bool read_field(std::optional<T>& member, const AttributeValue& value) {
  return read_field(member.emplace(), value);
}

// A member of an operator's struct with its type erased, so that one loop reads the attributes of all operators.
struct FieldSlot {
  template <class T>
  FieldSlot(std::string_view field_name, T& target) : name(field_name), member(&target), read(read_as<T>) {}

  template <class T>
  static bool read_as(void* target, const AttributeValue& value) {
    return read_field(*static_cast<T*>(target), value);
  }

  std::string_view name;
  void* member;
  bool (*read)(void*, const AttributeValue&);
};

// Returns the first attribute that fits no slot, or null.
[[gnu::noinline]] inline const Attribute* read_slots(const Attributes& attributes,
                                                     std::initializer_list<FieldSlot> slots) {
  for (const Attribute& item : attributes.items()) {
    const FieldSlot* slot = slots.begin();
    while (slot != slots.end() && slot->name != item.name) ++slot;
    if (slot == slots.end() || !slot->read(slot->member, item.value)) return &item;
  }
  return nullptr;
}

// Returns the first attribute that fits no field, or null.
template <class Op>
[[gnu::noinline]] const Attribute* read_fields(Op& op, const Attributes& attributes) requires Reflected<Op> {
  return Op::fields([&](auto... all) { return read_slots(attributes, {FieldSlot(all.name, op.*all.member)...}); });
}

template <class Op>
const Attribute* read_fields(Op& /*op*/, const Attributes& attributes) {
  return read_slots(attributes, {});
}

[[gnu::cold, gnu::noinline]] inline Failure unreadable(const Attribute& item) {
  return decline("the attribute ", in_quotes(item.name), " is unknown or has the wrong type");
}

template <class T>
[[gnu::noinline]] void write_field(std::vector<Attribute>& items, std::string_view name, const T& member,
                                   const T& initial) {
  if (!identical(AttributeValue(member), AttributeValue(initial))) items.push_back({std::string(name), member});
}

template <class T>
[[gnu::noinline]] void write_field(std::vector<Attribute>& items, std::string_view name, const std::optional<T>& member,
                                   const std::optional<T>& /*initial*/) {
  if (member) items.push_back({std::string(name), *member});
}

}  // namespace detail

/// The struct `Op` filled in from `attributes`; absent ones keep their default. A field has the type of an
/// `AttributeValue` case, or is an `optional` of one. An unknown or mistyped attribute is a failure.
template <class Op>
Result<Op> read_attributes(const Attributes& attributes) {
  Op op{};
  if (const Attribute* misfit = detail::read_fields(op, attributes)) return detail::unreadable(*misfit);
  return op;
}

/// The fields of `op` that differ from their defaults, as a list.
template <class Op>
Attributes attributes_of([[maybe_unused]] const Op& op) {
  if constexpr (Reflected<Op>) {
    std::vector<Attribute> items;
    const Op initial{};
    boost::hana::for_each(Op::fields(boost::hana::make_tuple), [&](const auto& entry) {
      detail::write_field(items, entry.name, op.*entry.member, initial.*entry.member);
    });
    return Attributes(std::move(items));
  } else {
    return {};
  }
}

}  // namespace pleat
