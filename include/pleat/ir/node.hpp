// Nodes. Each defines one value and reads only other nodes, so every program is in A-normal form.
#pragma once

#include "pleat/ir/context.hpp"

namespace pleat {

/// An argument of a region. With a default it may be left out, and is still no constant.
struct Parameter {
  Tensor default_value{};
  /// The record that the default was read from.
  OriginId record{};
};

/// A tensor known at compile time.
struct Constant {
  Tensor value;
  /// The record that the value was read from.
  OriginId record{};
  /// The erased call that it is a result of, if it was folded.
  NodeId folded_from{};
  /// The bytes that it takes in the file it was read from; 0 if it was not read.
  std::int64_t stored_bytes = 0;
};

/// A shape made of symbolic integers.
struct ShapeLiteral {
  std::vector<Dim> dims;
};

/// A scalar expression.
struct Scalar {
  DType dtype = DType::i64;
  std::variant<Dim, double> value;
};

/// A function of the module, as a value.
struct Global {
  FunctionId function;
};

/// A function that the host provides, as a value.
struct External {
  std::string_view symbol;
  Type type;
};

/// An operator, as a value.
struct OperatorValue {
  const Operator* op = nullptr;
};

/// The tuple of its operands.
struct Tuple {};

/// One field of its operand.
struct Projection {
  std::uint32_t index = 0;
};

/// Another name for its operand.
struct Alias {};

/// Its operand, checked at run time against `target`, whose new symbols it defines.
struct MatchCast {
  Type target;
};

/// A call of an operator. With other than one result it has tuple type. Its attributes may hold regions.
struct Call {
  const Operator* op = nullptr;
  Attributes attributes{};
  std::uint32_t result_count = 1;
  /// A tuple type of the type arguments; Any if there are none.
  Type type_arguments{};
};

/// A call of the function that is its first operand, on the other operands. The fields are those of a `Call`.
struct Apply {
  Attributes attributes{};
  std::uint32_t result_count = 1;
  Type type_arguments{};
};

/// Runs one of two regions, by its operand: a boolean with one element.
struct If {
  RegionId then_region;
  RegionId else_region;
};

/// A function literal. Its body may read outer values and the literal itself.
struct Lambda {
  RegionId body;
  bool pure = true;
  /// Trust `pure` even if the body has impure calls.
  bool force_pure = false;
};

/// Ends a region. Its operands are the region's results.
struct Return {};

/// The kinds of node.
using NodeKind = std::variant<Parameter, Constant, ShapeLiteral, Scalar, Global, External, OperatorValue, Tuple,
                              Projection, Alias, MatchCast, Call, Apply, If, Lambda, Return>;

/// How a node relates to its origin.
enum class Provenance : std::uint8_t {
  /// A builder or a rule made it.
  created,
  /// It is what its origin describes.
  original,
  /// It is what its origin describes, but has left its region.
  moved,
};

/// One binding. `Module` keeps its operands, uses and place.
struct Node {
  NodeKind kind{};
  Type type{};
  /// A hint, which may be empty or repeat.
  std::string_view name{};
  OriginId origin{};
  /// The record in which its file declared its type. That may be stale, so only writers read it.
  OriginId declaration{};
  Provenance provenance = Provenance::created;
  /// Its name wins when a writer finds the name taken twice.
  bool owns_name = false;
  /// It stands in a dataflow block. Neighbours that do are in the same block.
  bool dataflow = false;
  /// No rule may replace or remove it.
  bool pinned = false;
  /// Inference did not accept it, so its type says little and no rule for its operator applies.
  bool unchecked = false;

  /// The kind and its fields, for `visit`.
  const NodeKind& cases() const { return kind; }
  /// The fields, if the node is of this kind; else null.
  template <class Kind>
  const Kind* as() const {
    return std::get_if<Kind>(&kind);
  }
};

/// The attributes of a `Call` or an `Apply`; none for other kinds.
inline const Attributes& attributes_in(const NodeKind& kind) {
  static const Attributes none;
  if (const auto* call = std::get_if<Call>(&kind)) return call->attributes;
  if (const auto* apply = std::get_if<Apply>(&kind)) return apply->attributes;
  return none;
}

/// The regions that a node of this kind owns.
inline SmallVector<RegionId, 2> regions_in(const NodeKind& kind) {
  if (const auto* branch = std::get_if<If>(&kind)) return {branch->then_region, branch->else_region};
  if (const auto* lambda = std::get_if<Lambda>(&kind)) return {lambda->body};
  const Span<RegionId> regions = attributes_in(kind).regions();
  return regions.empty() ? SmallVector<RegionId, 2>() : to<SmallVector<RegionId, 2>>(regions);
}

/// A short list of nodes.
using NodeIds = SmallVector<NodeId, 6>;

}  // namespace pleat
