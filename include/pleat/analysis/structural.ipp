// Walking two programs side by side, and hashing one.
#pragma once

#include "pleat/ir/type_relations.hpp"

namespace pleat {
namespace detail {

// Walks two programs side by side, pairing up what they define.
class StructuralComparison {
 public:
  StructuralComparison(const Module& left, const Module& right) : left_(left), right_(right) {}

  bool same(const Function& a, const Function& b) {
    const auto flags = [](const Function& f) { return std::tie(f.is_public, f.pure, f.force_pure, f.num_input); };
    if (flags(a) != flags(b) || !same(a.defaults, b.defaults) || !a.body != !b.body) return false;
    if (a.body) return same(a.body, b.body) && same(a.type, b.type);
    return (a.kernel ? b.kernel && a.kernel->structure() == b.kernel->structure() : !b.kernel) && same(a.type, b.type);
  }

 private:
  bool same(RegionId a, RegionId b) {
    const std::size_t outer = symbols_.mark();
    // All parameters define before any of them uses.
    const NodeIds ours = left_.parameters(a);
    const NodeIds theirs = right_.parameters(b);
    for (std::size_t i = 0; i < std::min(ours.size(), theirs.size()); ++i) {
      symbols_.pair_up(left_[ours[i]].type, right_[theirs[i]].type);
    }
    NodeId x = left_[a].first;
    NodeId y = right_[b].first;
    for (; x && y; x = left_.next(x), y = right_.next(y)) {
      partners_[x] = y;
      if (!same(x, y)) return false;
    }
    symbols_.release_to(outer);
    return !x && !y;
  }

  bool same(NodeId x, NodeId y) {
    const Node& a = left_[x];
    const Node& b = right_[y];
    const auto paired = [&](NodeId p, NodeId q) { return p ? q && partners_.get(p) == q : !q; };
    return a.kind.index() == b.kind.index() && a.dataflow == b.dataflow &&
           std::ranges::equal(left_.operands(x), right_.operands(y), paired) &&
           visit(a, [&]<class Kind>(const Kind& kind) { return same_fields(kind, *b.as<Kind>()); }) &&
           same(a.type, b.type);
  }

  bool same(Type a, Type b) { return symbols_.same(right_.context().types(), a, b); }

  bool same(const Attributes& a, const Attributes& b) {
    return a.items().size() == b.items().size() && std::ranges::all_of(a.items(), [&](const Attribute& item) {
             const AttributeValue* other = b.find(item.name);
             if (other == nullptr || other->index() != item.value.index()) return false;
             return visit(
                 item.value, [&](const Type& type) { return same(type, std::get<Type>(*other)); },
                 [&](const RegionId& region) { return same(region, std::get<RegionId>(*other)); },
                 [&](const std::vector<RegionId>& regions) {
                   return std::ranges::equal(regions, std::get<std::vector<RegionId>>(*other),
                                             [&](RegionId x, RegionId y) { return same(x, y); });
                 },
                 [&](const auto&) { return identical(item.value, *other); });
           });
  }

  // Where the elements are not available, the type is all there is to compare.
  static bool same(const Tensor& a, const Tensor& b) {
    if (!a || !b || a.is_readable() || b.is_readable()) return identical(a, b);
    return a.dtype() == b.dtype() && a.shape() == b.shape();
  }

  static bool same(const Operator* a, const Operator* b) {
    return a->name == b->name && a->domain == b->domain && a->version == b->version;
  }

  static bool same_fields(const Parameter& a, const Parameter& b) { return same(a.default_value, b.default_value); }
  static bool same_fields(const Constant& a, const Constant& b) { return same(a.value, b.value); }
  static bool same_fields(const External& a, const External& b) { return a.symbol == b.symbol; }
  static bool same_fields(const OperatorValue& a, const OperatorValue& b) { return same(a.op, b.op); }
  static bool same_fields(const Projection& a, const Projection& b) { return a.index == b.index; }
  static bool same_fields(const Scalar& a, const Scalar& b) {
    const auto bits = [](const Scalar& scalar) {
      const auto* real = std::get_if<double>(&scalar.value);
      return real != nullptr ? std::optional(std::bit_cast<std::uint64_t>(*real)) : std::nullopt;
    };
    return bits(a) == bits(b);
  }
  bool same_fields(const Global& a, const Global& b) const {
    return qualified_name(left_[a.function]) == qualified_name(right_[b.function]);
  }
  bool same_fields(const Call& a, const Call& b) { return same(a.op, b.op) && same_call(a, b); }
  bool same_fields(const Apply& a, const Apply& b) { return same_call(a, b); }
  bool same_fields(const If& a, const If& b) {
    return same(a.then_region, b.then_region) && same(a.else_region, b.else_region);
  }
  bool same_fields(const Lambda& a, const Lambda& b) {
    return a.pure == b.pure && a.force_pure == b.force_pure && same(a.body, b.body);
  }
  // The operands and the type say all there is about the other kinds.
  template <class Kind>
  static bool same_fields(const Kind& /*a*/, const Kind& /*b*/) {
    return true;
  }

  template <class Kind>
  bool same_call(const Kind& a, const Kind& b) {
    return a.result_count == b.result_count && same(a.attributes, b.attributes) &&
           same(a.type_arguments, b.type_arguments);
  }

  const Module& left_;
  const Module& right_;
  SideTable<NodeId, NodeId> partners_;
  SymbolPairing symbols_;
};

// Attributes have no order, so a walk that must not depend on it takes their regions by name.
inline SmallVector<RegionId, 2> regions_by_name(const NodeKind& kind) {
  if (attributes_in(kind).regions().size() < 2) return regions_in(kind);
  auto items = to<std::vector<Attribute>>(attributes_in(kind).items());
  std::ranges::sort(items, {}, &Attribute::name);
  return to<SmallVector<RegionId, 2>>(Attributes(std::move(items)).regions());
}

inline std::size_t hash_region(const Module& module, RegionId region, SideTable<NodeId, std::size_t>& positions,
                               std::size_t& count) {
  std::size_t hash = 0;
  for (NodeId id = module[region].first; id; id = module.next(id)) {
    const Node& node = module[id];
    positions[id] = ++count;
    hash = hash_of(hash, node.kind.index(), node.type.dtype(), node.type.static_shape(), attributes_in(node.kind));
    for (const NodeId operand : module.operands(id)) hash = hash_of(hash, operand ? positions.get(operand) : 0);
    if (const auto* call = node.as<Call>()) hash = hash_of(hash, call->op->name);
    if (const auto* constant = node.as<Constant>()) hash = hash_of(hash, content_hash(constant->value));
    if (const auto* projection = node.as<Projection>()) hash = hash_of(hash, projection->index);
    for (const RegionId inner : regions_by_name(node.kind)) {
      hash = hash_of(hash, hash_region(module, inner, positions, count));
    }
  }
  return hash;
}

}  // namespace detail

PLEAT_DECL bool structurally_equal(const Module& left, FunctionId a, const Module& right, FunctionId b) {
  return detail::StructuralComparison(left, right).same(left[a], right[b]);
}

PLEAT_DECL bool structurally_equal(const Module& left, const Module& right) {
  return left.functions().size() == right.functions().size() &&
         std::ranges::all_of(left.functions(), [&](FunctionId a) {
           const FunctionId b = right.find(qualified_name(left[a]));
           return b && structurally_equal(left, a, right, b);
         });
}

PLEAT_DECL std::size_t structural_hash(const Module& module, FunctionId id) {
  const Function& function = module[id];
  if (!function.body) return hash_of(function.kernel ? function.kernel->structure() : "");
  SideTable<NodeId, std::size_t> positions;
  std::size_t count = 0;
  return detail::hash_region(module, function.body, positions, count);
}

PLEAT_DECL std::size_t structural_hash(const Module& module) {
  std::size_t hash = 0;
  for (const FunctionId id : module.functions())
    hash += hash_of(qualified_name(module[id]), structural_hash(module, id));
  return hash;
}

}  // namespace pleat
