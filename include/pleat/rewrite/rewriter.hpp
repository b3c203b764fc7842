// The rewriter, through which every edit goes.
#pragma once

#include "pleat/analysis/census.hpp"
#include "pleat/analysis/effects.hpp"
#include "pleat/ir/builder.hpp"
#include "pleat/rewrite/report.hpp"
#include "pleat/rewrite/worklist.hpp"

namespace pleat {

/// Hears of each edit.
class Listener {
 public:
  /// Ends the listening.
  virtual ~Listener() = default;
  /// A node was added.
  virtual void added(const Module& /*module*/, NodeId /*id*/) {}
  /// The users of `from` are about to read `to`.
  virtual void replacing(const Module& /*module*/, NodeId /*from*/, NodeId /*to*/) {}
  /// A node was moved or got another operand.
  virtual void changed(const Module& /*module*/, NodeId /*id*/) {}
  /// A node is about to be erased.
  virtual void erasing(const Module& /*module*/, NodeId /*id*/) {}
};

/// Edits a module while it keeps types fresh, queues the nodes that an edit may matter to, removes what an edit
/// leaves unused, and keeps the report. A replacement must give the same value as what it replaces.
class Rewriter : public Builder {
 public:
  /// A rewriter of `module`. `listener`, if any, must outlive it.
  explicit Rewriter(Module& module, Listener* listener = nullptr) : Builder(module), listener_(listener) {
    report_.bytes_before = report_.bytes_after = module.bytes();
    node_count_ = module.node_count();
    first_new_ = module.node_limit();
  }

  /// Ends the last step and starts one at `id`: new nodes go in front of it and inherit its origin.
  void focus(NodeId id) {
    settle();
    if (module().is_alive(id)) place_before(id);
  }

  /// Makes all users of `from` read `to`, and erases `from`. A `to` made in this step takes its name. Where `to` is a
  /// `Tuple`, projections of `from` are replaced by its fields.
  void replace(NodeId from, NodeId to) {
    if (const auto* call = module()[from].as<Call>()) ++replaced_[call->op];
    if (module()[to].as<Tuple>() != nullptr) {
      for (const NodeId user : module().users(from)) {
        const auto* projection = module()[user].as<Projection>();
        const NodeId field = projection != nullptr ? module().operand(to, projection->index) : NodeId();
        if (field && !module()[user].pinned) replace(user, field);
      }
    }
    inherit_name(from, to);
    redirect(from, to);
    erase(from);
  }

  /// Makes all users of `from` read `to`, and leaves `from` where it is.
  void forward(NodeId from, NodeId to) {
    if (module().use_count(from) > 0) ++edits_;
    redirect(from, to);
  }

  /// Replaces `duplicate` by its twin. A twin that so becomes a result takes over the duplicate's identity, because
  /// results keep their names.
  void merge(NodeId duplicate, NodeId twin) {
    if (yields_result(duplicate) && !yields_result(twin) && module().region_of(duplicate) == module().region_of(twin) &&
        module()[duplicate].as<Call>() && module()[twin].as<Call>() &&
        module()[duplicate].as<Call>()->op == module()[twin].as<Call>()->op &&
        module().operands(duplicate) == module().operands(twin) &&
        attributes_in(module()[duplicate].kind) == attributes_in(module()[twin].kind) && !module()[twin].pinned) {
      edited().edit(twin).origin = module()[duplicate].origin;
      edited().edit(twin).provenance = module()[duplicate].provenance;
    }
    replace(duplicate, twin);
  }

  /// True if `from` is a result and `to` cannot take its place under its name, so that a file needs a copy of `to`.
  bool needs_copy(NodeId from, NodeId to) const {
    if (!module().is_returned(from)) return false;
    const RegionId region = module().region_of(to);
    return module()[to].as<Parameter>() != nullptr || module()[to].pinned || module().region_of(from) != region ||
           (module().is_returned(to) && std::ranges::count(module().users(to), module()[region].last) > 0);
  }

  /// Changes one operand of `user` to a node with the same value.
  void set_operand(NodeId user, std::size_t i, NodeId value) {
    if (const NodeId old = module().operand(user, i)) orphans_.push_back(old);
    edited().set_operand(user, i, value);
    touch(user, true);
    changed(user);
  }

  /// Gives a node other fields, of the same kind and with the same regions.
  void restate(NodeId id, NodeKind kind) {
    edited().restate(id, std::move(kind));
    touch(id, true);
    changed(id);
  }

  /// Gives a node another type, which must hold from now on.
  void retype(NodeId id, Type type) {
    if (std::exchange(edited().edit(id).type, type) == type) return;
    if (module()[id].as<Parameter>() != nullptr) ++edits_;
    touch(id, true);
    retyped(id);
  }

  /// Makes a region return other values, under these labels or none.
  void set_results(RegionId region, Span<NodeId> results, std::vector<ResultLabel> labels) {
    const NodeId old = module()[region].last;
    place_before(old);
    add_unchecked({.kind = Return{}}, results);
    erase(old);
    edited().edit(region).labels = std::move(labels);
    const Region& parts = module()[region];
    parts.owner ? touch(parts.owner, true) : retype_function(parts.function, {});
  }

  /// A function, to change its flags, imports or type. Call `retype_function` after a change that its type shows.
  Function& edit_function(FunctionId id) { return edited().edit(id); }
  /// Infers a function's type anew, keeping what `known` says of its result, and tells those that mention it.
  void retype_function(FunctionId id, Type known) {
    const Type old = std::exchange(edit_function(id).type, known);
    update_function_type(edited(), id);
    if (module()[id].type == old) return;
    for (const NodeId mention : module().mentions(id)) touch(mention, true);
  }
  /// Sets `force_pure` on the function or function literal that new nodes go into, if that is pure.
  void trust_purity_here() {
    NodeId owner = module()[region()].owner;
    while (owner && module()[owner].as<Lambda>() == nullptr) owner = module()[module().region_of(owner)].owner;
    const auto trust = [](auto& callable) { callable.force_pure = callable.pure; };
    owner ? trust(std::get<Lambda>(edited().edit(owner).kind)) : trust(edit_function(function()));
  }
  /// Erases functions that no other function mentions.
  void erase_functions(Span<FunctionId> ids) {
    // Backwards, like the nodes of each.
    for (std::size_t i = ids.size(); i-- > 0;) {
      const std::size_t orphans = orphans_.size();
      if (module()[ids[i]].body) erase_nodes_of(module()[ids[i]].body);
      orphans_.resize(orphans);
      ++edits_;
    }
    if (!ids.empty()) edited().remove_functions(ids);
  }

  /// Erases a node that nothing reads, with its regions.
  void erase(NodeId id) {
    if (is_read(module(), id)) fail("cannot erase ", in_quotes(module()[id].name), ", which is still read");
    for (const RegionId region : regions_in(module()[id].kind)) erase_nodes_of(region);
    if (listener_ != nullptr) listener_->erasing(module(), id);
    for (std::size_t i = 0; i < module().operand_count(id); ++i) {
      if (const NodeId operand = module().operand(id, i)) orphans_.push_back(operand);
    }
    edited().erase(id);
    report_.bytes_after -= bytes_of(id);
    if (id.index < first_new_) ++edits_;
  }

  /// Replaces the owner of `region`, which has no parameters, by the region's nodes and results.
  void splice(RegionId region) {
    const NodeId owner = module()[region].owner;
    const NodeIds results = module().results(region);
    erase(module()[region].last);
    while (const NodeId id = module()[region].first) move_out(id, owner);
    place_before(owner);
    replace(owner, results.size() == 1 ? results.front() : tuple(results));
  }

  /// Keeps all rules from replacing or removing a node, and the call that it is a result of.
  void pin(NodeId id) {
    edited().edit(id).pinned = true;
    if (module()[id].as<Projection>() != nullptr) pin(module().operand(id, 0));
  }

  /// Lets rules at a node again. It is erased at the end of the step if nothing reads it.
  void unpin(NodeId id) {
    edited().edit(id).pinned = false;
    orphans_.push_back(id);
  }
  /// Runs `action()`, whose edits are to be undone later, without counting them.
  template <class Action>
  void unrecorded(Action action) {
    settle();
    const std::int64_t edits = edits_;
    action();
    settle();
    settled_edits_ = edits_ = edits;
  }

  /// Moves a node out of its region, in front of that region's owner. Its operands must be in scope there.
  void hoist(NodeId id) { move_out(id, module()[module().region_of(id)].owner); }

  /// Adds a node of the kind of `owner`, with other operands and results, that takes over its regions. `owner` is left
  /// as an empty shell, to be replaced or erased in this step.
  NodeId succeed(NodeId owner, Span<NodeId> operands, std::size_t result_count) {
    place_before(owner);
    NodeKind kind = std::exchange(edited().edit(owner).kind, Tuple{});
    if (auto* call = std::get_if<Call>(&kind)) call->result_count = static_cast<std::uint32_t>(result_count);
    return add_unchecked({.kind = std::move(kind)}, operands);
  }

  /// Adds `fact` to what the type of `id` says.
  void refine(NodeId id, Type fact) {
    const Type old = module()[id].type;
    edited().edit(id).type = sharpen(types(), old, fact);
    if (module()[id].type != old) retyped(id);
  }

  /// Infers the type of `id` anew if an operand has changed.
  void refresh(NodeId id) {
    if (!std::exchange(states_[id].stale, false)) return;
    const Type old = module()[id].type;
    update_type(module(), edited().edit(id), module().operands(id));
    if (module()[id].type != old) retyped(id);
  }

  /// The functions that passes work on: all, unless `restrict_to` has named some.
  std::vector<FunctionId> functions() const { return scope_.value_or(module().functions()); }
  /// True if `id` stands in one of `functions()`.
  bool works_on(NodeId id) const {
    return !scope_ || std::ranges::binary_search(*scope_, module()[module().region_of(id)].function);
  }
  /// True if passes work on only some functions.
  bool is_restricted() const { return scope_.has_value(); }
  /// Runs `action()` with passes working on these functions only.
  template <class Action>
  void restrict_to(std::vector<FunctionId> functions, Action action) {
    std::ranges::sort(functions);
    auto outer = std::exchange(scope_, std::move(functions));
    action();
    scope_ = std::move(outer);
  }
  /// Queues every node of `functions()`.
  void queue_all() {
    for (const FunctionId id : functions()) {
      if (module()[id].body) worklist_.push_region(module(), module()[id].body);
    }
  }
  /// Says that rules look through this many levels of operands, so that a change queues users that far up.
  void set_reach(int levels) { reach_ = static_cast<std::uint8_t>(levels); }
  /// Queues one node.
  void queue(NodeId id) { worklist_.push(id); }
  /// Ends the last step and returns the next queued node, with its type fresh and in focus; none at the end.
  NodeId next() {
    settle();
    while (const NodeId id = worklist_.pop()) {
      if (!module().is_alive(id)) continue;
      refresh(id);
      if (const int reach = std::exchange(states_[id].reach, 0); reach > 1) {
        for (const NodeId user : module().users(id)) queue_with_users(user, reach - 1);
      }
      place_before(id);
      return id;
    }
    return {};
  }
  /// Ends the last step and brings all types up to date.
  void drain() {
    while (next()) {
    }
  }
  /// Ends a step: erases what it left unused, queues what it added, and counts it if it changed the module.
  void settle() {
    if (orphans_.empty() && first_new_ == module().node_limit()) {
      settled_edits_ = edits_;
      return;
    }
    for (std::uint32_t index = first_new_; index < module().node_limit(); ++index) orphans_.push_back({index});
    while (!orphans_.empty()) {
      const NodeId id = orphans_.back();
      orphans_.pop_back();
      if (!module().is_alive(id)) continue;
      if (is_dead(module(), id)) {
        erase(id);
      } else if (module().use_count(id) == 1 && edits_ != settled_edits_) {
        queue_with_users(module().users(id).front(), reach_);
      }
    }
    for (std::uint32_t index = module().node_limit(); index > first_new_; --index) {
      if (!module().is_alive({index - 1})) continue;
      edited().weigh({index - 1});
      worklist_.push_front({index - 1});
      ++edits_;
    }
    first_new_ = module().node_limit();
    report_.bytes_after = module().bytes();
    settled_edits_ = edits_;
  }

  /// The number of edits so far. Nodes added and dropped within one step do not count.
  std::int64_t edits() const { return edits_; }
  /// The number of nodes that the module had at the start.
  std::int64_t initial_node_count() const { return node_count_; }
  /// The bytes that the report counts for a node: none until the step that made it has ended.
  std::int64_t bytes_of(NodeId id) const { return id.index < first_new_ ? module().bytes_of(id) : 0; }
  /// The report so far.
  Report& report() { return report_; }
  /// Notes why a node was not folded.
  void refuse(NodeId id, std::string reason) { refusals_[id] = std::move(reason); }

  /// Brings all types up to date and returns the report.
  Report conclude() {
    drain();
    Report done = report_;
    done.modified = edits_ > 0;
    for (const auto& [op, count] : replaced_) done.replaced[to_string(*op)] += count;
    for (const auto& [id, reason] : refusals_) {
      if (module().is_alive(id)) done.refusals.push_back({id, operator_name(module(), id), reason});
    }
    return done;
  }

 private:
  struct State {
    // An operand has changed since its type was inferred.
    bool stale = false;
    // How many levels of nodes, from this one up through its users, have yet to see a change.
    std::uint8_t reach = 0;
  };

  void move_out(NodeId id, NodeId owner) {
    edited().move_before(id, owner);
    Node& node = edited().edit(id);
    node.owns_name = false;
    if (node.provenance == Provenance::original) node.provenance = Provenance::moved;
    worklist_.push(id);
    changed(id);
  }

  void added(NodeId id) override {
    if (listener_ != nullptr) listener_->added(module(), id);
  }

  void changed(NodeId id) {
    ++edits_;
    if (listener_ != nullptr) listener_->changed(module(), id);
  }

  void touch(NodeId id, bool stale) {
    states_[id].stale |= stale;
    queue_with_users(id, reach_);
  }

  void queue_with_users(NodeId id, int reach) {
    states_[id].reach = std::max(states_[id].reach, static_cast<std::uint8_t>(reach));
    worklist_.push(id);
  }

  void retyped(NodeId id) {
    for (const NodeId user : module().users(id)) touch(user, true);
    if (module()[id].as<Return>() == nullptr) return;
    const Region& region = module()[module().region_of(id)];
    region.owner ? touch(region.owner, true) : retype_function(region.function, module()[region.function].type);
  }

  void redirect(NodeId from, NodeId to) {
    if (listener_ != nullptr) listener_->replacing(module(), from, to);
    const bool says_more = module()[from].type != module()[to].type || module()[to].as<Constant>() != nullptr;
    for (const NodeId user : module().users(from)) touch(user, says_more);
    edited().replace_uses(from, to);
    orphans_.push_back(to);
  }

  void erase_nodes_of(RegionId region) {
    for (NodeId id = module()[region].last; id; id = module().previous(id)) erase(id);
  }

  void inherit_name(NodeId from, NodeId to) {
    const Node& old = module()[from];
    Node& heir = edited().edit(to);
    const bool nameless = !heir.owns_name && (to.index >= first_new_ || heir.provenance == Provenance::moved);
    if (!nameless || heir.pinned || old.name.empty() || module().region_of(from) != module().region_of(to)) return;
    heir.name = old.name;
    heir.owns_name = old.owns_name;
    if (heir.as<Constant>() == nullptr) heir.declaration = old.declaration;
  }

  bool yields_result(NodeId id) const {
    if (module().is_returned(id) || module()[id].type.as<TupleType>() == nullptr) return module().is_returned(id);
    return std::ranges::any_of(module().users(id), [&](NodeId user) { return module().is_returned(user); });
  }

  Listener* listener_;
  Worklist worklist_;
  SideTable<NodeId, State> states_;
  std::vector<NodeId> orphans_;
  std::optional<std::vector<FunctionId>> scope_;
  std::uint8_t reach_ = 1;
  std::uint32_t first_new_ = 0;
  std::int64_t node_count_ = 0;
  std::int64_t edits_ = 0;
  // A step that only tried out nodes must wake nothing, or it would be tried for ever.
  std::int64_t settled_edits_ = 0;
  Report report_;
  HashMap<const Operator*, std::int64_t> replaced_;
  std::map<NodeId, std::string> refusals_;
};

}  // namespace pleat
