// The values of an onnx::Graph and its subgraphs, by identity. ONNX ties a subgraph to outer values, and a value to its
// initializer, by name; so names are settled once, after all edits.
#pragma once

#include <deque>

#include "onnx_values.hpp"

namespace onnx_host {

struct Scope;

/// A value.
struct Slot {
  /// Where two values want one name, the one that comes first here gets it.
  enum class Rank : std::uint8_t { output, outer, inner, created };

  Scope* scope = nullptr;
  /// Null for an initializer that no node of its own graph reads.
  onnx::Value* value = nullptr;
  std::string name;
  Rank rank = Rank::created;
  /// Its place among the initializers of its graph.
  std::optional<std::size_t> weight{};
  /// It is an output that its node leaves out, and nothing reads it.
  bool omitted = false;
  bool erased = false;
};

/// A graph or a subgraph.
struct Scope {
  std::shared_ptr<onnx::Graph> graph;
  /// The scope around it when it was read.
  Scope* parent = nullptr;
  pl::HashMap<std::string, Slot*> by_name{};
  /// The stand-ins for outer values.
  pl::HashMap<Slot*, onnx::Value*> captures{};
  /// The stand-in for omitted operands.
  onnx::Value* nothing = nullptr;
};

/// Owns scopes and slots.
class Scopes {
 public:
  /// A new scope.
  Scope* add(std::shared_ptr<onnx::Graph> graph, Scope* parent) {
    return &scopes_.emplace_back(Scope{std::move(graph), parent});
  }
  /// A new slot.
  Slot* add(Slot slot) { return &slots_.emplace_back(std::move(slot)); }
  /// Makes sure that in the end only one value has this name, so that no inner one hides it.
  void reserve(const std::string& name) { reserved_.insert(name); }

  /// The value by which the nodes of `scope` read `slot`, which is null for an omitted operand.
  onnx::Value* value_in(Scope& scope, Slot* slot) {
    if (slot == nullptr) return stand_in(scope, scope.nothing, onnx::kUndefined);
    slot->omitted = false;
    if (slot->scope != &scope) {
      reserve(slot->name);
      return stand_in(scope, scope.captures[slot], onnx::kCaptured);
    }
    if (slot->value != nullptr) return slot->value;
    // Only adding an initializer makes a value for one, and that would move the borrowed weights.
    std::vector<onnx::Tensor> aside = std::exchange(weights_of(scope), {});
    onnx::Tensor header;
    header.setName(slot->name);
    header.elem_type() = aside[*slot->weight].elem_type();
    header.sizes() = aside[*slot->weight].sizes();
    slot->value = scope.graph->addInitializerAndCreateValue(header);
    weights_of(scope) = std::move(aside);
    return slot->value;
  }

  /// Names all values, and drops the initializers and stand-ins that are left over.
  void settle() {
    pl::HashSet<const onnx::Graph*> graphs;
    pl::HashSet<const onnx::Value*> read;
    scopes_.front().graph->forSelfAndEachSubGraph([&](onnx::Graph* graph) {
      graphs.insert(graph);
      read.insert(graph->outputs().begin(), graph->outputs().end());
      for (onnx::Node* node : graph->nodes()) read.insert(node->inputs().begin(), node->inputs().end());
    });
    std::vector<Slot*> alive;
    for (Slot& slot : slots_) {
      if (!slot.erased && graphs.contains(slot.scope->graph.get())) alive.push_back(&slot);
    }
    give_names(alive);
    keep_weights(alive);
    for (const Scope& scope : scopes_) {
      if (!graphs.contains(scope.graph.get())) continue;
      for (const auto& [slot, value] : scope.captures)
        value->setUniqueName(read.contains(value) ? slot->name : "", false);
      for (const auto& [slot, value] : scope.captures) {
        if (!read.contains(value)) value->node()->destroy();
      }
    }
  }

 private:
  // Graph's own members copy all weights whenever one comes or goes.
  static std::vector<onnx::Tensor>& weights_of(const Scope& scope) {
    return const_cast<std::vector<onnx::Tensor>&>(scope.graph->initializers());
  }

  static onnx::Value* stand_in(Scope& scope, onnx::Value*& value, onnx::NodeKind kind) {
    if (value == nullptr)
      value = scope.graph->prependNode(scope.graph->create(kind))->output()->setUniqueName("", false);
    return value;
  }

  void give_names(const std::vector<Slot*>& alive) {
    using Rank = Slot::Rank;
    pl::HashSet<std::string> taken;
    std::vector<Slot*> losers;
    for (const Rank rank : {Rank::output, Rank::outer, Rank::inner, Rank::created}) {
      for (Slot* slot : alive) {
        if (slot->rank != rank || slot->omitted) continue;
        const bool may_repeat = rank != Rank::created && !reserved_.contains(slot->name);
        if (slot->name.empty() || (!taken.insert(slot->name).second && !may_repeat)) losers.push_back(slot);
      }
    }
    std::size_t number = 0;
    for (Slot* slot : losers) {
      const std::string stem = slot->name;
      while (slot->name == stem || !taken.insert(slot->name).second) slot->name = pl::str(stem, "_", ++number);
    }
    for (const Slot* slot : alive) {
      if (slot->value != nullptr) slot->value->setUniqueName(slot->name, false);
    }
  }

  void keep_weights(const std::vector<Slot*>& alive) {
    pl::HashMap<Scope*, std::map<std::size_t, const Slot*>> kept;
    for (const Slot* slot : alive) {
      if (slot->weight) kept[slot->scope][*slot->weight] = slot;
    }
    for (Scope& scope : scopes_) {
      std::vector<onnx::Tensor> old = std::exchange(weights_of(scope), {});
      scope.graph->clearInitializers();
      weights_of(scope).reserve(kept[&scope].size());
      for (const auto& [index, slot] : kept[&scope]) {
        onnx::Tensor header;
        header.setName(slot->name);
        scope.graph->addInitializer(header);
        old[index].setName(slot->name);
        swap(old[index], weights_of(scope).back());
      }
    }
  }

  std::deque<Scope> scopes_;
  std::deque<Slot> slots_;
  pl::HashSet<std::string> reserved_;
};

}  // namespace onnx_host
