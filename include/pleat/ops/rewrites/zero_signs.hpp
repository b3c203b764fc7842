// Proving that the sign of a zero cannot reach a result of the program.
#pragma once

#include "pleat/ops/rewrites/common.hpp"

namespace pleat::onnx::rewrites {

/// What a reader makes of two operands that differ only in the signs of their zeros.
enum class ZeroSign : std::uint8_t {
  /// The same result.
  hidden,
  /// Results that differ at most in the signs of their zeros.
  passed,
  /// Anything, as 1 / x does.
  shown,
};

/// True if `id` is a constant of moderate size that holds no -0.
inline bool lacks_negative_zero(const Module& module, NodeId id) {
  const Tensor value = constant_value(module, id);
  if (!value || value.count() > most_scanned) return false;
  const std::vector<double> reals = reals_of(module, value);
  return !reals.empty() && std::ranges::none_of(reals, [](double each) { return same_number(each, -0.0); });
}

/// What `reader` makes of the zeros of its operand `value`.
inline ZeroSign zero_sign_in(const Module& module, NodeId reader, NodeId value) {
  if (module[reader].as<Projection>() != nullptr) return ZeroSign::passed;
  const auto* call = module[reader].as<Call>();
  if (call == nullptr || module[reader].unchecked || !call->op->domain.empty()) return ZeroSign::shown;
  const std::string_view name = call->op->name;
  const auto operand = [&](std::size_t i) { return module.operand(reader, i); };
  if (name == "Add" || name == "Sub") {
    const bool settles =
        lacks_negative_zero(module, operand(0)) || (name == "Add" && lacks_negative_zero(module, operand(1)));
    return settles ? ZeroSign::hidden : ZeroSign::passed;
  }
  if (name == "Div") return operand(1) == value ? ZeroSign::shown : ZeroSign::passed;
  if (name == "Pow") {
    const auto exponent = number_of(module, operand(1));
    return exponent == 2 ? ZeroSign::hidden : exponent > 0 ? ZeroSign::passed : ZeroSign::shown;
  }
  if (name == "Cast") {
    const DType into = module[reader].type.dtype();
    return !is_plain(into) ? ZeroSign::shown : is_floating(into) ? ZeroSign::passed : ZeroSign::hidden;
  }
  if (name == "LayerNormalization") {
    return call->result_count == 1 && lacks_negative_zero(module, operand(2)) ? ZeroSign::hidden : ZeroSign::passed;
  }
  constexpr std::string_view hiding =
      "Abs ArgMax ArgMin Cos Equal Exp Greater GreaterOrEqual Less LessOrEqual Log LogSoftmax Shape Sigmoid Size "
      "Softmax Softplus";
  constexpr std::string_view passing =
      "AveragePool Clip Concat Conv ConvTranspose Erf Expand Flatten Gather Gelu Gemm GlobalAveragePool Identity "
      "InstanceNormalization LeakyRelu MatMul Max MaxPool Min Mul Neg Pad RMSNormalization ReduceMax ReduceMean "
      "ReduceMin ReduceSum Relu Reshape Sin Slice Split Sqrt Squeeze Sum Tanh Tile Transpose Unsqueeze Where";
  return is_listed(passing, name) ? ZeroSign::passed : is_listed(hiding, name) ? ZeroSign::hidden : ZeroSign::shown;
}

/// True if the program gives the same results whatever signs the zeros of `id` have, as far as a short search proves.
inline bool hides_zero_sign(const Module& module, NodeId id) {
  constexpr std::size_t most_readers = 256;
  NodeIds open = {id};
  HashSet<NodeId> seen;
  for (std::size_t readers = 0; !open.empty();) {
    const NodeId value = open.back();
    open.pop_back();
    readers += module.use_count(value);
    // A protected value is read from outside, by its name.
    if (readers > most_readers || (module[value].pinned && !module[value].name.empty())) return false;
    for (const NodeId reader : module.users(value)) {
      const ZeroSign sign = zero_sign_in(module, reader, value);
      if (sign == ZeroSign::shown) return false;
      if (sign == ZeroSign::passed && seen.insert(reader).second) open.push_back(reader);
    }
  }
  return true;
}

}  // namespace pleat::onnx::rewrites
