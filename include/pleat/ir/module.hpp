// The module: flat storage of functions, regions and nodes, with their order and use lists.
#pragma once

#include "pleat/ir/function.hpp"
#include "pleat/ir/node.hpp"
#include "pleat/ir/origin.hpp"
#include "pleat/support/hash_index.hpp"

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
    return function_index_.find(Hash{}(name), [&](FunctionId id) { return qualified_name(functions_[id]) == name; });
  }
  /// One more than the highest function index so far.
  std::uint32_t function_limit() const { return functions_.size(); }
  /// The `Global` nodes that name a function.
  NodeIds mentions(FunctionId id) const {
    NodeIds all;
    for (UseId use = links_[id.index].first_mention; use; use = uses_[use].next) all.push_back(uses_[use].user);
    std::ranges::reverse(all);
    return all;
  }
  /// False once a function is removed.
  bool contains(FunctionId id) const { return id.index < functions_.size() && !links_[id.index].is_removed; }
  /// The function that a node stands in.
  const Function& function_of(NodeId id) const { return functions_[regions_[region_of(id)].function]; }

  /// One more than the highest node index so far.
  std::uint32_t node_limit() const { return slots_.size(); }
  /// The number of nodes that have not been erased.
  std::int64_t node_count() const { return node_count_; }
  /// The sum of `bytes_of` all those nodes.
  std::int64_t bytes() const { return bytes_; }
  /// The bytes that a node takes in a file, its regions left out: exact where it was read from one, else an estimate.
  std::int64_t bytes_of(NodeId id) const { return node_bytes_[id]; }
  /// False once a node is erased.
  bool is_alive(NodeId id) const { return static_cast<bool>(slots_[id].region); }
  /// The region that a node stands in.
  RegionId region_of(NodeId id) const { return slots_[id].region; }
  /// The node after `id` in its region, or none.
  NodeId next(NodeId id) const { return passing(id, 1).next; }
  /// The node before `id` in its region, or none. An erased node keeps the one that it had.
  NodeId previous(NodeId id) const { return passing(id, -1).previous; }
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
    const FunctionId id = functions_.add(std::move(function));
    function_order_.push_back(id);
    links_.push_back({Hash{}(name)});
    function_index_.exchange(links_.back().name_hash, id, [](FunctionId) { return false; });
    return id;
  }
  /// Removes functions. Their nodes must be gone already.
  void remove_functions(Span<FunctionId> ids) {
    for (const FunctionId id : ids) {
      links_[id.index].is_removed = true;
      function_index_.erase(links_[id.index].name_hash, id);
    }
    std::erase_if(function_order_, [&](FunctionId id) { return !contains(id); });
  }
  /// Adds an empty region.
  RegionId add_region(FunctionId function, RegionId parent) { return regions_.add(Region{function, parent}); }
  /// Adds a node to `region`, before `before` or else at the end. It becomes the owner of its regions.
  NodeId insert(RegionId region, NodeId before, Node node, Span<NodeId> operands) {
    const NodeId id = slots_.add(std::move(node), uses_.size(), static_cast<std::uint32_t>(operands.size()));
    for (const NodeId value : operands) link_use(uses_.add(Use{value, id}));
    if (slots_[id].node.as<Global>() != nullptr) link_mention(uses_.add(Use{{}, id}));
    link(id, region, before);
    ++node_count_;
    node_bytes_.add(0);
    weigh(id);
    return id;
  }
  /// Gives a node other fields, of the same kind and with the same regions.
  void restate(NodeId id, NodeKind kind) {
    const bool is_global = slots_[id].node.as<Global>() != nullptr;
    if (is_global) unlink_mention(id);
    slots_[id].node.kind = std::move(kind);
    if (is_global) link_mention(mention_of(id));
  }
  /// Updates `bytes_of` a node whose name or origin has been edited.
  void weigh(NodeId id) {
    const std::int64_t bytes = estimate_bytes(id);
    bytes_ += bytes - std::exchange(node_bytes_[id], bytes);
  }
  /// The bytes that a file spends around the elements of a new constant, standing where `place` does.
  std::int64_t constant_overhead(NodeId place, std::string_view name, std::size_t rank) const {
    // Outside the main graph, a file wraps each constant in a node.
    return (function_of(place).is_public ? 10 : 40) + std::ssize(name) + 3 * to_signed(rank);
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
    if (slots_[id].node.as<Global>() != nullptr) unlink_mention(id);
    unlink(id);
    --node_count_;
    bytes_ -= node_bytes_[id];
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

  struct FunctionLinks {
    std::size_t name_hash = 0;
    UseId first_mention{};
    bool is_removed = false;
  };

  struct Slot {
    Slot(Node&& held, std::uint32_t first, std::uint32_t count)
        : node(std::move(held)), first_operand(first), operand_count(count) {}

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

  // A walk learns each address from the node before, and would wait for memory at every step. Neighbours in the program
  // are mostly neighbours in memory, so it asks for a node further on.
  const Slot& passing(NodeId id, int direction) const {
    const Slot& slot = slots_[id];
    const std::ptrdiff_t distance = std::ptrdiff_t{16} * direction * to_signed(sizeof(Slot));
    detail::fetch_ahead(&slot, distance);
    detail::fetch_ahead(&slot, distance + 64);
    return slot;
  }

  UseId use_at(NodeId id, std::size_t i) const { return {slots_[id].first_operand + static_cast<std::uint32_t>(i)}; }

  // A `Global` node has one use beyond its operands, which stands in its function's list.
  UseId mention_of(NodeId global) const { return use_at(global, operand_count(global)); }
  UseId& mentions_with(NodeId global) { return links_[(*this)[global].as<Global>()->function.index].first_mention; }
  void link_mention(UseId id) { push(mentions_with(uses_[id].user), id); }
  void unlink_mention(NodeId global) { remove(mentions_with(global), mention_of(global)); }

  void push(UseId& first, UseId id) {
    Use& use = uses_[id];
    use.previous = {};
    use.next = std::exchange(first, id);
    if (use.next) uses_[use.next].previous = id;
  }

  void remove(UseId& first, UseId id) {
    const Use& use = uses_[id];
    (use.previous ? uses_[use.previous].next : first) = use.next;
    if (use.next) uses_[use.next].previous = use.previous;
  }

  void link_use(UseId id) {
    const Use& use = uses_[id];
    if (!use.value) return;
    Slot& value = slots_[use.value];
    push(value.first_use, id);
    ++value.use_count;
    if ((*this)[use.user].as<Return>() != nullptr) ++value.return_count;
  }

  void unlink_use(UseId id) {
    const Use& use = uses_[id];
    if (!use.value) return;
    Slot& value = slots_[use.value];
    remove(value.first_use, id);
    --value.use_count;
    if ((*this)[use.user].as<Return>() != nullptr) --value.return_count;
  }

  std::int64_t estimate_bytes(NodeId id) const {
    const Node& node = (*this)[id];
    const auto record_at = [&](OriginId origin) { return origin ? std::get_if<Record>(&origins_[origin]) : nullptr; };
    if (const auto* constant = node.as<Constant>()) {
      if (constant->stored_bytes > 0) return constant->stored_bytes;
      return stored_size(constant->value) + constant_overhead(id, node.name, constant->value.rank());
    }
    if (const auto* parameter = node.as<Parameter>()) {
      if (const Record* record = record_at(parameter->record)) return std::ssize(record->bytes);
      return parameter->default_value ? stored_size(parameter->default_value) : 0;
    }
    if (!node.as<Call>() && !node.as<Apply>() && !node.as<If>()) return 0;
    const Record* record = node.provenance != Provenance::created ? record_at(node.origin) : nullptr;
    if (record != nullptr && regions_in(node.kind).empty()) return 2 + std::ssize(record->bytes);
    return 16 + 4 * to_signed(operand_count(id));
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
  Pool<NodeId, std::int64_t> node_bytes_;
  std::int64_t node_count_ = 0;
  std::int64_t bytes_ = 0;
  std::vector<FunctionLinks> links_;
  std::vector<FunctionId> function_order_;
  HashIndex<FunctionId> function_index_;
};

}  // namespace pleat
