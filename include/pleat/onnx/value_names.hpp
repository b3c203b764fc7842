// Giving each value a name that is unique in its scope, and the one it had wherever possible.
#pragma once

#include <forward_list>

#include "pleat/onnx/records.hpp"

namespace pleat::onnx::detail {

// A set of names that can hand out new ones, and forget the latest again.
class NameScope {
 public:
  // `wanted`, or the like of it if that is taken or empty.
  std::string_view claim(std::string_view wanted) {
    std::string_view name = wanted;
    while (name.empty() || !occupy(name)) name = made_.emplace_front(str(wanted, "_", ++made_count_));
    return name;
  }
  // False if it was taken already.
  bool occupy(std::string_view name) {
    const std::size_t hash = Hash{}(name);
    if (index_.find(hash, [&](NameId other) { return taken_[other.index] == name; })) return false;
    index_.exchange(hash, {static_cast<std::uint32_t>(taken_.size())}, [](NameId) { return false; });
    taken_.push_back(name);
    return true;
  }
  void reserve(std::size_t count) {
    index_.reserve(count);
    if (taken_.empty()) pleat::detail::reserve_large(taken_, count);
  }
  // Says that `name` is soon to be claimed.
  void expect(std::string_view name) const { index_.expect(Hash{}(name)); }
  std::size_t mark() const { return taken_.size(); }
  void release_to(std::size_t mark) {
    for (; taken_.size() > mark; taken_.pop_back()) {
      index_.erase(Hash{}(taken_.back()), {static_cast<std::uint32_t>(taken_.size() - 1)});
    }
  }

 private:
  using NameId = Id<struct NameTag>;

  HashIndex<NameId> index_;
  std::vector<std::string_view> taken_;
  std::forward_list<std::string> made_;
  std::size_t made_count_ = 0;
};

// The number of outputs that a node has in a file.
inline std::size_t output_count(const Module& module, NodeId id) {
  const Node& node = module[id];
  const bool has_outputs =
      node.as<Call>() || node.as<Apply>() || node.as<If>() || node.as<Parameter>() || node.as<pleat::Constant>();
  return has_outputs ? result_count_of(module, id) : 0;
}

// The NodeProto that a node is, or else the one it replaces.
inline std::string_view node_record(const Module& module, NodeId id) {
  return wire::record_of(module, module[id].origin, wire::Kind::node).value_or("");
}

// A record that was made from notes names no operator.
inline bool is_from_notes(std::string_view node) { return wire::find(node, wire::node::op_type).empty(); }

class ValueNames {
 public:
  // A result of a region. It needs a copy if its name is not that of its value, or the value is from outside.
  struct Output {
    std::string_view name;
    bool needs_copy = false;
  };

  explicit ValueNames(const Module& module) : module_(module) {}

  // Names all values of a region, which must come before those of the regions inside it.
  std::vector<Output> enter(RegionId region, Span<NodeId> nodes) {
    marks_.push_back(scope_.mark());
    if (marks_.size() == 1) {
      scope_.reserve(nodes.size());
      pleat::detail::reserve_large(names_, nodes.size());
    }
    NodeIds owned;
    NodeIds borrowed;
    NodeIds tuples;
    for (const NodeId id : nodes) {
      const Node& node = module_[id];
      const std::size_t count = output_count(module_, id);
      first_slot_[id] = static_cast<std::uint32_t>(names_.size());
      names_.resize(names_.size() + count);
      if (node.as<Parameter>() != nullptr) give(id, node.name);
      if (is_value(id)) (node.owns_name ? owned : borrowed).push_back(id);
      if (count > 1) tuples.push_back(id);
    }
    std::vector<Output> outputs = name_results(region);
    give_own_names(owned);
    give_own_names(borrowed);
    for (const NodeId id : tuples) name_unread_outputs(id);
    return outputs;
  }

  void leave() {
    if (marks_.size() > 1) scope_.release_to(marks_.back());
    marks_.pop_back();
  }

  // Empty for an omitted operand.
  std::string_view of(NodeId id) const { return id ? names_[slot_of(id)] : std::string_view(); }
  std::string_view of_output(NodeId id, std::size_t index) const { return names_[first_slot_.get(id) + index]; }

  bool is_value(NodeId id) const { return module_[id].as<Projection>() != nullptr || output_count(module_, id) == 1; }

 private:
  std::size_t slot_of(NodeId id) const {
    const auto* projection = module_[id].as<Projection>();
    const std::size_t outputs = output_count(module_, projection != nullptr ? module_.operand(id, 0) : id);
    if (projection != nullptr ? outputs < 2 : outputs != 1)
      fail("ONNX has no value like ", in_quotes(module_[id].name));
    return projection != nullptr ? first_slot_.get(module_.operand(id, 0)) + projection->index : first_slot_.get(id);
  }

  void give(NodeId id, std::string_view wanted) {
    std::string_view& name = names_[slot_of(id)];
    if (name.empty()) name = scope_.claim(wanted);
  }

  void give_own_names(Span<NodeId> values) {
    for (std::size_t i = 0; i < values.size(); ++i) {
      if (is_worth_prefetching(values.size()) && i + lookahead < values.size())
        scope_.expect(module_[values[i + lookahead]].name);
      give(values[i], module_[values[i]].name);
    }
  }

  std::vector<Output> name_results(RegionId region) {
    const NodeIds results = module_.results(region);
    const std::vector<ResultLabel>& labels = module_[region].labels;
    const auto wanted = [&](std::size_t i) { return labels.empty() ? module_[results[i]].name : labels[i].name; };
    const auto is_local = [&](NodeId id) {
      return module_.region_of(module_[id].as<Projection>() != nullptr ? module_.operand(id, 0) : id) == region;
    };
    std::vector<Output> outputs(results.size());
    // A value that is returned under its own name keeps it; any other takes the name of its first place.
    for (std::size_t i = 0; i < results.size(); ++i) {
      if (!is_local(results[i]) || module_[results[i]].name != wanted(i) || wanted(i).empty()) continue;
      give(results[i], wanted(i));
      outputs[i].name = of(results[i]);
    }
    for (std::size_t i = 0; i < results.size(); ++i) {
      if (!outputs[i].name.empty()) continue;
      outputs[i] = {scope_.claim(wanted(i)), !is_local(results[i]) || !of(results[i]).empty()};
      if (!outputs[i].needs_copy) names_[slot_of(results[i])] = outputs[i].name;
    }
    return outputs;
  }

  // The number of outputs is part of a node's meaning. One that was omitted stays so.
  void name_unread_outputs(NodeId id) {
    const bool was_read = module_[id].provenance != Provenance::created || is_from_notes(node_record(module_, id));
    const Names old = was_read ? NodeRecord(node_record(module_, id)).outputs : Names();
    for (std::size_t i = 0; i < output_count(module_, id); ++i) {
      std::string_view& name = names_[first_slot_.get(id) + i];
      if (name.empty() && (i >= old.size() || !old[i].empty())) name = scope_.claim(i < old.size() ? old[i] : "");
    }
  }

  const Module& module_;
  NameScope scope_;
  std::vector<std::size_t> marks_;
  SideTable<NodeId, std::uint32_t> first_slot_;
  std::vector<std::string_view> names_;
};

}  // namespace pleat::onnx::detail
