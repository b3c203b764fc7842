// The difference between a module as it was read and as it is now, as edits of the host's graph.
#pragma once

#include "pleat/host/reader.hpp"

namespace pleat::host::detail {

// Comparing the two ends, and not following each step, hides from the host all that a pipeline adds and drops again.
template <class T, class Handles>
class Playback {
 public:
  Playback(T& traits, Ledger<Handles> ledger, const Module& before, const Module& after)
      : traits_(traits),
        ledger_(std::move(ledger)),
        first_values_before_(ledger_.first_values),
        before_(before),
        after_(after),
        main_(before[before.functions().front()].body) {}

  void run() {
    if (!after_.contains(before_.functions().front())) fail("the pipeline removed the host's graph");
    for (const NodeId id : before_.parameters(main_)) check_input(id);
    for_each_node(after_, main_, [&](NodeId id) { check(id); });
    play(main_);
    // Erasing comes last, because new constants may be views of the weights that go.
    for (std::uint32_t index = before_.node_limit(); index-- > 0;) drop({index});
    if constexpr (requires { traits_.finish(); }) traits_.finish();
  }

 private:
  using HostNode = typename T::Node;
  using HostValue = typename T::Value;
  using Subgraph = typename T::Subgraph;

  static bool is_call(const Node& node) { return node.as<Call>() != nullptr || node.as<If>() != nullptr; }

  // True if the host's node still stands for `id`, at most with other operands.
  bool is_kept(NodeId id) const {
    if (id.index >= before_.node_limit() || after_.region_of(id) != before_.region_of(id)) return false;
    const Node& old = before_[id];
    if (old.kind.index() != after_[id].kind.index() || result_count_of(before_, id) != result_count_of(after_, id)) {
      return false;
    }
    if (const auto* constant = after_[id].as<Constant>())
      return constant->value.is_same_view(old.as<Constant>()->value);
    const auto* call = after_[id].as<Call>();
    return call == nullptr || (call->op == old.as<Call>()->op && call->attributes == old.as<Call>()->attributes);
  }

  NodeId source_of(NodeId id) const { return ledger_.sources.get(after_[id].origin); }

  bool is_copy(NodeId id) const {
    const NodeId source = source_of(id);
    if (!source || after_[id].provenance == Provenance::created) return false;
    const auto* call = after_[id].as<Call>();
    const auto* old = before_[source].as<Call>();
    if (call == nullptr || old == nullptr) return call == old;
    return call->op == old->op && (!call->attributes.regions().empty() || call->attributes == old->attributes);
  }

  Call call_of(NodeId id) const {
    const auto* branch = after_[id].as<If>();
    if (branch == nullptr) return *after_[id].as<Call>();
    return {&after_.context().find("", "If", *after_.function_of(id).opset("")),
            {{"then_branch", branch->then_region}, {"else_branch", branch->else_region}}};
  }

  void check_input(NodeId id) const {
    if (!is_kept(id) && !ErasesInputs<T>) fail("the pipeline removes an input, and the host's traits lack erase_input");
    if (is_kept(id) && after_[id].type != before_[id].type && !RetypesInputs<T>) {
      fail("the pipeline changes the type of an input, and the host's traits lack retype_input");
    }
  }

  void check(NodeId id) const {
    const Node& node = after_[id];
    const auto refuse = [&](const auto&... what) { fail("the host's graph cannot hold ", what...); };
    for (const NodeId operand : after_.operands(id)) {
      if (operand && (result_count_of(after_, operand) == 1) == (node.as<Projection>() != nullptr)) refuse("a tuple");
    }
    if (is_kept(id) || node.as<Projection>() || node.as<Return>()) return;
    if (const auto* constant = node.as<Constant>()) {
      if (!constant->value.is_readable())
        refuse("a copy of ", in_quotes(node.name), ", whose elements are not available");
    } else if (node.as<Parameter>() != nullptr) {
      if (after_.region_of(id) == main_) refuse("the new input ", in_quotes(node.name));
    } else if (!is_call(node)) {
      refuse("a node that is neither a call of an operator nor a constant");
    } else if (!is_copy(id) && !can_add(call_of(id))) {
      refuse("a new call of ", *call_of(id).op);
    }
  }

  bool can_add(const Call& call) const {
    if (IsFlat<T> && !call.attributes.regions().empty()) return false;
    if constexpr (requires { traits_.can_add(*call.op); }) {
      return traits_.can_add(*call.op);
    } else {
      return call.op->domain != "pleat";
    }
  }

  HostValue value_in(const Module& module, const SideTable<NodeId, std::size_t>& first_values, NodeId id) const {
    const auto* projection = module[id].as<Projection>();
    return ledger_.values[projection != nullptr ? first_values.get(module.operand(id, 0)) + projection->index
                                                : first_values.get(id)];
  }
  HostValue value_of(NodeId id) const { return value_in(after_, ledger_.first_values, id); }
  bool is_same_value(NodeId old, NodeId id) const {
    return old && id ? value_in(before_, first_values_before_, old) == value_of(id) : old == id;
  }

  void define(NodeId id, Span<HostValue> values) {
    if (values.size() != result_count_of(after_, id)) fail("the host's add_call must return one value for each result");
    ledger_.first_values[id] = ledger_.values.size();
    ledger_.values.insert(ledger_.values.end(), values.begin(), values.end());
  }

  void play(RegionId region) {
    survives_[region] = true;
    const std::optional<Subgraph> subgraph = ledger_.subgraphs.get(region);
    // The next call that stays, or the return.
    NodeId anchor;
    const NodeId last = after_[region].last;
    for (NodeId id = after_[region].first; id != last; id = after_.next(id)) {
      if (!anchor || !after_.precedes(id, anchor)) {
        anchor = after_.next(id);
        while (anchor != last && !(is_call(after_[anchor]) && is_kept(anchor))) anchor = after_.next(anchor);
      }
      if (after_[id].as<Projection>() != nullptr) continue;
      is_kept(id) ? update(id) : add(id, {subgraph, ledger_.nodes.get(anchor)});
    }
    set_results(region, subgraph);
  }

  void update(NodeId id) {
    if constexpr (RetypesInputs<T>) {
      const Type type = after_[id].type;
      if (after_[id].as<Parameter>() != nullptr && type != before_[id].type) traits_.retype_input(value_of(id), type);
    }
    for (const RegionId region : regions_in(after_[id].kind)) play(region);
    for (std::size_t i = 0; i < after_.operand_count(id); ++i) {
      const NodeId operand = after_.operand(id, i);
      if (!is_same_value(before_.operand(id, i), operand))
        traits_.set_operand(*ledger_.nodes.get(id), i, value_of(operand));
    }
  }

  void add(NodeId id, const typename T::Place& place) {
    const Node& node = after_[id];
    const std::optional<HostNode> origin = ledger_.nodes.get(source_of(id));
    if (const auto* constant = node.as<Constant>()) {
      return define(id, {traits_.add_constant({place, origin, node.name, constant->value.dense()})});
    }
    if constexpr (!IsFlat<T>) {
      if (node.as<Parameter>()) return define(id, {traits_.add_input(*place.subgraph, {node.name, node.type})});
    }
    const Call call = call_of(id);
    typename T::NewCall made{place, origin, is_copy(id), call.op, call.attributes, {}, {}, results_of(id)};
    if constexpr (!IsFlat<T>) {
      for (const RegionId region : call.attributes.regions()) {
        if (!ledger_.subgraphs.get(region)) ledger_.subgraphs[region] = traits_.add_subgraph();
        play(region);
        made.subgraphs.push_back(*ledger_.subgraphs.get(region));
      }
    }
    for (const NodeId operand : after_.operands(id)) {
      made.operands.push_back(operand ? std::optional(value_of(operand)) : std::nullopt);
    }
    define(id, std::vector<HostValue>(traits_.add_call(made)));
  }

  std::vector<ValueInfo> results_of(NodeId id) const {
    const std::size_t count = result_count_of(after_, id);
    std::vector<ValueInfo> results;
    for (const Type type : result_types(after_[id].type, count))
      results.push_back({count == 1 ? after_[id].name : "", type});
    for (const NodeId user : count == 1 ? NodeIds() : after_.users(id)) {
      results[after_[user].as<Projection>()->index].name = after_[user].name;
    }
    return results;
  }

  void set_results(RegionId region, const std::optional<Subgraph>& subgraph) {
    const NodeIds results = after_.results(region);
    const std::vector<ResultLabel>& labels = after_[region].labels;
    if (after_[region].last.index < before_.node_limit() &&
        std::ranges::equal(before_.results(region), results,
                           [&](NodeId old, NodeId id) { return is_same_value(old, id); })) {
      return;
    }
    typename T::NewResults made{subgraph, {}, {}};
    for (std::size_t i = 0; i < results.size(); ++i) {
      made.values.push_back(value_of(results[i]));
      made.labels.push_back({labels.empty() ? after_[results[i]].name : labels[i].name, after_[results[i]].type});
    }
    traits_.set_results(made);
  }

  // A subgraph that does not survive goes with its owner.
  void drop(NodeId id) {
    if (!survives_.get(before_.region_of(id)) || is_kept(id)) return;
    if (const auto node = ledger_.nodes.get(id)) traits_.erase(*node);
    if constexpr (ErasesInputs<T>) {
      if (before_[id].as<Parameter>() != nullptr) traits_.erase_input(value_in(before_, first_values_before_, id));
    }
  }

  T& traits_;
  Ledger<Handles> ledger_;
  SideTable<NodeId, std::size_t> first_values_before_;
  const Module& before_;
  const Module& after_;
  RegionId main_;
  SideTable<RegionId, bool> survives_;
};

}  // namespace pleat::host::detail
