// One call that a partial evaluator or a pattern rule is looking at.
#pragma once

#include "pleat/rewrite/rewriter.hpp"

namespace pleat {

/// Reads one call and builds its replacement. Return the replacement, a `tuple` for a call with several results, or no
/// node to leave the call alone. Whatever was built and is not used is dropped.
class Site {
 public:
  /// The call `node`, on which `rewriter` is focused.
  Site(Rewriter& rewriter, NodeId node) : rewriter_(rewriter), node_(node) {}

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
    if (failed_) return {};
    const NodeId id = rewriter_.add_unchecked({.kind = rewriter_.call_of(op, result_count)}, operands);
    failed_ = module()[id].unchecked;
    if (failed_) rewriter_.erase(id);
    return failed_ ? NodeId() : id;
  }
  /// A new constant.
  NodeId constant(Tensor tensor) { return rewriter_.constant(std::move(tensor)); }
  /// A new tuple.
  NodeId tuple(Span<NodeId> fields) { return failed_ ? NodeId() : rewriter_.tuple(fields); }
  /// One result of a call with several.
  NodeId project(NodeId results, std::size_t index) { return failed_ ? NodeId() : rewriter_.project(results, index); }
  /// Records a fact about the call's result, such as its shape or its tracked elements.
  void record(Type fact) { rewriter_.refine(node_, fact); }

  /// Replaces the call, unless `replacement` is none or an `emit` failed. Says whether it did.
  bool commit(NodeId replacement) {
    const bool replaces = replacement && replacement != node_ && !std::exchange(failed_, false);
    failed_ = false;
    if (replaces) rewriter_.replace(node_, replacement);
    return replaces;
  }

 private:
  Rewriter& rewriter_;
  NodeId node_;
  bool failed_ = false;
};

}  // namespace pleat
