// One call that a partial evaluator or a pattern rule is looking at.
#pragma once

#include "pleat/rewrite/rewriter.hpp"

namespace pleat {

/// Reads one call and builds its replacement. Return the replacement, a `tuple` for a call with several results, or no
/// node to leave the call alone. Whatever was built and is not used is dropped.
class Site {
 public:
  /// The call `node`, on which `rewriter` is focused.
  Site(Rewriter& rewriter, NodeId node) : rewriter_(rewriter), node_(node), first_new_(module().node_limit()) {}

  /// The rewriter, for what `emit` cannot build.
  Rewriter& rewriter() const { return rewriter_; }
  /// The module.
  const Module& module() const { return rewriter_.module(); }
  /// Makes types.
  TypeTable& types() const { return rewriter_.types(); }
  /// The call's node.
  NodeId node() const { return node_; }
  /// The call.
  const Call& call() const { return *module()[node_].as<Call>(); }
  /// The opset version that gives the call its meaning.
  int version() const { return call().op->version; }
  /// The number of operands, omitted ones included.
  std::size_t size() const { return module().operand_count(node_); }
  /// Operand `i`; none if it is omitted.
  NodeId operand(std::size_t i) const { return module().operand(node_, i); }
  /// The type of a node; Any for none.
  Type type(NodeId id) const { return id ? module()[id].type : Type(); }
  /// The value of a node, if it is a constant or its type pins it down; else absent.
  Tensor value(NodeId id) const {
    const Tensor stored = constant_value(module(), id);
    return stored ? stored : constant_of(type(id));
  }
  /// The one element of an integer or boolean node, if it is known.
  std::optional<std::int64_t> integer(NodeId id) const {
    const Dims* elements = type(id).elements();
    return elements != nullptr && elements->size() == 1 ? elements->front().literal() : std::nullopt;
  }
  /// True if result `index` of a call with several is read.
  bool is_read(std::size_t index) const {
    return std::ranges::any_of(module().users(node_), [&](NodeId user) {
      const auto* projection = module()[user].as<Projection>();
      return projection == nullptr || (projection->index == index && module().use_count(user) > 0);
    });
  }
  /// True if putting `id` in the call's place would make a file need a copy of it.
  bool needs_copy(NodeId id) const { return rewriter_.needs_copy(node_, id); }

  /// A new call, in the opset of the function. If the operator is not valid there, or not on these operands, the
  /// result is no node and the whole replacement is dropped.
  template <OperatorStruct Op>
  NodeId emit(const Op& op, Span<NodeId> operands = {}, std::size_t result_count = 1) {
    return emit_call(rewriter_.call_of(op, result_count), operands);
  }
  /// A new call with the operator and attributes of the call `model`.
  NodeId emit_like(NodeId model, Span<NodeId> operands) { return emit_call(*module()[model].as<Call>(), operands); }
  /// A copy of the call `model` in which operand `i` is `value`.
  NodeId emit_with(NodeId model, std::size_t i, NodeId value) {
    NodeIds operands = module().operands(model);
    operands[i] = value;
    return emit_like(model, operands);
  }
  /// A new constant.
  NodeId constant(Tensor tensor) { return rewriter_.constant(std::move(tensor)); }
  /// A new tuple.
  NodeId tuple(Span<NodeId> fields) { return failed_ ? NodeId() : rewriter_.tuple(fields); }
  /// One result of a call with several.
  NodeId project(NodeId results, std::size_t index) { return failed_ ? NodeId() : rewriter_.project(results, index); }
  /// Records a fact about the call's result, such as its shape or its tracked elements.
  void record(Type fact) { rewriter_.refine(node_, fact); }

  /// Has `other`, which stands after the call in its region, replaced too if the call is.
  void replace_too(NodeId other, NodeId replacement) { others_.push_back({other, replacement}); }
  /// Counts bytes that the replacement will take once it is folded, beyond those of its nodes.
  void charge(std::int64_t bytes) { charged_ += bytes; }

  /// What a replacement adds to the module, less what dies with the call.
  struct Balance {
    std::int64_t calls = 0;
    std::int64_t bytes = 0;
  };
  /// The balance of all that was built. It errs on the high side, because it follows what dies only so far.
  Balance balance(NodeId replacement) const {
    constexpr std::size_t most_followed = 128;
    Balance sum = added();
    NodeIds dying = {node_};
    for (const Other& other : others_) dying.push_back(other.node);
    HashMap<NodeId, std::size_t> lost_uses;
    for (std::size_t i = 0; i < std::min(dying.size(), most_followed); ++i) {
      sum.calls -= module()[dying[i]].as<Call>() != nullptr ? 1 : 0;
      sum.bytes -= rewriter_.bytes_of(dying[i]);
      for (const NodeId id : module().operands(dying[i])) {
        if (!id || id == replacement || ++lost_uses[id] < module().use_count(id)) continue;
        if (!module()[id].pinned && !module()[id].as<Parameter>() && own_effect_of(module(), id) != Effect::impure) {
          dying.push_back(id);
        }
      }
    }
    return sum;
  }
  /// `replacement` if it leaves fewer calls than there are; else no node.
  NodeId if_smaller(NodeId replacement) const {
    return replacement && balance(replacement).calls < 0 ? replacement : NodeId();
  }
  /// `replacement` if the module stays within `budget` with it; else no node, and the report says so.
  NodeId if_affordable(NodeId replacement, GrowthBudget budget) const {
    const std::int64_t room = std::max<std::int64_t>(rewriter_.report().room(budget), 0);
    if (!replacement || failed_ || added().bytes <= room) return replacement;
    const std::int64_t bytes = balance(replacement).bytes;
    if (bytes <= room) return replacement;
    rewriter_.refuse(node_, str("rewriting it would add ", bytes, " bytes, more than the growth budget has left"));
    return {};
  }

  /// Replaces the call, unless `replacement` is none or an `emit` failed. Says whether it did.
  bool commit(NodeId replacement) {
    const bool replaces = replacement && replacement != node_ && !std::exchange(failed_, false);
    failed_ = false;
    if (replaces) {
      rewriter_.replace(node_, replacement);
      for (const Other& other : others_) rewriter_.replace(other.node, other.replacement);
    }
    others_.clear();
    return replaces;
  }

 private:
  struct Other {
    NodeId node;
    NodeId replacement;
  };

  NodeId emit_call(Call made, Span<NodeId> operands) {
    if (failed_) return {};
    const NodeId id = rewriter_.add_unchecked({.kind = std::move(made)}, operands);
    failed_ = module()[id].unchecked;
    if (failed_) rewriter_.erase(id);
    return failed_ ? NodeId() : id;
  }

  Balance added() const {
    Balance sum{.bytes = charged_};
    for (NodeId id{first_new_}; id.index < module().node_limit(); ++id.index) {
      if (!module().is_alive(id)) continue;
      sum.calls += module()[id].as<Call>() != nullptr ? 1 : 0;
      sum.bytes += module().bytes_of(id);
    }
    return sum;
  }

  Rewriter& rewriter_;
  NodeId node_;
  std::uint32_t first_new_;
  SmallVector<Other, 2> others_;
  std::int64_t charged_ = 0;
  bool failed_ = false;
};

}  // namespace pleat
