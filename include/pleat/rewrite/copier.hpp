// Copying code, with fresh values and symbols.
#pragma once

#include "pleat/analysis/call_graph.hpp"
#include "pleat/analysis/symbols.hpp"
#include "pleat/ir/builder.hpp"

namespace pleat {

/// `kind` with `change_dim(Dim)` applied to the dims that it states, and `change_type(Type)` to the types; nothing if
/// that changes none.
template <class ChangeDim, class ChangeType>
std::optional<NodeKind> map_stated(const NodeKind& kind, ChangeDim change_dim, ChangeType change_type) {
  using Changed = std::optional<NodeKind>;
  const auto with_type = [&]<class Kind>(const Kind& fields, Type Kind::*member) -> Changed {
    const Type type = (fields.*member).is_any() ? Type() : change_type(fields.*member);
    if (type == fields.*member) return std::nullopt;
    Kind changed = fields;
    changed.*member = type;
    return changed;
  };
  return visit(
      kind,
      [&](const ShapeLiteral& shape) -> Changed {
        ShapeLiteral changed = shape;
        for (Dim& dim : changed.dims) dim = change_dim(dim);
        return provably_equal(changed.dims, shape.dims) ? Changed() : changed;
      },
      [&](const Scalar& scalar) -> Changed {
        const auto* dim = std::get_if<Dim>(&scalar.value);
        return dim == nullptr || change_dim(*dim) == *dim ? Changed() : Scalar{scalar.dtype, change_dim(*dim)};
      },
      [&](const External& external) { return with_type(external, &External::type); },
      [&](const MatchCast& cast) { return with_type(cast, &MatchCast::target); },
      [&](const Call& call) { return with_type(call, &Call::type_arguments); },
      [&](const Apply& apply) { return with_type(apply, &Apply::type_arguments); },
      [](const auto&) { return Changed(); });
}

/// What stands for each node in a copy. Nodes without an entry stand for themselves.
using Counterparts = SideTable<NodeId, std::optional<NodeId>>;

/// Copies nodes to where a builder stands.
class Copier {
 public:
  /// What a copy is for.
  enum class Mode : std::uint8_t {
    /// It is structurally equal to the original.
    exact,
    /// It stands for one call: attribute references are resolved, and types are inferred anew.
    instance,
  };

  /// The values of the original's symbols. All others, but those in `shared`, are replaced by fresh ones.
  SymbolValues symbols;
  /// The symbols that the original captures.
  HashSet<const Atom*> shared;
  /// For an instance, the attributes of the call and the defaults of the function.
  Attributes given;
  Attributes defaults;

  /// A copier that notes what it has made in `counterparts`.
  Copier(Builder& builder, Counterparts& counterparts, Mode mode)
      : builder_(builder), module_(builder.module()), counterparts_(counterparts), mode_(mode) {}

  /// What stands for the operands of `id`.
  NodeIds operands_of(NodeId id) const {
    NodeIds operands = module_.operands(id);
    for (NodeId& operand : operands) operand = counterparts_.get(operand).value_or(operand);
    return operands;
  }

  /// `type` as the copy has it.
  Type carry(Type type) {
    const auto renew_each = [&](const Atom& symbol) { renew(symbol); };
    for_each_symbol(type, renew_each, Functions::enter);
    return symbols.empty() ? type : substitute(builder_.types(), type, symbols, Others::stay, Functions::enter);
  }

  /// Adds a copy of a node that is no `Return`, with its regions.
  NodeId copy(NodeId id) {
    Node node = module_[id];
    const auto carry_dim = [&](Dim dim) {
      for_each_symbol(dim, [&](const Atom& symbol) { renew(symbol); });
      return substitute(dim, symbols, Others::stay);
    };
    if (auto kind = map_stated(node.kind, carry_dim, [&](Type type) { return carry(type); }))
      node.kind = std::move(*kind);
    node.type = mode_ == Mode::exact || may_know_more(node) ? carry(node.type) : Type();
    if (mode_ == Mode::instance) {
      node.owns_name = false;
      node.declaration = {};
      if (node.provenance == Provenance::original) node.provenance = Provenance::moved;
    }
    builder_.set_dataflow(node.dataflow);
    if (node.as<Lambda>() != nullptr) return copy_lambda(id, std::move(node));
    if (auto* branch = std::get_if<If>(&node.kind)) *branch = {copy(branch->then_region), copy(branch->else_region)};
    if (auto* call = std::get_if<Call>(&node.kind)) call->attributes = carry(call->attributes);
    if (auto* apply = std::get_if<Apply>(&node.kind)) apply->attributes = carry(apply->attributes);
    const NodeIds operands = operands_of(id);
    const NodeId made = mode_ == Mode::exact ? builder_.insert(std::move(node), operands)
                                             : builder_.add_unchecked(std::move(node), operands);
    counterparts_[id] = made;
    return made;
  }

  /// Adds copies of all of a region but its `Return`, and gives what stands for the results.
  NodeIds copy_body(RegionId region) {
    builder_.label_like(region);
    for (NodeId id = module_[region].first; id != module_[region].last; id = module_.next(id)) copy(id);
    return operands_of(module_[region].last);
  }

 private:
  void renew(const Atom& symbol) {
    if (symbols.contains(&symbol) || shared.contains(&symbol)) return;
    symbols.dims[&symbol] = module_.context().dims().symbol(symbol.name, symbol.bounds);
  }

  RegionId copy(RegionId region) {
    return builder_.nested([&] { return copy_body(region); });
  }

  NodeId copy_lambda(NodeId id, Node node) {
    return builder_.insert_lambda(std::move(node), [&](NodeId self) {
      counterparts_[id] = self;
      return copy_body(module_[id].as<Lambda>()->body);
    });
  }

  Attributes carry(const Attributes& attributes) {
    const auto resolved = [&](const Attributes& all) {
      return mode_ == Mode::instance ? resolve_references(all, given, defaults) : all;
    };
    if (attributes.regions().empty()) return resolved(attributes);
    auto items = to<std::vector<Attribute>>(attributes.items());
    for (Attribute& item : items) {
      if (auto* region = std::get_if<RegionId>(&item.value)) *region = copy(*region);
      if (auto* regions = std::get_if<std::vector<RegionId>>(&item.value)) {
        for (RegionId& region : *regions) region = copy(region);
      }
    }
    return resolved(Attributes(std::move(items)));
  }

  Builder& builder_;
  const Module& module_;
  Counterparts& counterparts_;
  Mode mode_;
};

/// Adds a structurally equal copy of a graph function, called `name`, whose values and symbols are its own.
inline FunctionId copy_function(Builder& builder, FunctionId original, std::string name) {
  Counterparts counterparts;
  Copier copier(builder, counterparts, Copier::Mode::exact);
  Function function = builder.module()[original];
  function.name = std::move(name);
  function.type = copier.carry(function.type);
  return builder.add_function(std::move(function), [&] { return copier.copy_body(builder.module()[original].body); });
}

/// Adds a structurally equal copy of a binding, such as a function literal, where `builder` stands. What the original
/// captures, symbols included, is shared; all that it defines is fresh.
inline NodeId copy_binding(Builder& builder, NodeId original) {
  const Module& module = builder.module();
  Counterparts counterparts;
  Copier copier(builder, counterparts, Copier::Mode::exact);
  for (NodeId holder = original; holder; holder = module[module.region_of(holder)].owner) {
    for (NodeId id = module.previous(holder); id; id = module.previous(id)) {
      for_each_symbol(module[id].type, [&](const Atom& symbol) { copier.shared.insert(&symbol); });
    }
  }
  return copier.copy(original);
}

}  // namespace pleat
