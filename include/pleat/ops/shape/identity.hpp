// Identity, and the way partial evaluators say that a call changes nothing.
#pragma once

#include "pleat/ops/common.hpp"
#include "pleat/rewrite/site.hpp"

namespace pleat::onnx {

/// Its operand, which may also be a sequence or an optional.
struct Identity {
  static constexpr Signature signature{.name = "Identity", .versions = since(1)};

  static Type infer(Inference& in) { return in[0]; }
  static Evaluated evaluate(const Evaluation& in) { return in[0]; }
  static Result<Value> execute(const Execution& in) { return in[0]; }
  static NodeId simplify(Site& site) { return site.needs_copy(site.operand(0)) ? NodeId() : site.operand(0); }
};

/// The replacement for a call whose result is `value`: that node, or an Identity of it where a result needs one.
inline NodeId same_as(Site& site, NodeId value) {
  return site.needs_copy(value) ? site.emit(Identity{}, {value}) : value;
}

/// The base of an operator that changes nothing whenever its result has the shape of its first operand.
struct IdentityOnEqualShape {
  /// Removes such a call.
  static NodeId simplify(Site& site) {
    const Type before = site.type(site.operand(0));
    const Type after = site.type(site.node());
    const bool same = before.has_rank() && after.has_rank() && provably_equal(before.dims(), after.dims());
    return same ? same_as(site, site.operand(0)) : NodeId();
  }
};

}  // namespace pleat::onnx
