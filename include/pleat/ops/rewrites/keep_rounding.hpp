// Keeping the places at which onnxruntime rounds to float16 while rules run.
#pragma once

#include "pleat/ops/control/loops.hpp"
#include "pleat/ops/rewrites/half_precision.hpp"

namespace pleat::onnx::rewrites {

/// Fences each rounding with a pinned Identity, which no rule looks through, and pins the neighbours of each call that
/// runs in float32 only because they do. Afterwards, a fence stays only where the rounding would go without it.
class RoundingKeeper {
 public:
  /// Surveys the module.
  explicit RoundingKeeper(Rewriter& rewriter) : rewriter_(rewriter), module_(rewriter.module()) { survey(); }

  /// True if the module has float16 values.
  bool has_halves() const { return has_halves_; }

  /// Sets the fences and pins.
  void hold() {
    if (!has_halves_) return;
    rewriter_.unrecorded([&] {
      for (const NodeId value : rounded_) fence(value);
      for (const NodeId id : held_) {
        if (!module_.is_alive(id) || module_[id].pinned) continue;
        pins_.push_back(id);
        rewriter_.pin(id);
      }
    });
  }

  /// Takes them away. Returns true if one of them has lost its reason, so that the rules may now do more.
  bool release() {
    if (fences_.empty() && pins_.empty()) return false;
    bool is_stale = false;
    HashSet<NodeId> fenced;
    for (const Fence& each : std::exchange(fences_, {})) {
      if (!module_.is_alive(each.identity)) continue;
      const NodeId value = module_.operand(each.identity, 0);
      is_stale |= !fenced.insert(value).second;
      is_stale |= lift(each) && !each.is_new;
    }
    const NodeIds pins = std::exchange(pins_, {});
    for (const NodeId id : pins) {
      if (module_.is_alive(id)) rewriter_.unpin(id);
    }
    rewriter_.settle();
    survey();
    for (const NodeId value : rounded_) fenced.erase(value);
    const HashSet<NodeId> needed(held_.begin(), held_.end());
    return is_stale || !fenced.empty() || std::ranges::any_of(pins, [&](NodeId id) { return !needed.contains(id); });
  }

 private:
  struct Fence {
    NodeId identity;
    bool is_new = false;
  };

  void survey() {
    rounded_.clear();
    held_.clear();
    for (const FunctionId function : rewriter_.functions()) {
      if (module_[function].body) survey(module_[function].body, false);
    }
  }

  void survey(RegionId region, bool is_in_loop) {
    NodeId last_producer;
    for (NodeId id = module_[region].first; id; id = module_.next(id)) {
      const bool is_loop = is_call_of<Loop, Scan>(module_, id);
      if (is_loop || module_[id].as<If>() != nullptr) {
        for (const RegionId inner : regions_in(module_[id].kind)) survey(inner, is_in_loop || is_loop);
      }
      if (!is_half(module_, id)) continue;
      has_halves_ = true;
      if (will_fold(id)) continue;
      const NodeId producer = producer_of(module_, id);
      if (has_excess_precision(module_, id)) {
        if (!rounding_readers(id).empty()) rounded_.push_back(id);
        // Hoisting it would round it, and so would merging two Casts into one that onnxruntime cannot skip.
        const bool is_second_cast = called_name(module_, id) == "Cast" && module_.use_count(id) > 1 &&
                                    is_cast_of_integers(module_.operand(id, 0));
        if (is_in_loop || is_second_cast) held_.push_back(producer);
      }
      if (std::exchange(last_producer, producer) != producer && is_isolated(module_, producer))
        hold_neighbours(producer);
    }
  }

  bool is_cast_of_integers(NodeId id) const {
    return called_name(module_, id) == "Cast" && is_integer(module_[module_.operand(id, 0)].type.dtype());
  }

  void hold_neighbours(NodeId id) {
    for (const NodeId reader : half_readers(module_, id)) held_.push_back(reader);
    for (const NodeId operand : module_.operands(id)) {
      if (!is_half(module_, operand) || will_fold(operand)) continue;
      if (lacks_half_kernel(module_, producer_of(module_, operand))) held_.push_back(producer_of(module_, operand));
    }
  }

  // True for constants and for tensors that are computed from them. Scalars may be left unfolded.
  bool will_fold(NodeId id, int level = 0) const {
    constexpr int deepest = 4;
    if (!id || module_[id].as<pleat::Constant>() != nullptr) return true;
    if (level == deepest || module_[id].as<Call>() == nullptr || module_.operand_count(id) > deepest) return false;
    if (level == 0 && module_[id].type.count() == 1 && lacks_half_kernel(module_, id)) return false;
    return std::ranges::all_of(module_.operands(id), [&](NodeId operand) { return will_fold(operand, level + 1); });
  }

  // A function's results are rounded whatever happens. The limit keeps the cost linear.
  NodeIds rounding_readers(NodeId value) const {
    NodeIds readers;
    for (const NodeId reader : module_.users(value)) {
      const bool is_final = module_[reader].as<Return>() != nullptr && !module_[module_.region_of(reader)].owner;
      if (!is_final && module_.operand_count(reader) <= most_indices && rounds(module_, reader, value))
        readers.push_back(reader);
    }
    return readers;
  }

  // The Identity that is all of `readers` and may serve as a fence; else no node.
  NodeId lone_identity(const NodeIds& readers, NodeId value) const {
    const bool serves = readers.size() == 1 && is_call_of<Identity>(module_, readers.front()) &&
                        module_.region_of(readers.front()) == module_.region_of(value) &&
                        !module_.is_returned(readers.front());
    return serves ? readers.front() : NodeId();
  }

  void fence(NodeId value) {
    const NodeIds readers = rounding_readers(value);
    const NodeId given = lone_identity(readers, value);
    const NodeId identity = given ? given : insert_identity(value, readers);
    if (!identity) return;
    // Two in a row are how a rounding between two float32 calls is written.
    const NodeId second = given ? lone_identity(module_.users(given), given) : NodeId();
    for (const NodeId id : {second, identity}) {
      if (!id) continue;
      fences_.push_back({id, !given});
      rewriter_.pin(id);
    }
  }

  NodeId insert_identity(NodeId value, const NodeIds& readers) {
    if (readers.empty()) return {};
    rewriter_.focus(module_.next(value));
    const NodeId identity = Site(rewriter_, value).emit(Identity{}, {value});
    if (identity) redirect(readers, value, identity);
    return identity;
  }

  void redirect(const NodeIds& readers, NodeId from, NodeId to) {
    for (const NodeId reader : readers) {
      for (std::size_t i = 0; i < module_.operand_count(reader); ++i) {
        if (module_.operand(reader, i) == from) rewriter_.set_operand(reader, i, to);
      }
    }
  }

  // Removes the fence unless the rounding would go with it, and says whether it did.
  bool lift(Fence fence) {
    const NodeId value = module_.operand(fence.identity, 0);
    const NodeIds readers = module_.users(fence.identity);
    const NodeId before = producer_of(module_, value);
    const bool is_second = called_name(module_, before) == "Identity" && module_[before].pinned;
    bool is_needed = false;
    rewriter_.unrecorded([&] {
      redirect(readers, fence.identity, value);
      is_needed = is_second
                      ? has_excess_precision(module_, module_.operand(before, 0)) && would_be_isolated(before, readers)
                      : has_excess_precision(module_, value) && !will_fold(value) && !all_round(readers, value);
      if (is_needed) redirect(readers, value, fence.identity);
      if (is_needed && is_isolated(module_, fence.identity)) insert_identity(fence.identity, readers);
      if (is_needed || fence.is_new) rewriter_.unpin(fence.identity);
    });
    if (!is_needed && !fence.is_new) rewriter_.unpin(fence.identity);
    return !is_needed;
  }

  bool would_be_isolated(NodeId first, const NodeIds& readers) const {
    return lacks_half_kernel(module_, producer_of(module_, module_.operand(first, 0))) &&
           std::ranges::all_of(readers, [&](NodeId reader) { return lacks_half_kernel(module_, reader); });
  }

  bool all_round(const NodeIds& readers, NodeId value) const {
    return std::ranges::all_of(readers, [&](NodeId reader) {
      return is_listed("Shape Size", called_name(module_, reader)) || rounds(module_, reader, value);
    });
  }

  Rewriter& rewriter_;
  const Module& module_;
  bool has_halves_ = false;
  NodeIds rounded_;
  NodeIds held_;
  NodeIds pins_;
  std::vector<Fence> fences_;
};

}  // namespace pleat::onnx::rewrites
