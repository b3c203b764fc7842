// Which functions mention which.
#pragma once

#include <numeric>

#include "pleat/analysis/fragment.hpp"

namespace pleat {

/// Some functions.
using FunctionIds = std::vector<FunctionId>;

/// The functions that `code` mentions, called or not, each once and in order.
inline FunctionIds globals_in(const Fragment& code) {
  UniqueList<FunctionId> found;
  for_each_node(code, [&](NodeId id) {
    if (const auto* global = code.module()[id].as<Global>()) found.add(global->function);
  });
  return found.items;
}

/// Which functions each function of a module mentions. Making it reads only the `Global` nodes.
class CallGraph {
 public:
  /// The mentions as they are now.
  explicit CallGraph(const Module& module) : starts_(module.function_limit() + 2) {
    struct Edge {
      FunctionId from;
      FunctionId to;
    };
    std::vector<Edge> edges;
    for (FunctionId to{0}; to.index < module.function_limit(); ++to.index) {
      for (const NodeId mention : module.mentions(to)) {
        edges.push_back({module[module.region_of(mention)].function, to});
        ++starts_[edges.back().from.index + 2];
      }
    }
    std::partial_sum(starts_.begin(), starts_.end(), starts_.begin());
    mentioned_.resize(edges.size());
    for (const Edge edge : edges) mentioned_[starts_[edge.from.index + 1]++] = edge.to;
  }

  /// The functions that `id` mentions, once for each mention and in order of their ids.
  Span<FunctionId> operator()(FunctionId id) const {
    return {mentioned_.data() + starts_[id.index], starts_[id.index + 1] - starts_[id.index]};
  }

 private:
  std::vector<std::uint32_t> starts_;
  FunctionIds mentioned_;
};

/// The function that `id` calls by name; none for other nodes.
inline FunctionId direct_callee(const Module& module, NodeId id) {
  const auto* global = module[id].as<Apply>() != nullptr ? module[module.operand(id, 0)].as<Global>() : nullptr;
  return global != nullptr ? global->function : FunctionId();
}

/// The function with this qualified name. Raises an error that lists the names if there is none.
inline FunctionId function_named(const Module& module, std::string_view name) {
  if (const FunctionId found = module.find(name)) return found;
  std::vector<std::string> names;
  for (const FunctionId id : module.functions()) names.push_back(qualified_name(module[id]));
  fail_unknown("function", name, names);
}

/// Functions that all reach one another.
struct FunctionGroup {
  SmallVector<FunctionId, 2> members;
  /// False for a lone function that does not reach itself.
  bool is_recursive = false;
};

/// The strongly connected groups that `roots` reach along `edges(FunctionId)`, each after all that it reaches.
template <class Edges>
std::vector<FunctionGroup> connected_groups(Span<FunctionId> roots, const Edges& edges) {
  struct Visit {
    FunctionId function;
    SmallVector<FunctionId, 2> pending;
    std::size_t place;
    bool has_loop = false;
  };
  constexpr std::size_t finished = SIZE_MAX;
  // Tarjan's algorithm, on a stack of its own because call chains can be long. 0 is not yet seen.
  SideTable<FunctionId, std::size_t> lowest;
  FunctionIds open;
  std::vector<Visit> path;
  std::vector<FunctionGroup> groups;
  const auto enter = [&](FunctionId id) {
    open.push_back(id);
    path.push_back({id, to<SmallVector<FunctionId, 2>>(edges(id)), lowest[id] = open.size()});
  };
  for (const FunctionId root : roots) {
    if (lowest.get(root) == 0) enter(root);
    while (!path.empty()) {
      Visit& top = path.back();
      if (top.pending.empty()) {
        if (lowest.get(top.function) == top.place) {
          groups.push_back(
              {{open.begin() + to_signed(top.place - 1), open.end()}, top.has_loop || open.size() > top.place});
          for (; open.size() >= top.place; open.pop_back()) lowest[open.back()] = finished;
        }
        path.pop_back();
      } else if (const FunctionId next = top.pending.back(); lowest.get(next) == 0) {
        enter(next);
      } else {
        lowest[top.function] = std::min(lowest.get(top.function), lowest.get(next));
        top.has_loop |= next == top.function;
        top.pending.pop_back();
      }
    }
  }
  return groups;
}

/// The groups of graph functions that mention one another, and each lone one that mentions itself.
inline std::vector<FunctionIds> recursive_groups(const Module& module) {
  std::vector<FunctionIds> found;
  for (const auto& group : connected_groups(module.functions(), [&](FunctionId id) {
         return globals_in({module, id});
       })) {
    if (group.is_recursive) found.push_back(to<FunctionIds>(group.members));
  }
  return found;
}

}  // namespace pleat
