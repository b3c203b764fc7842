// A set of rules, dispatched by root operator and driven by the rewriter's worklist.
#pragma once

#include "pleat/rewrite/rewriter.hpp"

namespace pleat {

/// Looks at one node and says whether it changed the module.
using RuleFunction = std::function<bool(Rewriter&, NodeId)>;

/// The rules of one run. Each node is offered to them in order until one fires.
class RuleTable {
 public:
  /// Adds a rule for all nodes or, with a `root`, only for the calls of that operator which inference accepted.
  void add(std::string_view name, RuleFunction function, const Signature* root = nullptr) {
    if (is_skipped(name)) return;
    entries_.push_back({std::string(name), std::move(function), root, false, late && root != nullptr});
  }
  /// Adds a rule that is also offered every node, last to first, before any other rule runs.
  void add_early(std::string_view name, RuleFunction function) {
    if (!is_skipped(name)) entries_.push_back({std::string(name), std::move(function), nullptr, true});
  }
  /// Leaves out the rules of this name that are added from now on.
  void skip(std::string name) { skipped_.push_back(std::move(name)); }
  /// The names of the rules, each once.
  std::vector<std::string> names() const {
    std::vector<std::string> all;
    for (const Entry& entry : entries_) {
      if (std::ranges::count(all, entry.name) == 0) all.push_back(entry.name);
    }
    return all;
  }
  /// The budget that binds the pattern rules that are added from now on, if any.
  std::optional<GrowthBudget> growth;
  /// While set, the rules with a root that are added wait until the worklist has run dry once. That spares work on
  /// nodes which others would remove.
  bool late = false;
  /// Says that some rules with a root look further than an edit queues: at siblings, or down a chain. All rules with a
  /// root are then offered every node again once the worklist is dry.
  void look_far() { looks_far_ = true; }
  /// Says that some rule looks through this many levels of calls, its root included.
  void look_through(int levels) { reach_ = std::max(reach_, levels); }
  /// Adds an action for before any rule runs.
  void add_at_start(std::function<void(Rewriter&)> action) { start_actions_.push_back(std::move(action)); }
  /// Adds an action for when the worklist runs dry. It may queue nodes again.
  void add_when_idle(std::function<void(Rewriter&)> action) { idle_actions_.push_back(std::move(action)); }

  /// Applies the rules until none fires, or until they have fired far more often than the module has nodes.
  void run(Rewriter& rewriter) {
    // A sweep finds what a short reach misses, and the first round has every node queued anyway.
    rewriter.set_reach(looks_far_ ? 1 : reach_);
    for (const auto& action : start_actions_) action(rewriter);
    run_early(rewriter);
    if (!std::ranges::all_of(entries_, &Entry::early)) rewriter.queue_all();
    allowance_ = 64 * rewriter.initial_node_count() + 16 * limits::sequence_length;
    std::int64_t swept = rewriter.edits();
    work_off(rewriter);
    rewriter.set_reach(reach_);
    admits_late_ = true;
    if (std::ranges::any_of(entries_, &Entry::late)) sweep(rewriter, Choice::late);
    for (int round = 0; looks_far_ && swept != rewriter.edits(); ++round) {
      swept = rewriter.edits();
      round < most_sweeps ? sweep(rewriter, Choice::rooted) : void(rewriter.report().converged = false);
    }
    for (const Entry& entry : entries_) {
      if (entry.fired > 0) rewriter.report().fired[entry.name] += entry.fired;
    }
  }

 private:
  struct Entry {
    std::string name;
    RuleFunction function;
    const Signature* root = nullptr;
    bool early = false;
    bool late = false;
    std::int64_t fired = 0;
  };

  // The rules that a node is offered to.
  enum class Choice : std::uint8_t { all, rooted, late };

  static constexpr int most_sweeps = 16;

  bool is_skipped(std::string_view name) const { return std::ranges::count(skipped_, name) > 0; }

  void work_off(Rewriter& rewriter) {
    while (const NodeId id = next(rewriter)) offer(rewriter, id, Choice::all);
  }

  static bool is_in_control_flow(const Module& module, NodeId id) {
    return module[id].as<If>() != nullptr || module[module.region_of(id)].owner;
  }

  void sweep(Rewriter& rewriter, Choice choice) {
    const std::int64_t edits = rewriter.edits();
    for (NodeId id{0}; id.index < rewriter.module().node_limit() && allowance_ > 0;) {
      // Nodes that were only tried out are dead by now, so this ends.
      const bool is_alive = rewriter.module().is_alive(id);
      // No edit queues an If for its branches, nor an inner node for a new twin outside.
      const bool needs_all = is_alive && choice == Choice::rooted && is_in_control_flow(rewriter.module(), id);
      if (needs_all || (is_alive && rewriter.module()[id].as<Call>() != nullptr)) {
        rewriter.focus(id);
        if (offer(rewriter, id, needs_all ? Choice::all : choice)) {
          while (const NodeId queued = rewriter.next()) offer(rewriter, queued, Choice::all);
        }
      }
      ++id.index;
    }
    if (edits != rewriter.edits()) work_off(rewriter);
  }

  NodeId next(Rewriter& rewriter) {
    if (const NodeId id = rewriter.next()) return id;
    for (const auto& action : idle_actions_) action(rewriter);
    return rewriter.next();
  }

  void run_early(Rewriter& rewriter) {
    for (Entry& entry : entries_) {
      if (!entry.early) continue;
      for (std::vector<FunctionId> functions = rewriter.functions(); !functions.empty(); functions.pop_back()) {
        if (const RegionId body = rewriter.module()[functions.back()].body) offer_backwards(rewriter, entry, body);
      }
    }
  }

  // A node that has been erased meanwhile still knows the one that stood before it.
  static void offer_backwards(Rewriter& rewriter, Entry& entry, RegionId region) {
    const Module& module = rewriter.module();
    for (NodeId id = module[region].last; id; id = module.previous(id)) {
      if (!module.is_alive(id)) continue;
      for (const RegionId inner : regions_in(module[id].kind)) offer_backwards(rewriter, entry, inner);
      rewriter.focus(id);
      if (module.is_alive(id) && !module[id].pinned && entry.function(rewriter, id)) ++entry.fired;
    }
  }

  bool offer(Rewriter& rewriter, NodeId id, Choice choice) {
    const Node& node = rewriter.module()[id];
    if (node.pinned || !rewriter.works_on(id)) return false;
    if (allowance_ == 0) return rewriter.report().converged = false;
    const auto* call = node.unchecked ? nullptr : node.as<Call>();
    for (Entry* entry : candidates(call != nullptr ? call->op : nullptr)) {
      const bool is_chosen =
          entry->late ? admits_late_ : choice == Choice::all || (choice == Choice::rooted && entry->root != nullptr);
      if (is_chosen && entry->function(rewriter, id)) {
        --allowance_;
        ++entry->fired;
        rewriter.queue(id);
        return true;
      }
    }
    return false;
  }

  const std::vector<Entry*>& candidates(const Operator* op) {
    const std::size_t slot = op != nullptr ? op->index + 1 : 0;
    if (slot >= by_operator_.size()) by_operator_.resize(slot + 1);
    if (by_operator_[slot]) return *by_operator_[slot];
    std::vector<Entry*>& list = by_operator_[slot].emplace();
    for (Entry& entry : entries_) {
      if (entry.root == nullptr ||
          (op != nullptr && op->name == entry.root->name && op->domain == entry.root->domain)) {
        list.push_back(&entry);
      }
    }
    return list;
  }

  int reach_ = 1;
  bool looks_far_ = false;
  bool admits_late_ = false;
  std::int64_t allowance_ = 0;
  std::vector<std::string> skipped_;
  std::vector<Entry> entries_;
  std::vector<std::function<void(Rewriter&)>> start_actions_;
  std::vector<std::function<void(Rewriter&)>> idle_actions_;
  std::vector<std::optional<std::vector<Entry*>>> by_operator_;
};

}  // namespace pleat
