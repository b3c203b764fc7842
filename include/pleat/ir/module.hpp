// The module: flat storage of functions, regions and nodes, with their order and use lists.
#pragma once

#include "pleat/ir/function.hpp"
#include "pleat/ir/node.hpp"
#include "pleat/ir/origin.hpp"

namespace pleat {

/// A program. It copies as a value; copies share tensors and the context. Build it with a `Builder` and change it
/// with a `Rewriter`: the editing members here keep the links right, but not the types.
class Module {
 public:
  /// An empty module. `context` must outlive it.
  explicit Module(Context& context) : context_(&context) {}

  /// The owner of its operators and types.
  Context& context() const { return *context_; }

  /// A node. An erased one keeps its name and operands.
  const Node& operator[](NodeId id) const { return slots_[id].node; }
  /// A region.
  const Region& operator[](RegionId id) const { return regions_[id]; }
  /// A function.
  const Function& operator[](FunctionId id) const { return functions_[id]; }
  /// An origin.
  const Origin& operator[](OriginId id) const { return origins_[id]; }

  /// The functions in the order they were added.
  const std::vector<FunctionId>& functions() const { return function_order_; }
  /// The function with this qualified name, or none.
  FunctionId find(std::string_view name) const {
    const auto found = function_index_.find(std::string(name));
    return found != function_index_.end() ? found->second : FunctionId();
  }
  /// False once a function is removed.
  bool contains(FunctionId id) const { return id.index < functions_.size() && !removed_.get(id); }
  /// The function that a node stands in.
  const Function& function_of(NodeId id) const { return functions_[regions_[region_of(id)].function]; }

  /// One more than the highest node index so far.
  std::uint32_t node_limit() const { return slots_.size(); }
  /// False once a node is erased.
  bool is_alive(NodeId id) const { return static_cast<bool>(slots_[id].region); }
  /// The region that a node stands in.
  RegionId region_of(NodeId id) const { return slots_[id].region; }
  /// The node after `id` in its region, or none.
  NodeId next(NodeId id) const { return slots_[id].next; }
  /// The node before `id` in its region, or none.
  NodeId previous(NodeId id) const { return slots_[id].previous; }
  /// True if `a` stands before `b`, which is in the same region.
  bool precedes(NodeId a, NodeId b) const { return slots_[a].order < slots_[b].order; }
  /// The nodes that stand directly in a region, in order.
  std::vector<NodeId> nodes(RegionId region) const {
    std::vector<NodeId> all;
    for (NodeId id = regions_[region].first; id; id = next(id)) all.push_back(id);
    return all;
  }
  /// A region's parameters.
  NodeIds parameters(RegionId region) const {
    NodeIds all;
    for (NodeId id = regions_[region].first; id && (*this)[id].as<Parameter>() != nullptr; id = next(id)) {
      all.push_back(id);
    }
    return all;
  }
  /// The values that a finished region returns.
  NodeIds results(RegionId region) const { return operands(regions_[region].last); }

  /// The number of operands, omitted ones included.
  std::size_t operand_count(NodeId id) const { return slots_[id].operand_count; }
  /// Operand `i`; none if it is omitted or past the last.
  NodeId operand(NodeId id, std::size_t i) const {
    return i < operand_count(id) ? uses_[use_at(id, i)].value : NodeId();
  }
  /// All operands.
  NodeIds operands(NodeId id) const {
    NodeIds all;
    for (std::size_t i = 0; i < operand_count(id); ++i) all.push_back(uses_[use_at(id, i)].value);
    return all;
  }
  /// How many operands name this node.
  std::size_t use_count(NodeId id) const { return slots_[id].use_count; }
  /// True if some region returns this node.
  bool is_returned(NodeId id) const { return slots_[id].return_count > 0; }
  /// The nodes that read `id`, once for each use, in no particular order.
  NodeIds users(NodeId id) const {
    NodeIds all;
    for (UseId use = slots_[id].first_use; use; use = uses_[use].next) all.push_back(uses_[use].user);
    return all;
  }

  /// The file that it was read from, or null.
  const std::shared_ptr<const SourceFile>& source() const { return source_; }
  /// Ties the module to the file that its records and names point into.
  void set_source(std::shared_ptr<const SourceFile> source) { source_ = std::move(source); }
  /// Where the module as a whole came from.
  OriginId origin() const { return origin_; }
  /// Says where the module as a whole came from.
  void set_origin(OriginId origin) { origin_ = origin; }
  /// Stores an origin.
  OriginId add_origin(const Origin& origin) { return origins_.add(origin); }

  /// Adds a function. Its qualified name must be new.
  FunctionId add_function(Function function) {
    const std::string name = qualified_name(function);
    if (find(name)) fail("the function ", in_quotes(name), " is defined twice");
    function_order_.push_back(functions_.add(std::move(function)));
    return function_index_[name] = function_order_.back();
  }
  /// Removes functions. Their nodes must be gone already.
  void remove_functions(Span<FunctionId> ids) {
    for (const FunctionId id : ids) {
      removed_[id] = true;
      function_index_.erase(qualified_name(functions_[id]));
    }
    std::erase_if(function_order_, [&](FunctionId id) { return removed_.get(id); });
  }
  /// Adds an empty region.
  RegionId add_region(FunctionId function, RegionId parent) { return regions_.add({function, parent}); }
  /// Adds a node to `region`, before `before` or else at the end. It becomes the owner of its regions.
  NodeId insert(RegionId region, NodeId before, Node node, Span<NodeId> operands) {
    const NodeId id = slots_.add();
    Slot& slot = slots_[id];
    slot.node = std::move(node);
    slot.first_operand = uses_.size();
    slot.operand_count = static_cast<std::uint32_t>(operands.size());
    for (const NodeId value : operands) link_use(uses_.add({value, id}));
    link(id, region, before);
    return id;
  }
  /// Moves a node in front of another.
  void move_before(NodeId id, NodeId before) {
    unlink(id);
    link(id, region_of(before), before);
  }
  /// Changes one operand.
  void set_operand(NodeId user, std::size_t i, NodeId value) { redirect(use_at(user, i), value); }
  /// Makes all users of `from` read `to`.
  void replace_uses(NodeId from, NodeId to) {
    while (from != to && slots_[from].first_use) redirect(slots_[from].first_use, to);
  }
  /// Removes a node and frees its tensors. The nodes in its regions must be gone already.
  void erase(NodeId id) {
    for (std::size_t i = 0; i < operand_count(id); ++i) unlink_use(use_at(id, i));
    unlink(id);
    NodeKind& kind = slots_[id].node.kind;
    if (auto* constant = std::get_if<Constant>(&kind)) constant->value = {};
  }

  /// A node, to change its name, origin or flags.
  Node& edit(NodeId id) { return slots_[id].node; }
  /// A region, to change its labels or origin.
  Region& edit(RegionId id) { return regions_[id]; }
  /// A function, to change anything but its name.
  Function& edit(FunctionId id) { return functions_[id]; }

 private:
  using UseId = Id<struct UseTag>;

  struct Use {
    NodeId value{};
    NodeId user{};
    UseId previous{};
    UseId next{};
  };

  struct Slot {
    Node node;
    // Ascends within a region, with gaps for later insertions.
    std::uint64_t order = 0;
    RegionId region;
    NodeId previous;
    NodeId next;
    UseId first_use;
    std::uint32_t first_operand = 0;
    std::uint32_t operand_count = 0;
    std::uint32_t use_count = 0;
    std::uint32_t return_count = 0;
  };

  UseId use_at(NodeId id, std::size_t i) const { return {slots_[id].first_operand + static_cast<std::uint32_t>(i)}; }

  void link_use(UseId id) {
    Use& use = uses_[id];
    if (!use.value) return;
    Slot& value = slots_[use.value];
    use.previous = {};
    use.next = std::exchange(value.first_use, id);
    if (use.next) uses_[use.next].previous = id;
    ++value.use_count;
    if ((*this)[use.user].as<Return>() != nullptr) ++value.return_count;
  }

  void unlink_use(UseId id) {
    const Use& use = uses_[id];
    if (!use.value) return;
    Slot& value = slots_[use.value];
    (use.previous ? uses_[use.previous].next : value.first_use) = use.next;
    if (use.next) uses_[use.next].previous = use.previous;
    --value.use_count;
    if ((*this)[use.user].as<Return>() != nullptr) --value.return_count;
  }

  void redirect(UseId id, NodeId value) {
    unlink_use(id);
    uses_[id].value = value;
    link_use(id);
  }

  void link(NodeId id, RegionId region, NodeId before) {
    Slot& slot = slots_[id];
    slot.region = region;
    slot.next = before;
    slot.previous = std::exchange(before ? slots_[before].previous : regions_[region].last, id);
    (slot.previous ? slots_[slot.previous].next : regions_[region].first) = id;
    for (const RegionId owned : regions_in(slot.node.kind)) {
      regions_[owned].owner = id;
      regions_[owned].parent = region;
    }
    number(id);
  }

  void unlink(NodeId id) {
    Slot& slot = slots_[id];
    Region& region = regions_[std::exchange(slot.region, {})];
    (slot.previous ? slots_[slot.previous].next : region.first) = slot.next;
    (slot.next ? slots_[slot.next].previous : region.last) = slot.previous;
  }

  // Takes a small step, so that a run of insertions at one place fits, and pushes later nodes along if it must.
  void number(NodeId id) {
    constexpr std::uint64_t wide_step = std::uint64_t{1} << 32;
    constexpr std::uint64_t small_step = 256;
    std::uint64_t order = previous(id) ? slots_[previous(id)].order : 0;
    const std::uint64_t room = next(id) ? slots_[next(id)].order - order : 0;
    order += !next(id) ? wide_step : room > 1 ? std::min(room / 2, small_step) : small_step;
    slots_[id].order = order;
    for (NodeId later = next(id); later && slots_[later].order <= order; later = next(later)) {
      slots_[later].order = order += small_step;
    }
  }

  Context* context_;
  std::shared_ptr<const SourceFile> source_;
  Pool<NodeId, Slot> slots_;
  Pool<UseId, Use> uses_;
  Pool<RegionId, Region> regions_;
  Pool<FunctionId, Function> functions_;
  Pool<OriginId, Origin> origins_;
  OriginId origin_;
  SideTable<FunctionId, bool> removed_;
  std::vector<FunctionId> function_order_;
  HashMap<std::string, FunctionId> function_index_;
};

/// Calls `action(NodeId)` for each node of `region` in program order, a node's regions right after the node.
template <class Action>
void for_each_node(const Module& module, RegionId region, Action&& action) {
  for (NodeId id = module[region].first; id; id = module.next(id)) {
    action(id);
    for (const RegionId inner : regions_in(module[id].kind)) for_each_node(module, inner, action);
  }
}

/// Calls `action(NodeId)` for each node of each graph function.
template <class Action>
void for_each_node(const Module& module, Action&& action) {
  for (const FunctionId function : module.functions()) {
    if (module[function].body) for_each_node(module, module[function].body, action);
  }
}

/// The node of `region` that is `id` or holds it in one of its own regions; none if `id` is elsewhere.
inline NodeId ancestor_in(const Module& module, RegionId region, NodeId id) {
  while (id && module.region_of(id) != region) id = module[module.region_of(id)].owner;
  return id;
}

/// True if `value` is defined, and in scope, where `user` stands.
inline bool is_visible(const Module& module, NodeId value, NodeId user) {
  const NodeId holder = ancestor_in(module, module.region_of(value), user);
  if (holder == value) return holder != user && module[value].as<Lambda>() != nullptr;
  return holder && module.precedes(value, holder);
}

/// The number of results of a call or an `If`; 1 for other nodes. With other than one, the node has tuple type.
inline std::size_t result_count_of(const Module& module, NodeId id) {
  if (const auto* call = module[id].as<Call>()) return call->result_count;
  if (const auto* apply = module[id].as<Apply>()) return apply->result_count;
  const auto* branch = module[id].as<If>();
  return branch != nullptr ? module.operand_count(module[branch->then_region].last) : 1;
}

/// The value of a node that is a readable constant; else absent.
inline Tensor constant_value(const Module& module, NodeId id) {
  const auto* constant = id ? module[id].as<Constant>() : nullptr;
  return constant != nullptr && constant->value.is_readable() ? constant->value : Tensor();
}

/// The attributes of `id` as the struct `Op`, if it is a call of that operator that inference accepted.
template <class Op>
std::optional<Op> as_call(const Module& module, NodeId id) {
  const auto* call = id ? module[id].as<Call>() : nullptr;
  if (call == nullptr || module[id].unchecked || !call->op->is<Op>()) return std::nullopt;
  Result<Op> op = read_attributes<Op>(call->attributes);
  return op ? std::optional(std::move(*op)) : std::nullopt;
}

}  // namespace pleat
