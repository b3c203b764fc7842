// The nodes that rules have yet to look at.
#pragma once

#include <deque>

#include "pleat/ir/queries.hpp"

namespace pleat {

/// A queue of nodes that holds each at most once, but for the owners of regions.
class Worklist {
 public:
  /// Queues all of a region in program order. An owner comes before its regions, so that a dead branch goes unread,
  /// and again after them, when its type may be sharper.
  void push_region(const Module& module, RegionId region) {
    for (NodeId id = module[region].first; id; id = module.next(id)) {
      push(id);
      const auto regions = regions_in(module[id].kind);
      for (const RegionId inner : regions) push_region(module, inner);
      if (!regions.empty()) append(id);
    }
  }
  /// Queues a node behind all others, unless it is waiting already.
  void push(NodeId id) {
    if (waiting_[id] == 0) append(id);
  }
  /// Queues a node in front of all others.
  void push_front(NodeId id) {
    ++waiting_[id];
    queue_.push_front(id);
  }
  /// The next node, which may have been erased; none at the end.
  NodeId pop() {
    if (queue_.empty()) return {};
    const NodeId id = queue_.front();
    queue_.pop_front();
    --waiting_[id];
    return id;
  }

 private:
  void append(NodeId id) {
    ++waiting_[id];
    queue_.push_back(id);
  }

  std::deque<NodeId> queue_;
  SideTable<NodeId, std::uint8_t> waiting_;
};

}  // namespace pleat
